// The filters and paging that the lists of requests and of runs share.
import { call, Refusal, withQuery } from "./api.js";
import { div, h } from "./dom.js";
import { button, field, form, select, submit } from "./forms.js";
import { go, here, linkTo, linkWith } from "./navigation.js";
import { isDate } from "./period.js";
import { card } from "./widgets.js";

/** @typedef {{name: string, label: string, type?: "date" | "decimal", options?: [value: string, label: string][]}} Filter */

const pageSize = "50";

/** @type {(query: URLSearchParams, filters: Filter[]) => Record<string, string>} */
export const readSearch = (query, filters) =>
  Object.fromEntries([...filters.map((f) => f.name), "cursor"].map((name) => [name, query.get(name) ?? ""]));

/**
 * Reads a page of this view's list. A filter that the gateway refuses is its problem, and leaves the form in place.
 * @template Row
 * @param {string} path
 * @param {Record<string, string>} search
 * @returns {Promise<List<Row> & {problem?: HTMLElement}>}
 */
export async function readPage(path, search) {
  sessionStorage.setItem(`last-${here().view}`, location.hash);
  try {
    return await call(withQuery(path, { ...search, limit: pageSize }));
  } catch (error) {
    if (!(error instanceof Refusal) || error.status !== 400) throw error;
    return { data: [], problem: h("p", { class: "notice bad", role: "alert" }, `The filter cannot be used: ${error.message}.`) };
  }
}

/**
 * Links to a list as this tab last showed it, with its filters and its page.
 * @type {(view: string, label: string) => HTMLElement}
 */
export const backTo = (view, label) => h("a", { href: sessionStorage.getItem(`last-${view}`) ?? `#/${view}` }, label);

/**
 * Makes a control that can hold the value, whatever the address gave, so that Apply loses nothing.
 * @type {(filter: Filter, value?: string) => HTMLElement}
 */
function control({ name, type, options }, value = "") {
  if (options) return select(name, options.some(([offered]) => offered === value) ? options : [...options, [value, value]], value);
  const picksDate = type === "date" && (!value || isDate(value));
  return h("input", { id: `filter-${name}`, name, value, title: value, type: picksDate && "date", inputmode: type === "decimal" && type });
}

/**
 * Makes a form whose values become this view's settings, or lead where `destination` says.
 * @param {string} summary
 * @param {Filter[]} filters
 * @param {Record<string, string>} search
 * @param {(chosen: Record<string, string>) => string} [destination]
 */
export function filterCard(summary, filters, search, destination = (chosen) => linkTo(here().view, chosen)) {
  const controls = div("fields", filters.map((filter) => field(filter.label, control(filter, search[filter.name]))));
  /** @param {import("./forms.js").Values} values */
  const apply = (values) => go(destination(Object.fromEntries(filters.map(({ name }) => [name, values(name)]))));
  const buttons = [button("Clear", () => go(linkTo(here().view, {}))), submit("Apply")];
  return card("", h("details", { open: filters.some(({ name }) => search[name]) }, h("summary", {}, summary), form(apply, controls, buttons)));
}

/**
 * @param {Child} rows
 * @param {{at: string, previous?: string, next?: string}} cursors An empty one is the first page's.
 * @param {string[]} words The names of the first, the previous and the next page.
 */
export function pageOfRows(rows, { at, previous, next }, words = ["Newest", "Newer", "Older"]) {
  /** @type {(cursor: string, label: string) => HTMLElement} */
  const link = (cursor, label) => h("a", { href: linkWith({ cursor }) }, label);
  const back = at && [link("", `⇤ ${words[0]}`), previous !== undefined && link(previous, `← ${words[1]}`)];
  return card("", rows, (at || next) && div("row spread", div("row paging", back), next && link(next, `${words[2]} →`)));
}
