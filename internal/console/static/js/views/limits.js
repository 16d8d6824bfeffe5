import { readLimits } from "../api.js";
import { div, fill, h } from "../dom.js";
import { compact, count, duration, second } from "../format.js";
import { alertBox, guarded } from "../forms.js";
import { poll } from "../navigation.js";
import { badge, budgetGauge, card, gauge, muted, note, page, table } from "../widgets.js";

/** @type {[string, (state: LimitState) => Child][]} */
const load = [
  ["Last minute", (s) => count(s.requests_last_minute)],
  ["Request limit", (s) => bucket(s.rpm, s.requests_left)],
  ["Token limit", (s) => bucket(s.tpm, s.tokens_left)],
  ["In flight", (s) => (s.concurrency ? gauge(s.in_flight, s.concurrency, count) : count(s.in_flight))],
  ["Waiting", (s) => (s.waiting ? badge(count(s.waiting), "warn") : "0")],
];

/** @param {Visit} visit */
export async function limits({ signal }) {
  const [body, updated, alert] = [div("stack"), muted(""), alertBox()];
  async function update() {
    const { models, keys, teams } = await readLimits();
    fill(updated, `Updated ${second(new Date().toISOString())} UTC`);
    fill(body,
      card("Models", models.length
        ? table(models, [["Model", (s) => [s.name, note(s.provider)]], ["Health", health], ...load])
        : muted("No models are listed. List them under models in the configuration, to set their limits and see their health.")),
      callers("Keys", "Key", keys, ["No keys yet. ", h("a", { href: "#/keys" }, "Create one"), " to give an app its own limits and budget."]),
      callers("Teams", "Team", teams, "No teams. List them under teams in the configuration, to share limits and a budget between keys."));
  }
  await update();
  poll(signal, guarded(alert, update));
  return page("Limits and health", "What is in use now. Health and queues are this replica's.", updated, alert, body);
}

/** @type {(title: string, noun: string, states: LimitState[], advice: Child) => HTMLElement} */
const callers = (title, noun, states, advice) =>
  card(title, states.length ? table(states, [[noun, (s) => s.name], ["Budget", (s) => budgetGauge(s.budget)], ...load]) : muted(advice));

/** @type {(limit: number | null, left: number | null) => Child} */
const bucket = (limit, left) => (limit === null ? muted("None") : gauge(limit - (left ?? 0), limit, compact));

/** @param {LimitState} state */
function health({ provider, health = [], paused_for_ms: paused }) {
  if (!provider) return muted("See its deployments");
  const failing = health.filter((key) => !key.healthy);
  if (failing.length === 0) return paused ? [badge("Paused", "warn"), note(`The provider asked for ${duration(paused)} more`)] : badge("Healthy", "good");
  const { cause, until } = failing[0];
  return [
    failing.length < health.length ? badge(`${failing.length} of ${health.length} keys failing`, "warn") : badge("Failing", "bad"),
    note(cause),
    note(until && Date.parse(until) > Date.now() ? `Next try ${second(until)}` : "The next request tries it again"),
  ];
}
