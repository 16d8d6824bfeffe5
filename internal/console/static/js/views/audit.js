import { div } from "../dom.js";
import { second } from "../format.js";
import { button } from "../forms.js";
import { filterCard, pageOfRows, readPage, readSearch } from "../listing.js";
import { refresh } from "../navigation.js";
import { badge, clipped, empty, muted, page, table } from "../widgets.js";

/** @type {import("../listing.js").Filter[]} */
const filters = [
  { name: "actor", label: "Who" },
  { name: "action", label: "Action" },
  { name: "target", label: "Key, team or tool" },
];

/**
 * The gateway pages the log one way, so the way back is remembered.
 * @type {Map<string, string>}
 */
const cameFrom = new Map();

/** @param {Visit} visit */
export async function audit({ query }) {
  const search = readSearch(query, filters);
  /** @type {Awaited<ReturnType<typeof readPage<AuditEntry>>>} */
  const { data, next_cursor: next, problem } = await readPage("/admin/audit", search);
  if (next) cameFrom.set(next, search.cursor);
  const nothing = filters.some(({ name }) => search[name])
    ? empty("No change matches", "A filter must match a whole value, in the same case.")
    : empty("No changes yet", "Each change to a key or a team is recorded here, as are reloads and invalidations.");
  return page("Audit log", "Who changed what, newest first, in UTC.", button("Refresh", refresh),
    filterCard("Filter", filters, search),
    problem ?? pageOfRows(data.length ? list(data) : nothing, { at: search.cursor, previous: cameFrom.get(search.cursor), next }));
}

/** @param {AuditEntry[]} entries */
const list = (entries) => table(entries, [
  ["Time", (e) => second(e.at)],
  ["Who", (e) => clipped(e.actor)],
  ["Action", (e) => badge(e.action)],
  ["Target", (e) => clipped(e.target)],
  ["Change", (e) => differences("", e.before, e.after)],
]);

/** @type {(value: unknown) => Map<string, unknown> | undefined} */
const fieldsOf = (value) => (value?.constructor === Object ? new Map(Object.entries(value)) : undefined);

/** @type {(value: unknown) => string} */
const shown = (value) => (value === undefined || value === null ? "none" : JSON.stringify(value));

/**
 * Gives a line to each value that differs.
 * @type {(path: string, before: unknown, after: unknown) => Child}
 */
function differences(path, before, after) {
  const [old, now] = [fieldsOf(before), fieldsOf(after)];
  const names = new Set([...old?.keys() ?? [], ...now?.keys() ?? []]);
  if (names.size > 0) return [...names].map((name) => differences(path ? `${path}.${name}` : name, old?.get(name), now?.get(name)));
  return path !== "name" && shown(before) !== shown(after) && div("", muted(`${path} `), `${shown(before)} → ${shown(after)}`);
}
