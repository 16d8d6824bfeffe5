import { h } from "../dom.js";
import { count, second } from "../format.js";
import { button } from "../forms.js";
import { filterCard, pageOfRows, readPage, readSearch } from "../listing.js";
import { linkTo, refresh } from "../navigation.js";
import { amount, badge, clipped, empty, muted, note, page, table } from "../widgets.js";

/** @type {import("../listing.js").Filter[]} */
const filters = [
  { name: "id", label: "Session id" },
  { name: "key", label: "Key" },
  { name: "task", label: "Task" },
  { name: "from", label: "From", type: "date" },
  { name: "to", label: "To", type: "date" },
];

/**
 * The gateway pages runs one way, so the way back is remembered.
 * @type {Map<string, string>}
 */
const cameFrom = new Map();

/** @param {Visit} visit */
export async function sessions({ query }) {
  const search = readSearch(query, filters);
  /** @type {Awaited<ReturnType<typeof readPage<Run>>>} */
  const { data, next_cursor: next, problem } = await readPage("/admin/sessions", search);
  if (next) cameFrom.set(next, search.cursor);
  const nothing = filters.some(({ name }) => search[name])
    ? empty("No run matches", "A filter must match a whole value, in the same case.")
    : empty("No runs yet", "A run is the requests that share an x-session-id header, or one conversation on a route.");
  return page("Sessions", "Each run of an agent, newest first, in UTC.", button("Refresh", refresh),
    filterCard("Filter", filters, search),
    problem ?? pageOfRows(data.length ? list(data) : nothing, { at: search.cursor, previous: cameFrom.get(search.cursor), next }));
}

/** @param {Run[]} runs */
const list = (runs) => table(runs, [
  ["Started", (r) => [h("a", { href: linkTo("session", { id: r.run_id }) }, second(r.started_at)), note(clipped(r.id))]],
  ["Task", (r) => [clipped(r.task), note(r.key)]],
  ["Models", (r) => [r.models.join(", ") || muted("None"), " ", r.retried && badge("Retried", "warn")]],
  ["Tools", (r) => (r.tools.length ? clipped(r.tools.join(", ")) : muted("None"))],
  ["Requests", (r) => count(r.requests), "number"],
  ["Cost", (r) => amount(r.cost_usd), "number"],
  ["Score", (r) => [r.score?.toFixed(2) ?? muted("None"), note(r.judge_score !== null && `judge ${r.judge_score.toFixed(2)}`)], "number"],
]);
