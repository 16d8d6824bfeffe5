import { call, readOutline, report, withQuery } from "../api.js";
import { div, h } from "../dom.js";
import { count, day, duration, mean, percent, plural } from "../format.js";
import { linkTo } from "../navigation.js";
import { readPeriod } from "../period.js";
import { amount, badge, card, empty, meter, muted, note, page, table } from "../widgets.js";

/** The most answers that a mean latency is taken from, where the totals mix them with failures. */
const maxSample = 200;

/**
 * @typedef {{number: number, first: string, last: string}} Life
 * @typedef {Usage & Life & {answers: number, latency: number | null, sample?: number}} Version
 */

/** @type {(version: string) => string} */
const promptOf = (version) => version.slice(0, version.lastIndexOf("@"));

/** @param {Visit} visit */
export async function prompts({ query }) {
  const period = readPeriod(query, "30d");
  const [outline, rows, days] = await Promise.all([readOutline(), report({ ...period.filter, by: "prompt" }), report({ by: "prompt,day" })]);
  const current = new Map(outline.prompts.map(({ name, version }) => [name, `${name}@${version}`]));
  const lives = await livesOf(days);
  const all = await Promise.all(rows.flatMap((row) => {
    const life = lives.get(row.group);
    return life ? [measure(row, life, period.filter)] : [];
  }));
  const used = Map.groupBy(all, (version) => promptOf(version.group));
  const names = [...new Set([...current.keys(), ...used.keys()])];
  return page("Prompts", "Each edit of a template is a version. Means are for each answered request. Scores come from POST /v1/feedback.", null,
    div("row", period.picker), period.problem,
    names.length === 0 && card("", empty("No prompts are listed", "Keep system prompts in the configuration, and compare each edit's cost and feedback here.",
      h("pre", {}, "prompts:\n  - name: support\n    template: You help our customers."))),
    names.map((name) => card(name, versions(used.get(name) ?? [], current.get(name), period.filter))));
}

/** @type {(query: Record<string, string>) => Promise<LedgerRecord[]>} */
const search = async (query) => /** @type {List<LedgerRecord>} */ (await call(withQuery("/admin/requests", query))).data;

/**
 * Numbers each prompt's versions in the order of their first days. Those of one day go by their last requests of it.
 * @param {Usage[]} days
 */
async function livesOf(days) {
  const spans = [...Map.groupBy(days.filter((row) => row.prompt), (row) => row.prompt ?? "")]
    .map(([prompt, rows]) => ({ prompt, first: rows[0].day ?? "", last: rows.at(-1)?.day ?? "", order: "" }));
  const tied = [...Map.groupBy(spans, (s) => `${s.first} ${promptOf(s.prompt)}`).values()].filter((same) => same.length > 1).flat();
  for (const span of tied) span.order = (await search({ prompt: span.prompt, day: span.first, limit: "1" })).at(0)?.id ?? "";
  spans.sort((a, b) => a.first.localeCompare(b.first) || a.order.localeCompare(b.order));
  /** @type {Map<string, Life>} */
  const lives = new Map();
  for (const ofPrompt of Map.groupBy(spans, (s) => promptOf(s.prompt)).values()) {
    for (const [i, { prompt, first, last }] of ofPrompt.entries()) lives.set(prompt, { number: i + 1, first, last });
  }
  return lives;
}

/**
 * A refusal has no tokens and no cost, but it has a latency, which only the records can set apart.
 * @param {Usage} row
 * @param {Life} life
 * @param {{from: string, to: string}} period
 * @returns {Promise<Version>}
 */
async function measure(row, life, { from, to }) {
  const answers = row.requests - row.errors;
  if (row.errors === 0 || answers === 0) return { ...row, ...life, answers, latency: mean(row.latency_ms_sum, answers) };
  const within = { from: from > life.first ? from : life.first, to: to && to < life.last ? to : life.last };
  const records = await search({ ...within, prompt: row.group, status: "200", limit: String(Math.min(answers, maxSample)) });
  const latency = mean(records.reduce((sum, r) => sum + r.latency_ms, 0), records.length);
  return { ...row, ...life, answers, latency, sample: records.length < answers ? records.length : undefined };
}

/**
 * @param {Version[]} rows
 * @param {string | undefined} current
 * @param {Record<string, string>} period
 */
function versions(rows, current, period) {
  rows.sort((a, b) => Number(b.group === current) - Number(a.group === current) || b.number - a.number);
  const status = !current ? "It is no longer in the configuration." : rows[0]?.group !== current && "The current version has no requests in this period.";
  return [
    status && muted(status),
    rows.length > 0 && table(rows, [
      ["Version", (v) => [
        h("a", { href: linkTo("requests", { ...period, prompt: v.group }) }, `Version ${v.number}`), " ", v.group === current && badge("Current", "good"),
        note([v.first === v.last ? day(v.first) : `${day(v.first)} to ${day(v.last)}`, " · ", v.group.split("@").at(-1)]),
      ]],
      ["Feedback", (v) => (v.feedback_mean === null ? muted("No scores") : meter(v.feedback_mean.toFixed(2), v.feedback_mean, plural(v.feedback_count, "score")))],
      ["Answered", (v) => count(v.answers), "number"],
      ["Mean cost", meanCost, "number"],
      ["Mean tokens in", (v) => (v.answers ? count(v.prompt_tokens / v.answers) : "–"), "number"],
      ["Mean tokens out", (v) => (v.answers ? count(v.completion_tokens / v.answers) : "–"), "number"],
      ["Mean latency", (v) => [duration(v.latency), Boolean(v.sample) && note(`of the latest ${count(v.sample ?? 0)}`)], "number"],
      ["Errors", (v) => [percent(v.errors / v.requests), v.errors > 0 && note(plural(v.errors, "request"))], "number"],
    ]),
  ];
}

/** @param {Version} version */
function meanCost({ cost_usd: cost, answers, unpriced_requests: unpriced }) {
  if (answers === 0) return "–";
  return [amount(cost === null || answers <= unpriced ? null : cost / (answers - unpriced)), unpriced > 0 && note(`${count(unpriced)} unpriced`)];
}
