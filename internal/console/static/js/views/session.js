import { call, withQuery } from "../api.js";
import { div, h } from "../dom.js";
import { count, duration, money, percent, second } from "../format.js";
import { backTo } from "../listing.js";
import { linkTo, linkWith } from "../navigation.js";
import { timeline } from "../timeline.js";
import { amount, card, clipped, facts, gauge, muted, note, page, stats, statusBadge, table } from "../widgets.js";

/** @param {Visit} visit */
export async function session({ query }) {
  const cursor = query.get("cursor") ?? "";
  /** @type {Run & {session_budget?: Budget, records: LedgerRecord[], next_cursor?: string}} */
  const run = await call(withQuery(`/admin/sessions/${encodeURIComponent(query.get("id") ?? "")}`, { cursor }));
  const paging = [
    run.next_cursor && h("a", { href: linkWith({ cursor: run.next_cursor }) }, "← Earlier"),
    cursor && h("a", { href: linkWith({ cursor: "" }) }, "Latest →"),
  ];
  return page("Session", h("code", {}, run.id), backTo("sessions", "← Sessions"),
    stats([
      ["Cost", amount(run.cost_usd), "With retries and fallbacks"],
      ["Score", run.score?.toFixed(2) ?? muted("None"), run.judge_score !== null && `The judge gave ${run.judge_score.toFixed(2)}`],
      ["Requests", count(run.requests), run.retried && "A low score sent it to the baseline"],
    ]),
    card("", facts([
      ["Started (UTC)", second(run.started_at)],
      ["Last request", second(run.last_at)],
      ["Key", run.key],
      ["Budget", run.session_budget && gauge(run.cost_usd ?? 0, run.session_budget.usd, money, "For each of the key's runs")],
      ["Task", h("a", { href: linkTo("sessions", { task: run.task }) }, clipped(run.task))],
      ["Models", run.models.join(", ")],
      ["Tools", run.tools.join(", ")],
      ["Route", run.assignments.length > 0 && run.assignments.map(assignment)],
    ])),
    card("Requests", requestList(run.records), paging.some(Boolean) && div("row spread", paging)),
    card("Steps", run.records.map((r) =>
      h("details", {}, h("summary", {}, `${second(r.time)}, ${r.model || r.requested}`), timeline(r.steps)))));
}

/** @param {Assignment} a */
const assignment = (a) =>
  div("", h("a", { href: linkTo("routes", { name: a.route, task: a.task }) }, a.route),
    note(a.candidate !== a.route && `Given to ${a.candidate}, with a chance of ${percent(a.probability)}`));

/** @param {LedgerRecord[]} records */
const requestList = (records) => table(records, [
  ["Time", (r) => h("a", { href: linkTo("request", { id: r.id }) }, second(r.time))],
  ["Status", (r) => [statusBadge(r.status), note(r.code)]],
  ["Model", (r) => r.model || muted("None")],
  ["Tool calls", (r) => (r.tool_calls ? clipped(r.tool_calls.join(", ")) : muted("None"))],
  ["Tokens", (r) => count(r.prompt_tokens + r.completion_tokens), "number"],
  ["Cost", (r) => amount(r.cost_usd), "number"],
  ["Latency", (r) => duration(r.latency_ms), "number"],
]);
