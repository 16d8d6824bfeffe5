import { readOutline, report } from "../api.js";
import { h } from "../dom.js";
import { count, duration, percent, plural } from "../format.js";
import { linkTo } from "../navigation.js";
import { readRange } from "../usage.js";
import { amount, badge, card, empty, meter, muted, note, page, table } from "../widgets.js";

/** @param {Visit} visit */
export async function prompts({ query }) {
  const range = readRange(query, "30d");
  const [outline, rows] = await Promise.all([readOutline(), report({ by: "prompt", from: range.from })]);
  const current = new Map(outline.prompts.map(({ name, version }) => [name, `${name}@${version}`]));
  const used = Map.groupBy(rows.filter((row) => row.group), (row) => row.group.slice(0, row.group.lastIndexOf("@")));
  const names = [...new Set([...current.keys(), ...used.keys()])];
  return page("Prompts", "Each edit of a template is a version. Scores come from POST /v1/feedback.", range.picker,
    names.length === 0 && card("", empty("No prompts are listed", "Keep system prompts in the configuration, and compare each edit's cost and feedback here.",
      h("pre", {}, "prompts:\n  - name: support\n    template: You help our customers."))),
    names.map((name) => card(name, versions(used.get(name) ?? [], current.get(name)))));
}

/**
 * @param {Usage[]} rows
 * @param {string | undefined} current
 */
function versions(rows, current) {
  rows.sort((a, b) => Number(b.group === current) - Number(a.group === current) || b.requests - a.requests);
  const status = !current ? "It is no longer in the configuration." : rows[0]?.group !== current && `The current version, ${current}, has no requests in this range.`;
  return [
    status && muted(status),
    rows.length > 0 && table(rows, [
      ["Version", (v) => [h("a", { href: linkTo("requests", { prompt: v.group }) }, h("code", {}, v.group.split("@").at(-1))), " ", v.group === current && badge("Current", "good")]],
      ["Feedback", (v) => (v.feedback_mean === null ? muted("No scores") : meter(v.feedback_mean.toFixed(2), v.feedback_mean, plural(v.feedback_count, "score")))],
      ["Requests", (v) => count(v.requests), "number"],
      ["Mean cost", meanCost, "number"],
      ["Mean tokens in", (v) => count(v.prompt_tokens / v.requests), "number"],
      ["Mean tokens out", (v) => count(v.completion_tokens / v.requests), "number"],
      ["Mean latency", (v) => duration(v.latency_ms_sum / v.requests), "number"],
      ["Errors", (v) => percent(v.errors / v.requests), "number"],
    ]),
  ];
}

/** @param {Usage} version */
function meanCost({ cost_usd: cost, requests, unpriced_requests: unpriced }) {
  return [amount(cost === null ? null : cost / (requests - unpriced)), unpriced > 0 && note(`${count(unpriced)} unpriced`)];
}
