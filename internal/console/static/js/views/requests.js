import { call, withQuery } from "../api.js";
import { div, h } from "../dom.js";
import { count, duration, plural, second } from "../format.js";
import { button, field, form, select, submit } from "../forms.js";
import { go, linkTo, linkWith, refresh } from "../navigation.js";
import { dimensions } from "../usage.js";
import { amount, card, clipped, empty, muted, note, page, statusBadge, table } from "../widgets.js";

const pageSize = "50";
const labels = new Map([...dimensions, ["tag", "Tag"], ["prompt", "Prompt"]]);
const filters = [...labels.keys(), "status", "from", "to"];

/** @type {[string, string][]} */
const statuses = [["", "Any"], ["200", "Succeeded"], ["error", "Failed"], ["429", "Limited (429)"], ["499", "Hung up (499)"]];

/** @param {Visit} visit */
export async function requests({ query }) {
  const search = Object.fromEntries([...filters, "cursor"].map((name) => [name, query.get(name) ?? ""]));
  /** @type {List<LedgerRecord>} */
  const { data, next_cursor: cursor } = await call(withQuery("/admin/requests", { ...search, limit: pageSize }));
  const filtered = filters.some((name) => search[name]);
  const nothing = filtered
    ? empty("No request matches", "A filter must match a whole value, in the same case.")
    : empty("No requests yet", "Every request is listed here with its cost and its steps.", h("a", { href: "#/playground" }, "Send one from the playground"));
  const paging = [
    search.cursor && h("a", { href: linkWith({ cursor: "" }) }, "← Newest"),
    cursor && h("a", { href: linkWith({ cursor }) }, "Older →"),
  ];
  return page("Requests", "Newest first, in UTC.", button("Refresh", refresh),
    card("", h("details", { open: filtered }, h("summary", {}, "Filter, or find a request by its id"), filterForm(search))),
    card("", data.length ? list(data) : nothing, paging.some(Boolean) && div("row spread", paging)));
}

/** @param {Record<string, string>} search */
function filterForm(search) {
  /** @type {(name: string, type?: string) => HTMLElement} */
  const input = (name, type) => h("input", { id: `filter-${name}`, name, type, value: search[name] });
  const controls = div("fields",
    [...labels].map(([name, label]) => field(label, input(name))),
    field("Status", select("status", statuses, search.status)),
    field("From", input("from", "date")),
    field("To", input("to", "date")),
    field("Request id", input("id")));
  /** @param {import("../forms.js").Values} values */
  function apply(values) {
    const id = values("id");
    go(id ? linkTo("request", { id }) : linkTo("requests", Object.fromEntries(filters.map((name) => [name, values(name)]))));
  }
  return form(apply, controls, [button("Clear", () => go("#/requests")), submit("Apply")]);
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
