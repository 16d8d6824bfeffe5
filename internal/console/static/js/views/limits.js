import { call } from "../api.js";
import { div, fill, h, patch } from "../dom.js";
import { compact, count, duration, plural, second } from "../format.js";
import { alertBox, messageOf } from "../forms.js";
import { poll } from "../navigation.js";
import { badge, budgetGauge, card, gauge, muted, note, page, table } from "../widgets.js";

/** A reading that takes longer leaves the page stale, and a provider that takes longer is called silent. */
const patienceMillis = 5000;

/** @typedef {[string, (state: LimitState) => Child]} Column */

/** @type {Column} */
const budget = ["Budget", (s) => budgetGauge(s.budget)];

/** @type {Column[]} */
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
  let readAt = "";
  let reading = false;
  /** @param {Limits} report */
  function show(report) {
    readAt = `${second(new Date().toISOString())} UTC`;
    patch(updated, `Updated ${readAt}`);
    patch(body, cards(report));
    fill(alert);
    body.classList.remove("stale");
  }
  async function update() {
    reading = true;
    const timeout = AbortSignal.timeout(patienceMillis);
    try {
      show(await call("/admin/limits", { signal: timeout }));
    } catch (error) {
      patch(alert, `These figures are stale: they are from ${readAt}. ${timeout.aborted ? "The gateway is slow to answer." : messageOf(error)}`);
      body.classList.add("stale");
    }
    reading = false;
  }
  show(await call("/admin/limits"));
  poll(signal, () => {
    if (!reading) void update();
  });
  return page("Limits and health", "What is in use now. Health and queues are this replica's.", updated, alert, body);
}

/** @param {Limits} report */
function cards({ gateway, providers, models, keys, teams }) {
  const shared = [...(gateway ? [{ ...gateway, name: "The whole gateway" }] : []), ...(providers ?? [])];
  const budgets = models.some((s) => s.budget) ? [budget] : [];
  return [
    shared.length > 0 && card("Gateway and providers", table(shared, [["Covers", (s) => s.name], budget, load[0], load[3], load[4]])),
    card("Models", models.length
      ? table(models, [["Model", (s) => [s.name, note(s.provider)]], ["Health", health], ...budgets, ...load])
      : muted("No models are listed or have been called. List them under models in the configuration, to set their limits.")),
    callers("Keys", "Key", keys, ["No keys yet. ", h("a", { href: "#/keys" }, "Create one"), " to give an app its own limits and budget."]),
    callers("Teams", "Team", teams, "No teams yet. A team shares limits and a budget between its keys."),
  ];
}

/** @type {(title: string, noun: string, states: LimitState[], advice: Child) => HTMLElement} */
const callers = (title, noun, states, advice) =>
  card(title, states.length ? table(states, [[noun, (s) => s.name], budget, ...load]) : muted(advice));

/** @type {(limit: number | null, left: number | null) => Child} */
const bucket = (limit, left) => (limit === null ? muted("None") : gauge(limit - (left ?? 0), limit, compact));

/** @param {LimitState} state */
function health({ provider, health: keys = [], paused_for_ms: paused }) {
  if (!provider) return muted("See its deployments");
  const failing = keys.filter((key) => !key.healthy);
  const worst = failing.at(0) ?? keys.find((key) => key.failures > 0);
  const silence = Math.max(...keys.map((key) => key.silent_for_ms ?? 0));
  const silent = silence >= patienceMillis;
  function verdict() {
    if (failing.length === keys.length) return badge("Failing", "bad");
    if (failing.length > 0) return badge(`${failing.length} of ${keys.length} keys failing`, "warn");
    if (paused) return badge("Paused", "warn");
    if (worst) return badge(`${plural(worst.failures, "call")} failed`, "warn");
    if (silent) return badge("No answer yet", "warn");
    return keys.some((key) => key.called) ? badge("Healthy", "good") : badge("Not called yet");
  }
  const until = worst?.until;
  return [
    verdict(),
    note(worst?.cause),
    silent && note(`Silent for ${duration(silence)}`),
    paused !== undefined && note(`The provider asked for ${duration(paused)} more`),
    until && note(Date.parse(until) > Date.now() ? `Next try ${second(until)}` : "The next request tries it again"),
  ];
}
