// Ranges of time, and sums over the ledger's reports.
import { day, hour, withoutDust } from "./format.js";
import { segments } from "./widgets.js";

/** The labels that the ledger groups and filters by, with their names for people. */
export const dimensions = new Map([
  ["model", "Model"], ["key", "Key"], ["team", "Team"], ["user", "End user"], ["provider", "Provider"], ["route", "Route"], ["task", "Task"],
]);

const hourly = { by: "hour", step: 3_600_000, label: hour };
const daily = { by: "day", step: 86_400_000, label: day };
const ranges = [
  { name: "24h", length: 24, ...hourly },
  { name: "7d", length: 7, ...daily },
  { name: "30d", length: 30, ...daily },
  { name: "90d", length: 90, ...daily },
];

/**
 * Reads a view's range, which ends with the current hour or day.
 * @param {URLSearchParams} query
 * @param {string} usual
 */
export function readRange(query, usual) {
  const { name, length, by, step, label } = ranges.find((r) => r.name === (query.get("range") ?? usual)) ?? ranges[0];
  const now = Math.floor(Date.now() / step);
  const starts = Array.from({ length }, (_, i) => (now - length + 1 + i) * step);
  const times = starts.map((start) => new Date(start).toISOString());
  return {
    by,
    from: times[0],
    labels: times.map(label),
    picker: segments("range", name, ranges.map((r) => [r.name, r.name])),
    /** Gives a report a row for each hour or day, with zeros where nothing happened. */
    spread: (/** @type {Usage[]} */ rows) => starts.map((start) => total(rows.filter((row) => Date.parse(row.group) === start))),
  };
}

/**
 * Adds rows as the ledger does: an amount is unknown if a part is and the rest come to zero.
 * @param {Usage[]} rows
 */
export function total(rows) {
  const sum = (/** @type {Exclude<keyof Usage, "group">} */ name) => rows.reduce((n, row) => n + (row[name] ?? 0), 0);
  const cost = (/** @type {"cost_usd" | "baseline_cost_usd"} */ name) => sum(name) || (rows.some((row) => row[name] === null) ? null : 0);
  return {
    requests: sum("requests"),
    errors: sum("errors"),
    unpriced: sum("unpriced_requests"),
    tokens: sum("prompt_tokens") + sum("completion_tokens"),
    cost: cost("cost_usd"),
    baseline: cost("baseline_cost_usd"),
    routing: sum("routing_savings_usd"),
    promptCache: sum("prompt_cache_savings_usd"),
    responseCache: sum("response_cache_savings_usd"),
    latency: sum("latency_ms_sum"),
    firstToken: sum("first_token_ms_sum"),
    firstTokens: sum("first_token_requests"),
  };
}

/** @typedef {ReturnType<typeof total>} Total */

/**
 * Returns what is left of a total without some of its parts.
 * @param {Total} whole
 * @param {Total[]} parts
 */
export function rest(whole, parts) {
  const left = { ...whole };
  for (const name of /** @type {(keyof Total)[]} */ (Object.keys(whole))) {
    left[name] = withoutDust(parts.reduce((n, part) => n - (part[name] ?? 0), whole[name] ?? 0));
  }
  return left.unpriced > 0 && !left.cost ? { ...left, cost: null } : left;
}

/** @type {(t: Total) => Cost} */
export const saved = (t) => (t.cost === null || t.baseline === null ? null : t.routing + t.promptCache + t.responseCache);
