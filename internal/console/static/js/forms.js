// Buttons, forms and dialogs.
import { div, fill, h } from "./dom.js";
import { note } from "./widgets.js";

/** @typedef {(name: string) => string} Values */

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Makes a place for an error, which shows only while it has text. */
export const alertBox = () => h("p", { class: "notice bad", role: "alert" });

/** @type {(label: string, click: () => void, className?: string) => HTMLButtonElement} */
export const button = (label, click, className) => h("button", { type: "button", class: className, click }, label);

/** @type {(label: string, tone?: string) => HTMLButtonElement} */
export const submit = (label, tone = "") => h("button", { type: "submit", class: `primary ${tone}` }, label);

/** @type {(label: string, control: HTMLElement, hint?: Child) => HTMLElement} */
export const field = (label, control, hint) => h("label", { class: "field" }, h("span", {}, label), control, note(hint));

/** @type {(name: string, options: [value: string, label: string][], current?: string) => HTMLSelectElement} */
export const select = (name, options, current) =>
  h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === current }, label)));

/** @type {(names: string[]) => [string, string][]} */
export const named = (names) => names.map((name) => [name, name]);

/** @type {(name: string) => HTMLInputElement} */
export const secretInput = (name) => h("input", { name, type: "password", required: true, autofocus: true, autocomplete: "off" });

/**
 * Makes a handler that shows its failure in an alert box, and ignores calls while it runs.
 * @param {HTMLElement} alert
 * @param {() => unknown} act
 */
export function guarded(alert, act) {
  let running = false;
  const run = async () => {
    running = true;
    fill(alert);
    try {
      await act();
    } catch (error) {
      fill(alert, messageOf(error));
    }
    running = false;
  };
  return () => {
    if (!running) void run();
  };
}

/**
 * Makes a form that keeps what was typed when its action fails.
 * @param {(values: Values) => unknown} act
 * @param {Child} body
 * @param {Child} buttons
 */
export function form(act, body, buttons) {
  const alert = alertBox();
  const element = h("form", { class: "stack" }, body, alert, div("row end", buttons));
  const run = guarded(alert, () => {
    const data = new FormData(element);
    return act((name) => /** @type {string} */ (data.get(name) ?? "").trim());
  });
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
  });
  return element;
}

/**
 * Opens a modal dialog, which leaves the page when it closes.
 * @param {string} title
 * @param {(close: () => void) => Child} content
 */
export function dialog(title, content) {
  const element = h("dialog", { "aria-label": title });
  element.addEventListener("close", () => element.remove());
  // A double click's second half would press whatever has just appeared under the pointer.
  element.addEventListener("click", (event) => {
    if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
  fill(element, div("stack", h("h2", {}, title), content(() => element.close())));
  document.body.append(element);
  element.showModal();
}

/**
 * Asks before doing what cannot be undone.
 * @param {string} title
 * @param {string} consequence
 * @param {string} verb
 * @param {() => Promise<void>} act
 */
export function confirmThen(title, consequence, verb, act) {
  dialog(title, (close) => form(() => act().then(close), h("p", {}, consequence), [button("Cancel", close), submit(verb, "bad")]));
}
