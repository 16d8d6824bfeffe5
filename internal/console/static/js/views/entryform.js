// The fields of a key or a team, and the entry that they spell.
import { manages, parse } from "../api.js";
import { div, h } from "../dom.js";
import { field, named, select } from "../forms.js";

/** @typedef {import("../forms.js").Values} Values */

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

/** @type {(entry?: Team) => string} */
export const metadataText = (entry) => Object.entries(entry?.metadata ?? {}).map(([name, value]) => `${name}=${value}`).join("\n");

const nameField = () =>
  field("Name", h("input", { name: "name", required: true, autocomplete: "off" }), "Reports keep its spend under this name, so it cannot change.");

/** @type {(entry: Team | undefined, noTools: string) => Child} */
const sharedFields = (entry, noTools) => [
  div("fields",
    field("Requests a minute", number("rpm", entry?.limits?.rpm)),
    field("Tokens a minute", number("tpm", entry?.limits?.tpm)),
    field("At once", number("concurrency", entry?.limits?.concurrency))),
  div("fields",
    field("Models", h("input", { name: "models", value: entry?.models?.join(", "), placeholder: entry?.models ? "None" : "All" }), "Names or globs, with commas."),
    field("Gateway-run tools", h("input", { name: "tools", value: entry?.tools?.join(", "), placeholder: entry?.tools ? "None" : noTools }))),
  div("fields",
    field("Metadata", h("textarea", { name: "metadata", class: "code", rows: 2, placeholder: "cost_centre=007" }, metadataText(entry)), "One name=value on each line."),
    field("Policy", h("textarea", { name: "policy", class: "code", rows: 2, placeholder: '{"context": "trim"}' }, JSON.stringify(entry?.policy)), "As JSON.")),
];

/** @type {(team?: Team) => Child} */
export const teamFields = (team) => [!team && nameField(), budgetFields("Budget (USD)", "budget", team?.budget), sharedFields(team, "Any that an admin grants")];

/** @type {(teams: string[], key?: Key) => [string, string][]} */
const teamChoices = (teams, key) => [...new Set(["", ...teams, key?.team ?? ""])].filter((team) => manages(team)).map((team) => [team, team || "None"]);

/** @type {(teams: string[], key?: Key) => Child} */
export const keyFields = (teams, key) => [
  !key && nameField(),
  div("fields",
    field("Team", select("team", teamChoices(teams, key), key?.team)),
    field("Last day (UTC)", h("input", { name: "expires", type: "date", value: lastDay(key) }))),
  budgetFields("Budget (USD)", "budget", key?.budget),
  budgetFields("Each end user (USD)", "user_budget", key?.user_budget),
  field("Each run (USD)", number("session_budget", key?.session_budget?.usd, "any"), "The most that one session or conversation may spend."),
  sharedFields(key, "None"),
  manages() && h("label", { class: "row" }, h("input", { name: "log_bodies", type: "checkbox", checked: key?.log_bodies }), "Log its prompts and replies"),
];

/** @type {(values: Values, name: string) => number | null} */
const readNumber = (values, name) => (values(name) ? Number(values(name)) : null);

/** @type {(values: Values, name: string) => object | null} */
const readBudget = (values, name) => (values(name) ? { usd: readNumber(values, name), period: values(`${name}_period`) } : null);

/** @param {string} text */
const readMetadata = (text) => Object.fromEntries(text.split(/\r?\n/).filter((line) => line.trim()).map((line) => {
  const at = line.indexOf("=");
  if (at < 0) throw new Error(`The metadata has "${line}", which is not name=value.`);
  return [line.slice(0, at).trim(), line.slice(at + 1)];
}));

/** @param {string} text */
function readPolicy(text) {
  try {
    const policy = parse(text || "{}");
    if (policy?.constructor === Object) return /** @type {object} */ (policy);
  } catch {
    // The message below says more than the parser's.
  }
  throw new Error('The policy must be a JSON object, such as {"context": "trim"}.');
}

/** @type {(old: object | undefined, next: object) => object} */
const replacing = (old, next) => ({ ...Object.fromEntries(Object.keys(old ?? {}).map((name) => [name, null])), ...next });

/**
 * Returns a merge patch, in which null clears a field and undefined leaves it as it is.
 * @param {Values} values
 * @param {Team} [entry]
 */
export function readTeam(values, entry) {
  /** @param {"models" | "tools"} name */
  function list(name) {
    if (values(name) === entry?.[name]?.join(", ")) return undefined;
    return values(name) ? values(name).split(",").map((item) => item.trim()).filter(Boolean) : null;
  }
  return {
    budget: readBudget(values, "budget"),
    limits: { rpm: readNumber(values, "rpm"), tpm: readNumber(values, "tpm"), concurrency: readNumber(values, "concurrency") },
    models: list("models"),
    tools: list("tools"),
    metadata: values("metadata") === metadataText(entry) ? undefined : replacing(entry?.metadata, readMetadata(values("metadata"))),
    policy: replacing(entry?.policy, readPolicy(values("policy"))),
  };
}

/** @type {(values: Values, key?: Key) => Changes} */
export const readKey = (values, key) => ({
  ...readTeam(values, key),
  team: values("team") || null,
  // The field has no time of day, so sending it back unchanged could extend the key's life.
  expires: values("expires") === lastDay(key) ? undefined : values("expires") || null,
  user_budget: readBudget(values, "user_budget"),
  session_budget: values("session_budget") ? { usd: readNumber(values, "session_budget") } : null,
  log_bodies: manages() ? Boolean(values("log_bodies")) : undefined,
});
