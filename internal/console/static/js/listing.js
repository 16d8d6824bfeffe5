// The filters and paging that the lists of requests and of runs share.
import { div, h } from "./dom.js";
import { button, field, form, select, submit } from "./forms.js";
import { go, here, linkTo, linkWith } from "./navigation.js";
import { card } from "./widgets.js";

/** @typedef {{name: string, label: string, type?: string, options?: [value: string, label: string][]}} Filter */

export const pageSize = "50";

/** @type {(query: URLSearchParams, filters: Filter[]) => Record<string, string>} */
export const readSearch = (query, filters) =>
  Object.fromEntries([...filters.map((f) => f.name), "cursor"].map((name) => [name, query.get(name) ?? ""]));

/**
 * Makes a form whose values become this view's settings, or lead where `destination` says.
 * @param {string} summary
 * @param {Filter[]} filters
 * @param {Record<string, string>} search
 * @param {(chosen: Record<string, string>) => string} [destination]
 */
export function filterCard(summary, filters, search, destination = (chosen) => linkTo(here().view, chosen)) {
  const controls = div("fields", filters.map(({ name, label, type, options }) =>
    field(label, options ? select(name, options, search[name]) : h("input", { id: `filter-${name}`, name, type, value: search[name] }))));
  /** @param {import("./forms.js").Values} values */
  const apply = (values) => go(destination(Object.fromEntries(filters.map(({ name }) => [name, values(name)]))));
  const buttons = [button("Clear", () => go(linkTo(here().view, {}))), submit("Apply")];
  return card("", h("details", { open: filters.some(({ name }) => search[name]) }, h("summary", {}, summary), form(apply, controls, buttons)));
}

/**
 * @param {Child} rows
 * @param {string} cursor
 * @param {string | undefined} next
 */
export function pageOfRows(rows, cursor, next) {
  const links = [cursor && h("a", { href: linkWith({ cursor: "" }) }, "← Newest"), next && h("a", { href: linkWith({ cursor: next }) }, "Older →")];
  return card("", rows, links.some(Boolean) && div("row spread", links));
}
