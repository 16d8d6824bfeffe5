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

/**
 * Shows a view afresh, even if the address already names it.
 * @param {string} link
 */
export function go(link) {
  if (link === location.hash) refresh();
  else location.hash = link;
}

/** Shows this view again, with fresh data. */
export function refresh() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

const pollMillis = 2000;

/**
 * Repeats an action while the tab is in sight, until the visit ends.
 * @param {AbortSignal} signal
 * @param {() => void} act
 */
export function poll(signal, act) {
  signal.throwIfAborted();
  const timer = setInterval(() => {
    if (!document.hidden) act();
  }, pollMillis);
  signal.addEventListener("abort", () => clearInterval(timer));
}
