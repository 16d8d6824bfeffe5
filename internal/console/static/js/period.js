// The stretch of time that a report covers, and the controls that choose it.
import { h } from "./dom.js";
import { day, hour, shortMinute } from "./format.js";
import { go, linkWith } from "./navigation.js";
import { total } from "./usage.js";

const hourMillis = 3_600_000;
const dayMillis = 24 * hourMillis;
const maxDays = 732;

/** @typedef {{start: number, end: number}} Span */

/** @type {(length: number, step: number) => Span} */
function latest(length, step) {
  const end = (Math.floor(Date.now() / step) + 1) * step;
  return { start: end - length * step, end };
}

/** @type {(monthsAgo: number) => Span} */
function month(monthsAgo) {
  const now = new Date();
  const first = (/** @type {number} */ offset) => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - monthsAgo + offset);
  return { start: first(0), end: Math.min(first(1), latest(1, dayMillis).end) };
}

/** @type {Map<string, [label: string, span: () => Span]>} */
const presets = new Map([
  ["24h", ["24h", () => latest(24, hourMillis)]],
  ["7d", ["7d", () => latest(7, dayMillis)]],
  ["30d", ["30d", () => latest(30, dayMillis)]],
  ["90d", ["90d", () => latest(90, dayMillis)]],
  ["month", ["This month", () => month(0)]],
  ["last-month", ["Last month", () => month(1)]],
]);

/** @type {(time: number) => string} */
const instant = (time) => new Date(time).toISOString().replace(".000", "");
/** @type {(time: number) => string} */
const date = (time) => instant(time).slice(0, "2026-01-31".length);

/** @type {(text: string) => boolean} */
export const isDate = (text) => !Number.isNaN(Date.parse(text)) && date(Date.parse(text)) === text;

/**
 * Reads two dates, each of which is included, or says what is wrong with them.
 * @param {string} from
 * @param {string} to
 * @returns {Span | string}
 */
function between(from, to) {
  if (!isDate(from) || !isDate(to)) return "From and To must be dates, such as 2026-01-31.";
  const span = { start: Date.parse(from), end: Date.parse(to) + dayMillis };
  if (span.end <= span.start) return "To is before From.";
  return span.end - span.start > maxDays * dayMillis ? "Choose at most two years." : span;
}

/**
 * Reads a view's period: its dates, or else its range.
 * @param {URLSearchParams} query
 * @param {string} usual
 */
export function readPeriod(query, usual) {
  const [from, to] = [query.get("from"), query.get("to")];
  const asked = query.get("range") ?? usual;
  const preset = presets.has(asked) ? asked : usual;
  const [label, presetSpan] = /** @type {[string, () => Span]} */ (presets.get(preset));
  const dated = from === null && to === null ? undefined : between(from ?? "", to ?? date(Date.now()));
  const isDated = typeof dated === "object";
  const { start, end } = isDated ? dated : presetSpan();

  const hourly = end - start <= 2 * dayMillis;
  const step = hourly ? hourMillis : dayMillis;
  const starts = Array.from({ length: (end - start) / step }, (_, i) => start + i * step);
  const name = !hourly ? day : end - start > dayMillis ? shortMinute : hour;
  return {
    by: hourly ? "hour" : "day",
    /** The filter of a report or a search. A period that reaches the present stays open, so a link to it shows new requests. */
    filter: { from: start % dayMillis ? instant(start) : date(start), to: end > Date.now() && !isDated ? "" : date(end - 1) },
    labels: starts.map((time) => name(instant(time))),
    picker: [presetLinks(isDated ? "" : preset), dateForm(from ?? date(start), to ?? date(end - 1))],
    problem: typeof dated === "string" && h("p", { class: "notice bad", role: "alert" }, `${dated} This shows ${label} instead.`),
    /** Gives a report a row for each hour or day, with zeros where nothing happened. */
    spread(/** @type {Usage[]} */ rows) {
      const byStart = Map.groupBy(rows, (row) => Date.parse(row.group));
      return starts.map((time) => total(byStart.get(time) ?? []));
    },
  };
}

/** @param {string} current */
const presetLinks = (current) => h("div", { class: "segments", role: "group", "aria-label": "range" }, [...presets].map(([range, [label]]) =>
  h("a", { id: `range-${range}`, href: linkWith({ range, from: "", to: "" }), "aria-current": String(range === current) }, label)));

/** @type {(from: string, to: string) => HTMLElement} */
function dateForm(from, to) {
  const first = h("input", { name: "from", type: "date", value: from, required: true, "aria-label": "From" });
  const last = h("input", { name: "to", type: "date", value: to, required: true, "aria-label": "To" });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    go(linkWith({ range: "", from: first.value, to: last.value }));
  }
  return h("form", { class: "row dates", submit }, first, "to", last, h("button", { id: "show-dates" }, "Show"));
}
