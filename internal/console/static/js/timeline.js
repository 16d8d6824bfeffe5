// Shows a request's steps against its time.
import { div, h } from "./dom.js";
import { count, duration, money } from "./format.js";
import { extras } from "./prices.js";
import { muted, note, statusBadge, track } from "./widgets.js";

const kinds = new Map([
  ["guard", ["Guard", "warn"]],
  ["route", ["Route", "series-1"]],
  ["wait", ["Wait for a limit", "warn"]],
  ["skip", ["Passed over", "neutral"]],
  ["retry", ["Back off", "warn"]],
  ["model", ["Model call", "series-0"]],
  ["tool", ["Tool call", "series-3"]],
  ["cache_hit", ["Cache hit", "series-4"]],
  ["invalid", ["Invalid reply", "bad"]],
  ["repair", ["Repair", "warn"]],
  ["summary", ["Summary", "series-4"]],
]);

/** @param {Step[]} steps */
export function timeline(steps) {
  const span = Math.max(...steps.map((step) => step.start_ms + step.duration_ms)) || 1;
  return h("ol", { class: "timeline" }, steps.map((step) => {
    const [name, tone] = kinds.get(step.type) ?? [step.type, "neutral"];
    const failure = step.status !== undefined && step.status >= 400 && statusBadge(step.status);
    return h("li", {},
      div("", h("b", {}, name), " ", step.tool ?? step.model, " ", failure, note(step.detail), note(unserved(step)), note(bill(step)), note(upstream(step))),
      track(step.duration_ms / span, failure ? "bad" : tone, step.start_ms / span),
      muted(duration(step.duration_ms)),
      step.arguments && h("pre", {}, note("Arguments"), step.arguments),
      step.result && h("pre", {}, note("Result"), step.result));
  }));
}

/** @param {Step} step */
function unserved({ type, status }) {
  return status === 499 ? "The client hung up" : type === "wait" && status === 429 && "The limit did not clear in time";
}

/** @param {Step} step */
function bill(step) {
  const { provider, mode, region, prompt_tokens: input, completion_tokens: output = 0, cost_usd: cost = null } = step;
  const used = [input && `${count(input)} in, ${count(output)} out`, ...extras(step).map(([name, amount]) => `${name}: ${amount}`)].filter(Boolean);
  return used.length ? [provider, mode, region, ...used, `cost ${money(cost)}`].filter(Boolean).join(" · ") : provider;
}

/** @param {Step} step */
function upstream({ upstream_model: model, upstream_request_id: id }) {
  return model && `Upstream: ${model}${id ? `, request ${id}` : ""}`;
}
