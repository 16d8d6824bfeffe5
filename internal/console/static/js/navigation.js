// A view and its settings live in the address's fragment, so a link or a reload brings them back.
import { withQuery } from "./api.js";

export function here() {
  const [view, ...query] = location.hash.slice("#/".length).split("?");
  return { view: view || "overview", query: new URLSearchParams(query.join("?")) };
}

/** @type {(view: string, query: Record<string, string>) => string} */
export const linkTo = (view, query) => withQuery(`#/${view}`, Object.fromEntries(Object.entries(query).filter(([, value]) => value)));

/**
 * Links to this view with some settings changed. An empty value removes one.
 * @param {Record<string, string>} changes
 */
export function linkWith(changes) {
  const { view, query } = here();
  return linkTo(view, { ...Object.fromEntries(query), ...changes });
}

/** Shows this view again, with fresh data. */
export function refresh() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
