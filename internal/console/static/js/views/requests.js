import { call, withQuery } from "../api.js";
import { h } from "../dom.js";
import { count, duration, plural, second } from "../format.js";
import { button } from "../forms.js";
import { filterCard, pageOfRows, pageSize, readSearch } from "../listing.js";
import { linkTo, refresh } from "../navigation.js";
import { dimensions } from "../usage.js";
import { amount, clipped, empty, muted, note, page, statusBadge, table } from "../widgets.js";

/** @type {import("../listing.js").Filter[]} */
const filters = [
  ...[...dimensions].map(([name, label]) => ({ name, label })),
  { name: "tag", label: "Tag" },
  { name: "prompt", label: "Prompt" },
  { name: "status", label: "Status", options: [["", "Any"], ["200", "Succeeded"], ["error", "Failed"], ["429", "Limited (429)"], ["499", "Hung up (499)"]] },
  { name: "from", label: "From", type: "date" },
  { name: "to", label: "To", type: "date" },
];

/** @param {Visit} visit */
export async function requests({ query }) {
  const search = readSearch(query, filters);
  /** @type {List<LedgerRecord>} */
  const { data, next_cursor: cursor } = await call(withQuery("/admin/requests", { ...search, limit: pageSize }));
  const nothing = filters.some(({ name }) => search[name])
    ? empty("No request matches", "A filter must match a whole value, in the same case.")
    : empty("No requests yet", "Every request is listed here with its cost and its steps.", h("a", { href: "#/playground" }, "Send one from the playground"));
  return page("Requests", "Newest first, in UTC.", button("Refresh", refresh),
    filterCard("Filter, or find a request by its id", [...filters, { name: "id", label: "Request id" }], search,
      (chosen) => (chosen.id ? linkTo("request", { id: chosen.id }) : linkTo("requests", chosen))),
    pageOfRows(data.length ? list(data) : nothing, search.cursor, cursor));
}

/** @param {LedgerRecord[]} records */
const list = (records) => table(records, [
  ["Time", (r) => h("a", { href: linkTo("request", { id: r.id }) }, second(r.time))],
  ["Status", (r) => [statusBadge(r.status), note(r.code ?? (r.attempts > 1 && plural(r.attempts, "attempt")))]],
  ["Model", (r) => [r.model || muted("None"), r.requested !== r.model && note(`for ${r.requested}`)]],
  ["Key", (r) => [r.key, note(r.user && clipped(r.user))]],
  ["Tokens in", (r) => count(r.prompt_tokens), "number"],
  ["Tokens out", (r) => count(r.completion_tokens), "number"],
  ["Cost", (r) => [amount(r.cost_usd), r.estimated && note("estimated")], "number"],
  ["Latency", (r) => duration(r.latency_ms), "number"],
]);
