// Says where the playground's last message was to go, and then where it went.
import { call } from "../api.js";
import { div, fill, h } from "../dom.js";
import { compact, money } from "../format.js";
import { badge, card, facts, muted, note } from "../widgets.js";

export function routeCard() {
  const body = div("stack", muted("Send a message to see which model it goes to, and why."));
  /** @type {Explanation | undefined} */
  let planned;
  return {
    element: card("Route", body),
    /** @type {(request: unknown, signal: AbortSignal) => Promise<void>} */
    async plan(request, signal) {
      planned = undefined;
      planned = /** @type {Explanation} */ (await call("/v1/route", { body: request, signal }));
      fill(body, explain(planned));
    },
    /** @param {Chunk["gateway"]} served Is absent if the request did not end in a reply. */
    settle(served) {
      if (!planned) fill(body, muted("The message was sent to no model."));
      else if (!served) fill(body, div("row", badge("No whole reply", "bad")), muted(`The first choice was ${planned.model}.`));
      else if (served.model !== planned.model || served.provider !== planned.provider) fill(body, detour(planned, served));
    },
  };
}

/** @param {Explanation} e */
const explain = (e) => [
  div("", div("row", h("b", {}, e.model), e.tier && badge(e.tier, "good")), muted(e.reason)),
  facts([
    ["Provider", e.provider],
    ["Score", e.tier && compact(e.score)],
    ["Estimated cost", money(e.estimated_cost_usd)],
    [`On ${e.baseline}`, e.baseline !== e.model && money(e.baseline_cost_usd)],
    ["Fallbacks", e.fallbacks.join(", ")],
  ]),
];

/**
 * Explains a reply by another model than the planned one: a fallback, or an adaptive route's own draw.
 * @param {Explanation} planned
 * @param {NonNullable<Chunk["gateway"]>} served
 */
function detour(planned, { model, provider, tier, cost_usd: cost, steps = [] }) {
  const missed = steps.filter((step) => step.type === "skip" || (step.type === "model" && (step.status ?? 0) >= 400));
  const reasons = new Set(missed.map((step) => `${step.model ?? ""} ${step.type === "skip" ? "was passed over" : "failed"}: ${step.detail ?? ""}`));
  const routed = steps.find((step) => step.type === "route");
  return [
    div("", div("row", h("b", {}, model), tier && badge(tier, "good"), missed.length > 0 && badge("Fallback", "warn")),
      missed.length > 0 ? [...reasons].map(note) : muted(routed?.detail)),
    facts([["Provider", provider], ["Cost", money(cost)], ["First choice", missed.length > 0 && (routed?.model ?? planned.model)]]),
  ];
}
