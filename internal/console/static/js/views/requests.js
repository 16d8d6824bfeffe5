import { call, may } from "../api.js";
import { div, fill, h } from "../dom.js";
import { count, duration, plural, second } from "../format.js";
import { button, dialog, field, form, submit } from "../forms.js";
import { filterCard, pageOfRows, readPage, readSearch } from "../listing.js";
import { linkTo, linkWith, refresh } from "../navigation.js";
import { dimensions } from "../usage.js";
import { amount, clipped, empty, muted, note, page, statusBadge, table } from "../widgets.js";

/** @type {import("../listing.js").Filter[]} */
const filters = [
  ...[...dimensions].map(([name, label]) => ({ name, label })),
  { name: "tag", label: "Tag" },
  { name: "prompt", label: "Prompt" },
  { name: "status", label: "Status", options: [["", "Any"], ["200", "Succeeded"], ["error", "Failed"], ["401", "Bad key (401)"], ["429", "Limited (429)"], ["499", "Hung up (499)"]] },
  { name: "from", label: "From", type: "date" },
  { name: "to", label: "To", type: "date" },
  { name: "min_latency_ms", label: "Least latency (ms)", type: "decimal" },
  { name: "max_latency_ms", label: "Most latency (ms)", type: "decimal" },
  { name: "min_cost_usd", label: "Least cost ($)", type: "decimal" },
  { name: "max_cost_usd", label: "Most cost ($)", type: "decimal" },
];

/** Each order's first, previous and next page. */
const orders = new Map([
  ["time", ["Newest", "Newer", "Older"]],
  ["latency", ["Slowest", "Slower", "Faster"]],
  ["cost", ["Costliest", "Costlier", "Cheaper"]],
]);

/** @param {Visit} visit */
export async function requests({ query }) {
  const search = readSearch(query, filters);
  const [sort, words] = [...orders].find(([name]) => name === query.get("sort")) ?? [...orders][0];
  /** @type {Awaited<ReturnType<typeof readPage<LedgerRecord>>>} */
  const { data, prev_cursor: previous, next_cursor: next, problem } = await readPage("/admin/requests", { ...search, sort });
  const sorter = div("segments", [...orders].map(([name, [first]]) =>
    h("a", { id: `sort-${name}`, href: linkWith({ sort: name, cursor: "" }), "aria-current": String(name === sort) }, first)));
  const nothing = filters.some(({ name }) => search[name])
    ? empty("No request matches", "A filter must match a whole value, in the same case.")
    : empty("No requests yet", "Every request is listed here with its cost and its steps.", h("a", { href: "#/playground" }, "Send one from the playground"));
  return page("Requests", `${words[0]} first, in UTC.`, [sorter, button("Refresh", refresh), may("DELETE /admin/users/*") && button("Forget an end user", () => forget(search.user))],
    filterCard("Filter, or find a request by its id", [...filters, { name: "id", label: "Request id" }], search,
      (chosen) => (chosen.id ? linkTo("request", { id: chosen.id }) : linkTo("requests", { ...chosen, sort: query.get("sort") ?? "" }))),
    problem ?? pageOfRows(data.length ? list(data) : nothing, { at: search.cursor, previous, next }, words));
}

/** @param {string} suggested */
function forget(suggested) {
  dialog("Forget an end user", (close) => {
    const content = div("stack");
    /** @param {import("../forms.js").Values} values */
    async function remove(values) {
      const user = values("end_user");
      // A browser resolves these in a path, however they are written.
      if (/^\.{0,2}$/.test(user)) throw new Error("A browser cannot send this name. Use DELETE /admin/users/{user} from a script.");
      /** @type {{requests: number}} */
      const { requests: found } = await call(`/admin/users/${encodeURIComponent(user)}`, { method: "DELETE" });
      fill(content, h("p", { class: `notice ${found ? "good" : "warn"}`, role: "status" },
        found ? `${user} is forgotten, in ${plural(found, "request")}.` : `No request named ${user}. Check the spelling.`), div("row end", button("Close", close)));
      refresh();
    }
    fill(content, form(remove, [
      h("p", {}, "Their name and stored content are removed, under every key. The totals stay. This cannot be undone."),
      field("End user", h("input", { name: "end_user", value: suggested, required: true, autocomplete: "off" }), "The whole name, in the same case."),
    ], [button("Cancel", close), submit("Forget for good", "bad")]));
    return content;
  });
}

/** @param {LedgerRecord[]} records */
const list = (records) => table(records, [
  ["Time", (r) => h("a", { href: linkTo("request", { id: r.id }) }, second(r.time))],
  ["Status", (r) => [h("span", { title: r.message }, statusBadge(r.status)), note(r.code ?? (r.attempts > 1 && plural(r.attempts, "attempt")))]],
  ["Model", (r) => [r.model || muted("None"), r.requested !== r.model && note(`for ${r.requested}`)]],
  ["Key", (r) => [r.key || muted("None"), note(r.user && clipped(r.user))]],
  ["Tokens in", (r) => count(r.prompt_tokens), "number"],
  ["Tokens out", (r) => count(r.completion_tokens), "number"],
  ["Cost", (r) => [amount(r.cost_usd), r.estimated && note("estimated")], "number"],
  ["Latency", (r) => duration(r.latency_ms), "number"],
]);
