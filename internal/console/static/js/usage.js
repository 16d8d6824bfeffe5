// Sums over the ledger's reports.
import { percent, withoutDust } from "./format.js";

/** The labels that the ledger groups and filters by, with their names for people. */
export const dimensions = new Map([
  ["model", "Model"], ["key", "Key"], ["team", "Team"], ["user", "End user"], ["provider", "Provider"], ["route", "Route"], ["task", "Task"],
]);

/**
 * Adds rows as the ledger does: an amount is unknown if a part is and the rest come to zero.
 * @param {Usage[]} rows
 */
export function total(rows) {
  const sum = (/** @type {Exclude<keyof Usage, "group" | "model" | "route" | "prompt" | "day">} */ name) => rows.reduce((n, row) => n + (row[name] ?? 0), 0);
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

/**
 * Says how far the cost is from the baseline, over the requests that have a price for both.
 * @param {Usage[]} rows A report by model and route, in which those two prices are each row's own.
 */
export function againstBaseline(rows) {
  const known = rows.map((row) => total([row])).filter((t) => saved(t) !== null);
  const saving = known.reduce((sum, t) => sum + (saved(t) ?? 0), 0);
  // A model that was given its price within the period has a baseline for more requests than it has a cost for.
  const baseline = known.reduce((sum, t) => sum + (t.unpriced ? (t.cost ?? 0) + (saved(t) ?? 0) : t.baseline ?? 0), 0);
  const partial = known.length < rows.length || known.some((t) => t.unpriced);
  return baseline > 0 && `${percent(Math.abs(saving) / baseline)} ${saving < 0 ? "above" : "below"} the baseline${partial ? ", where priced" : ""}`;
}
