// Draws values over time, as stacked bars or as lines.
import { div, fill, h, svg } from "./dom.js";
import { withoutDust } from "./format.js";

/**
 * @typedef {{name: string, tone: string, values: (number | null)[]}} Series
 * @typedef {object} Chart
 * @property {string} title
 * @property {string[]} labels One for each value of a series.
 * @property {Series[]} series
 * @property {(value: number | null) => string} format
 * @property {boolean} [lines] In a line a null is a gap. In a bar it is an unknown amount.
 * @property {number} [unit] The least step of the axis.
 * @typedef {ReturnType<typeof measure>} Frame
 */

const margin = { top: 14, bottom: 22, right: 4 };
const letterWidth = 6.6;
const labelWidth = 70;

/** @param {Chart} spec */
export function chart(spec) {
  const picture = svg("svg", { "aria-hidden": "true" });
  const cursor = svg("rect", { class: "cursor", y: margin.top });
  const tooltip = h("div", { class: "tooltip", role: "status" });
  const label = `${spec.title}. The arrow keys read its values.`;
  const plot = h("div", { class: "chart", tabindex: 0, role: "group", "aria-label": label }, picture, tooltip);
  const last = spec.labels.length - 1;
  let frame = measure(spec, plot);
  let at = last;

  /** @param {number} index */
  function point(index) {
    at = Math.max(0, Math.min(last, index));
    const x = frame.x(at);
    cursor.setAttribute("x", String(x - frame.slot / 2));
    cursor.setAttribute("width", String(frame.slot));
    cursor.setAttribute("height", String(frame.height - margin.top - margin.bottom));
    fill(tooltip, h("b", {}, spec.labels[at]), spec.series.map((s) => h("p", {}, swatch(s), spec.format(s.values[at]))));
    const beside = x > frame.width / 2 ? x - frame.slot / 2 - tooltip.offsetWidth - 4 : x + frame.slot / 2 + 4;
    tooltip.style.left = `${Math.max(0, Math.min(frame.width - tooltip.offsetWidth, beside))}px`;
  }
  function leave() {
    cursor.removeAttribute("width");
    fill(tooltip);
  }

  plot.addEventListener("pointermove", (event) => {
    point(Math.floor((event.clientX - plot.getBoundingClientRect().left - frame.left) / frame.slot));
  });
  plot.addEventListener("keydown", (event) => {
    const target = new Map([["ArrowLeft", at - 1], ["ArrowRight", at + 1], ["Home", 0], ["End", last]]).get(event.key);
    if (target === undefined) return;
    event.preventDefault();
    point(target);
  });
  plot.addEventListener("focus", () => point(at));
  plot.addEventListener("blur", leave);
  plot.addEventListener("pointerleave", leave);
  // Drawing at the real size keeps the text from scaling with the card.
  new ResizeObserver(() => {
    if (!plot.clientWidth) return;
    frame = measure(spec, plot);
    fill(picture, axes(spec, frame), cursor, spec.lines ? lines(spec, frame) : bars(spec, frame));
  }).observe(plot);
  return [plot, div("row legend", spec.series.map(swatch))];
}

/** @type {(series: Series) => HTMLElement} */
const swatch = (series) => h("span", { class: `swatch ${series.tone}` }, series.name);

/**
 * @param {Chart} spec
 * @param {HTMLElement} plot
 */
function measure(spec, { clientWidth: width, clientHeight: height }) {
  const ticks = roundTicks(spec);
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  const left = 14 + letterWidth * Math.max(...ticks.map((tick) => spec.format(tick).length));
  const slot = (width - left - margin.right) / spec.labels.length;
  return {
    width, height, ticks, left, slot,
    x: (/** @type {number} */ index) => left + slot * (index + 0.5),
    y: (/** @type {number} */ value) => margin.top + ((high - value) / (high - low)) * (height - margin.top - margin.bottom),
  };
}

/**
 * Covers zero and every value with a few round steps.
 * @param {Chart} spec
 */
function roundTicks(spec) {
  const reaches = spec.labels.flatMap((_, i) => {
    const values = spec.series.map((s) => s.values[i] ?? 0);
    return spec.lines ? values : [Math.min, Math.max].map((side) => values.reduce((sum, value) => sum + side(value, 0), 0));
  });
  const [low, high] = [Math.min(0, ...reaches), Math.max(0, ...reaches)];
  const rough = Math.max((high - low) / 4, spec.unit ?? 0) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(2, Math.ceil(withoutDust(high / step)) - first + 1) }, (_, i) => (first + i) * step);
}

/** @type {(spec: Chart, frame: Frame) => Child} */
function axes(spec, { ticks, left, width, height, slot, x, y }) {
  const every = Math.ceil(Math.max(labelWidth, ...spec.labels.map((label) => (label.length + 4) * letterWidth)) / slot);
  return [
    ticks.map((tick) => [
      svg("line", { class: tick ? "grid" : "zero", x1: left, x2: width - margin.right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, spec.format(tick)),
    ]),
    spec.labels.map((label, i) => (spec.labels.length - 1 - i) % every === 0 &&
      svg("text", { x: Math.min(x(i), width - (label.length * letterWidth) / 2), y: height - 4, "text-anchor": "middle" }, label)),
  ];
}

/**
 * Stacks gains above zero and losses below it.
 * @type {(spec: Chart, frame: Frame) => Child}
 */
function bars(spec, { slot, x, y }) {
  const width = Math.min(slot * 0.72, 44);
  return spec.labels.map((_, i) => {
    const reach = { up: 0, down: 0 };
    const stack = spec.series.map(({ tone, values }) => {
      const value = values[i];
      if (!value) return null;
      const side = value > 0 ? "up" : "down";
      const [from, to] = [y(reach[side]), y((reach[side] += value))];
      return svg("rect", { class: `mark ${tone}`, x: x(i) - width / 2, y: Math.min(from, to), width, height: Math.abs(from - to), rx: 1 });
    });
    const unknown = spec.series.some((s) => s.values[i] === null);
    return [stack, unknown && svg("text", { x: x(i), y: y(reach.up) - 4, "text-anchor": "middle" }, "?")];
  });
}

/** @type {(spec: Chart, frame: Frame) => Child} */
function lines(spec, { slot, x, y }) {
  return spec.series.map(({ tone, values }) => {
    const path = values.map((value, i) => (value === null ? "" : `${i > 0 && values[i - 1] !== null ? "L" : "M"}${x(i)} ${y(value)}`));
    const dots = values.map((value, i) => value !== null && svg("circle", { class: "mark", cx: x(i), cy: y(value), r: slot > 8 ? 2.5 : 1.5 }));
    return svg("g", { class: tone }, svg("path", { class: "line", d: path.join("") }), dots);
  });
}
