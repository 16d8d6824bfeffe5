// The parts that views show data with.
import { div, h } from "./dom.js";
import { day, money } from "./format.js";
import { linkWith } from "./navigation.js";

/** @type {(title: string, about: Child, actions: Child, ...body: Child[]) => HTMLElement} */
export const page = (title, about, actions, ...body) =>
  div("stack", h("header", { class: "row spread" }, div("", h("h1", {}, title), h("p", { class: "muted" }, about)), div("row", actions)), body);

/** @type {(title: Child, ...body: Child[]) => HTMLElement} */
export const card = (title, ...body) => h("section", { class: "card stack" }, title && h("h2", {}, title), body);

/** @type {(title: string, advice: string, ...more: Child[]) => HTMLElement} */
export const empty = (title, advice, ...more) => div("empty", h("h2", {}, title), h("p", {}, advice), more);

/** @type {(text: string, tone?: string) => HTMLElement} */
export const badge = (text, tone = "neutral") => h("span", { class: `badge ${tone}` }, text);

/** @type {(text: Child) => Child} */
export const note = (text) => text && h("small", {}, text);

/** @type {(text: Child) => HTMLElement} */
export const muted = (text) => h("span", { class: "muted" }, text);

/**
 * Keeps a name to one line, since some clients' ids for their users are hundreds of letters long.
 * @param {string} name
 */
export const clipped = (name) => h("span", { class: "clipped", title: name }, name);

/** @type {(status: number) => HTMLElement} */
export const statusBadge = (status) => badge(String(status), status < 400 ? "good" : status < 500 ? "warn" : "bad");

/** @type {(usd: Cost) => HTMLElement} */
export const amount = (usd) => h("span", { class: usd === null ? "muted" : usd < 0 ? "toned bad" : "" }, money(usd));

/** @type {(figures: [string, Child, Child?][]) => HTMLElement} */
export const stats = (figures) =>
  h("dl", { class: "stats" }, figures.map(([name, value, detail]) => div("card", h("dt", {}, name), h("dd", {}, value, note(detail)))));

/** @type {(value: Child) => boolean} */
const isLong = (value) => typeof value === "string" && value.length > 40;

/** @type {(pairs: [string, Child][]) => HTMLElement} */
export const facts = (pairs) =>
  h("dl", { class: "facts" }, pairs.map(([name, value]) => value && div(isLong(value) ? "wide" : "", h("dt", {}, name), h("dd", {}, value))));

/**
 * @template Row
 * @param {Row[]} rows
 * @param {[name: string, cell: (row: Row) => Child, kind?: "number"][]} columns
 */
export function table(rows, columns) {
  const head = h("tr", {}, columns.map(([name, , kind]) => h("th", { scope: "col", class: kind }, name)));
  const body = rows.map((row) => h("tr", {}, columns.map(([name, cell, kind]) => h("td", { class: kind, "data-label": name }, cell(row)))));
  return div("scroller", h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/**
 * Draws a bar over a share of its track.
 * @param {number} share
 * @param {string} tone
 */
export function track(share, tone, start = 0) {
  const bar = div(tone);
  bar.style.left = `min(${start * 100}%, 100% - 3px)`;
  bar.style.width = `${Math.max(0, share) * 100}%`;
  return div("track", bar);
}

/** @type {(label: Child, share: number, detail?: Child) => HTMLElement} */
export const meter = (label, share, detail) => div("meter", label, track(share, "series-0"), note(detail));

/**
 * A meter that warns as it fills.
 * @param {number} used
 * @param {number} limit
 * @param {(n: number) => string} format
 * @param {Child} [detail]
 */
export function gauge(used, limit, format, detail) {
  const share = limit ? used / limit : 1;
  const tone = share >= 1 ? "bad" : share >= 0.8 ? "warn" : "series-0";
  return div("meter", format(used), muted(` of ${format(limit)}`), track(share, tone), note(detail));
}

/** @param {BudgetState | undefined} budget */
export function budgetGauge(budget) {
  if (!budget) return muted("No budget");
  const period = budget.resets_at ? `Resets ${day(budget.resets_at)}` : "In total";
  return gauge(budget.spent_usd, budget.usd, money, [period, budget.reserved_usd > 0 && ` · ${money(budget.reserved_usd)} reserved`]);
}

/**
 * Offers the values of one of the view's settings.
 * @param {string} setting
 * @param {string} current
 * @param {[value: string, label: string][]} options
 */
export function segments(setting, current, options) {
  const links = options.map(([value, label]) =>
    h("a", { id: `${setting}-${value}`, href: linkWith({ [setting]: value }), "aria-current": String(value === current) }, label));
  return h("div", { class: "segments", role: "group", "aria-label": setting }, links);
}
