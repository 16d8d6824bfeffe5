import { call, Refusal } from "../api.js";
import { h } from "../dom.js";
import { count, duration, money, second } from "../format.js";
import { button } from "../forms.js";
import { backTo } from "../listing.js";
import { linkTo, refresh } from "../navigation.js";
import { extras } from "../prices.js";
import { timeline } from "../timeline.js";
import { amount, card, clipped, empty, facts, muted, note, page, stats, statusBadge } from "../widgets.js";

/** @param {Visit} visit */
export async function request({ query }) {
  const id = query.get("id") ?? "";
  const back = backTo("requests", "← Requests");
  /** @type {LedgerRecord} */
  let r;
  try {
    r = await call(`/admin/requests/${encodeURIComponent(id)}`);
  } catch (error) {
    if (!(error instanceof Refusal) || error.status !== 404) throw error;
    return page("Request", h("code", {}, id), back, card("", empty("No request has this id",
      "A record appears a second after its request ends, and goes with the ledger's retention. In a flood of bad keys, only some are recorded.",
      button("Try again", refresh))));
  }
  const saving = r.cost_usd === null || r.baseline_cost_usd === null ? null : r.baseline_cost_usd - r.cost_usd;
  return page("Request", h("code", {}, r.id), back,
    r.message && h("p", { class: "notice bad" }, r.message),
    stats([
      ["Cost", amount(r.cost_usd), r.estimated && "Estimated"],
      ["Saved", amount(saving), `Baseline ${money(r.baseline_cost_usd)}`],
      ["Tokens in", count(r.prompt_tokens), `${count(r.cached_tokens)} cached`],
      ["Tokens out", count(r.completion_tokens), `${count(r.reasoning_tokens)} reasoning`],
      ["Latency", duration(r.latency_ms), r.first_token_ms !== undefined && `${duration(r.first_token_ms)} to the first token`],
    ]),
    card("", facts([
      ["Status", [statusBadge(r.status), note(r.code)]],
      ["Time (UTC)", second(r.time)],
      ["Asked for", r.requested],
      ["Model", r.model],
      ["Provider", r.provider],
      ["Route", r.route],
      ["Tier", r.tier],
      ["Attempts", count(r.attempts)],
      ...extras(r),
      ["API", `${r.api}${r.stream ? ", streamed" : ""}`],
      ["Key", r.key],
      ["Sent from", r.remote],
      ["Team", r.team],
      ["End user", r.user],
      ["Session", r.run && h("a", { href: linkTo("session", { id: r.run.id }) }, clipped(r.run.session))],
      ["Task", r.task],
      ["Tags", r.tags?.join(", ")],
      ["Prompt", r.prompt],
      ["Findings", r.findings?.map((f) => `${f.count} ${f.kind} (${f.guard}: ${f.action})`).join(", ")],
      ["Feedback", r.feedback?.toString()],
    ])),
    card("Timeline", r.steps.length ? timeline(r.steps) : muted("The request ended before its first step.")),
    card("Bodies", body("Request", r.request_body), body("Reply", r.reply_body),
      !r.request_body && !r.reply_body && muted("Bodies, tool arguments and tool results are kept only with log.bodies on, for the gateway or this key.")));
}

/** @type {(title: string, text?: string) => Child} */
const body = (title, text) => text && h("details", {}, h("summary", {}, title), h("pre", {}, text));
