import { call } from "../api.js";
import { chart } from "../chart.js";
import { div, h } from "../dom.js";
import { count, money, percent, plural, shortMinute } from "../format.js";
import { button } from "../forms.js";
import { linkTo, refresh } from "../navigation.js";
import { amount, badge, card, clipped, empty, facts, meter, muted, note, page, table } from "../widgets.js";

const maxTasks = 50;
const tones = 5;

/** @param {Visit} visit */
export async function routes({ query }) {
  const { data: all } = /** @type {List<Route>} */ (await call("/admin/routes"));
  const about = "What each route keeps and saves, measured against the runs of its control.";
  if (all.length === 0) {
    return page("Routes", about, null, card("", empty("No routes are listed", "A route finds the cheapest models that keep your quality.",
      h("pre", {}, "routes:\n  - name: auto\n    strategy: adaptive\n    baseline: STRONG\n    models: [CHEAP]"))));
  }
  /** @type {Route & {tasks: Task[]}} */
  const route = await call(`/admin/routes/${encodeURIComponent(query.get("name") ?? all[0].name)}`);
  const chosen = route.tasks.find((t) => t.task === query.get("task")) ?? route.tasks.at(0);
  const picker = div("segments", all.map(({ name }) =>
    h("a", { href: linkTo("routes", { name }), "aria-current": String(name === route.name) }, name)));
  return page("Routes", about, [picker, button("Refresh", refresh)],
    settings(route),
    chosen
      ? [card("Tasks", taskList(route, route.tasks)), candidates(route, chosen), history(chosen)]
      : card("", empty("No runs yet", "This route's quality is unmeasured until it has a control, runs and their scores.")));
}

/** @param {Route} route */
function settings(route) {
  const adaptive = route.strategy === "adaptive";
  return card(route.name,
    facts([
      ["Strategy", route.strategy],
      ["Baseline", route.baseline],
      ["Candidates", adaptive && route.candidates.join(", ")],
      ["Quality asked", route.strategy !== "tiers" && percent(route.quality)],
      ["Control", route.control ? percent(route.control) : "None"],
      ["Judge", route.judge],
    ]),
    !route.control && h("p", { class: "notice warn" }, "This route's quality is unmeasured. Give it control: 0.1, and score its runs by feedback or a judge."));
}

/**
 * @param {Route} route
 * @param {Task[]} tasks
 */
const taskList = (route, tasks) => [
  table(tasks.slice(0, maxTasks), [
    ["Task", (t) => h("a", { href: linkTo("routes", { name: route.name, task: t.task }) }, clipped(t.task))],
    ["Quality kept", (t) => [measured(t.quality_kept, route.control > 0 && t.scoring !== "none"), t.scoring === "unchecked_judge" && badge("Unchecked judge", "warn")]],
    ["Money saved", (t) => measured(t.saving, route.control > 0)],
    ["Runs", (t) => h("a", { href: linkTo("sessions", { task: t.task }) }, count(t.runs)), "number"],
    ["Scored", (t) => count(t.scored), "number"],
  ]),
  tasks.length > maxTasks && note(`The ${maxTasks} busiest, of ${count(tasks.length)}.`),
];

/**
 * Shows a figure only with its interval.
 * @param {Interval | null} figure
 * @param {boolean} measurable
 */
function measured(figure, measurable) {
  if (!figure) return div("muted", measurable ? "Too little evidence" : "Unmeasured");
  return div("", h("b", {}, percent(figure.estimate)), note(`95% interval: ${percent(figure.low)} to ${percent(figure.high)}`));
}

/**
 * @param {Route} route
 * @param {Task} task
 */
const candidates = (route, task) => card(clipped(`Task: ${task.task}`),
  h("p", {}, task.status),
  table(task.models, [
    ["Candidate", (m) => [m.model, " ", m.model === route.baseline && badge("Baseline")]],
    ["Share of new runs", (m) => meter(percent(m.share), m.share)],
    ["Runs", (m) => [count(m.runs), note(m.retried > 0 && `${count(m.retried)} retried`)], "number"],
    ["Mean score", (m) => (m.score === null ? muted("No scores") : [score(m.score), note(`of ${plural(m.scored, "run")}`)]), "number"],
    ["Cost a run", (m) => (m.runs ? amount(m.cost_per_run_usd) : muted("No runs")), "number"],
  ]),
  note(`Why these shares: ${task.reason}.`));

/** @type {(value: number | null) => string} */
const score = (value) => value?.toFixed(2) ?? "–";

/** @param {Task} task */
function history({ models, history: periods }) {
  const labels = periods.map((period) => shortMinute(period.from));
  /** @type {(title: string, figure: "share" | "score" | "cost_per_run_usd", format: (value: number | null) => string) => HTMLElement} */
  const panel = (title, figure, format) => card(title, chart({
    title, labels, format,
    lines: figure !== "share",
    series: models.map(({ model }, i) => ({
      name: model,
      tone: `series-${i % tones}`,
      values: periods.map((period) => period.models.find((m) => m.model === model)?.[figure] ?? null),
    })),
  }));
  return periods.length > 0 && [
    div("charts",
      panel("Share of runs", "share", (share) => percent(share ?? 0)),
      panel("Mean score", "score", score),
      panel("Cost a run", "cost_per_run_usd", (usd) => (usd === null ? "–" : money(usd)))),
    note("Each point is a stretch of consecutive runs, named by its start in UTC. Older stretches are longer."),
  ];
}
