// The fields of a key, and the entry that they spell.
import { div, h } from "../dom.js";
import { field, named, select } from "../forms.js";

const periods = named(["day", "week", "month", "total"]);

/** @type {(name: string, value: number | undefined, step?: string) => HTMLElement} */
const number = (name, value, step) => h("input", { name, value, step, type: "number", min: step ? 0 : 1, placeholder: "No limit" });

/** @type {(label: string, name: string, budget?: Budget) => HTMLElement} */
const budgetFields = (label, name, budget) =>
  div("fields", field(label, number(name, budget?.usd, "any")), field("Period", select(`${name}_period`, periods, budget?.period ?? "month")));

/**
 * A date means its whole day, so a key that ends at midnight shows the day before.
 * @param {Key} [key]
 */
const lastDay = (key) => (key?.expires ? new Date(Date.parse(key.expires) - 1).toISOString().slice(0, 10) : "");

/** @type {(teams: string[], key?: Key) => Child} */
export const keyFields = (teams, key) => [
  !key && field("Name", h("input", { name: "name", required: true, autocomplete: "off" }), "Reports keep its spend under this name, so it cannot change."),
  div("fields",
    field("Team", select("team", [["", "None"], ...named([...new Set([...teams, key?.team ?? ""])].filter(Boolean))], key?.team)),
    field("Last day (UTC)", h("input", { name: "expires", type: "date", value: lastDay(key) }))),
  budgetFields("Budget (USD)", "budget", key?.budget),
  budgetFields("Each end user (USD)", "user_budget", key?.user_budget),
  div("fields",
    field("Requests a minute", number("rpm", key?.limits?.rpm)),
    field("Tokens a minute", number("tpm", key?.limits?.tpm)),
    field("At once", number("concurrency", key?.limits?.concurrency))),
  div("fields",
    field("Models", h("input", { name: "models", value: key?.models?.join(", "), placeholder: "All" }), "Names or globs, with commas."),
    field("Gateway-run tools", h("input", { name: "tools", value: key?.tools?.join(", "), placeholder: "None" }))),
];

/**
 * Returns a merge patch, in which null clears a field and undefined leaves it as it is.
 * @param {import("../forms.js").Values} values
 * @param {Key} [key]
 */
export function readChanges(values, key) {
  const figure = (/** @type {string} */ name) => (values(name) ? Number(values(name)) : null);
  const budget = (/** @type {string} */ name) => (values(name) ? { usd: figure(name), period: values(`${name}_period`) } : null);
  /** @param {"models" | "tools"} name */
  function list(name) {
    if (values(name) === key?.[name]?.join(", ")) return undefined;
    return values(name) ? values(name).split(",").map((item) => item.trim()).filter(Boolean) : null;
  }
  return {
    team: values("team") || null,
    // The field has no time of day, so sending it back unchanged could extend the key's life.
    expires: values("expires") === lastDay(key) ? undefined : values("expires") || null,
    budget: budget("budget"),
    user_budget: budget("user_budget"),
    limits: { rpm: figure("rpm"), tpm: figure("tpm"), concurrency: figure("concurrency") },
    models: list("models"),
    tools: list("tools"),
  };
}
