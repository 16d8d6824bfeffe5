// Builds elements. A string always becomes a text node, never markup.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/**
 * Makes an HTML element. A function among the attributes listens to the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @type {(tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(className: string, ...children: Child[]) => HTMLDivElement} */
export const div = (className, ...children) => h("div", { class: className }, children);

/**
 * Replaces an element's children, leaving out the absent ones.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
}

/**
 * Is like fill, but changes only what differs, so a selection or a scrolled table stays. The children must have no listeners.
 * @param {Element} element
 * @param {Child[]} children
 */
export function patch(element, ...children) {
  patchChildren(element, div("", children));
}

/** @type {(shown: Node, fresh: Node) => void} */
function patchChildren(shown, fresh) {
  const [olds, news] = [[...shown.childNodes], [...fresh.childNodes]];
  for (const [i, node] of news.entries()) {
    const old = olds.at(i);
    if (!old) shown.appendChild(node);
    else if (old instanceof Element && old.cloneNode().isEqualNode(node.cloneNode())) patchChildren(old, node);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  }
  for (const extra of olds.slice(news.length)) extra.remove();
}

/** @type {(child: Child) => (Node | string)[]} */
const flatten = (child) => (Array.isArray(child) ? child.flatMap(flatten) : child ? [child] : []);

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, children);
  return element;
}
