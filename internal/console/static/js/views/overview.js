import { may, report, send, withQuery } from "../api.js";
import { chart } from "../chart.js";
import { div, h } from "../dom.js";
import { compact, count, duration, mean, money, percent, plural } from "../format.js";
import { alertBox, button, guarded } from "../forms.js";
import { linkTo, linkWith, poll, refresh } from "../navigation.js";
import { readPeriod } from "../period.js";
import { priceCard } from "../prices.js";
import { againstBaseline, dimensions, rest, saved, total } from "../usage.js";
import { amount, card, clipped, empty, meter, muted, note, page, segments, stats, table } from "../widgets.js";

/**
 * @typedef {import("../usage.js").Total} Total
 * @typedef {{name: string, slots: Total[]}} Leader
 */

const maxSeries = 5;
const maxRows = 50;

/** @param {Visit} visit */
export async function overview({ query, signal }) {
  const range = readPeriod(query, "24h");
  const [by, byName] = [...dimensions].find(([name]) => name === query.get("by")) ?? ["model", "Model"];
  const narrowed = Object.fromEntries([...query].filter(([name]) => dimensions.has(name)));
  const filter = { ...narrowed, ...range.filter };
  const [overTime, groups, pairs] = await Promise.all([
    report({ ...filter, by: range.by }), report({ ...filter, by, top: String(maxRows + 1) }), report({ ...filter, by: "model,route" }),
  ]);
  // A report for each leader stays small, however many end users there are.
  const leaders = await Promise.all(groups.filter((g) => g.group).slice(0, maxSeries).map(async ({ group }) =>
    ({ name: group, slots: range.spread(await report({ ...filter, [by]: group, by: range.by })) })));

  const alert = alertBox();
  /** @type {(label: string, format: string) => HTMLElement} */
  const exporter = (label, format) => button(label, guarded(alert, () => download({ ...filter, by: `${range.by},${by}`, format })));
  const chips = Object.entries(narrowed).map(([name, value]) =>
    h("a", { class: "badge neutral", href: linkWith({ [name]: "" }), title: "Remove this filter" }, `${dimensions.get(name) ?? name}: ${value} ×`));
  const measured = may("GET /admin/routes/*") && ["; ", h("a", { href: "#/routes" }, "measured ones are by route")];
  const all = total(overTime);
  const prices = await priceCard(filter, all.unpriced > 0);
  if (all.requests === 0) {
    poll(signal, guarded(alert, async () => {
      if ((await report({ ...filter, by: range.by })).length > 0 && !signal.aborted) refresh();
    }));
  }
  return page("Overview", [`By the ${range.by}, in UTC. Savings are estimated from token prices`, measured, "."],
    [button("Refresh", refresh), exporter("Export for spreadsheets", "xlsx"), exporter("Export CSV", "csv")],
    div("row spread", div("row", range.picker), segments("by", by, [...dimensions])),
    range.problem,
    alert,
    chips.length > 0 && div("row", chips),
    all.requests === 0 ? firstSteps() : [
      headline(all, pairs),
      charts(range.labels, range.spread(overTime), leaders, leaders.length < groups.length),
      card(`By ${byName.toLowerCase()}`, breakdown(groups, all.cost, by, byName, filter, pairs)),
      by !== "route" && routeSavings(pairs),
    ],
    prices);
}

function firstSteps() {
  const command = `curl ${location.origin}/v1/chat/completions \\
  -H "Authorization: Bearer $GATEWAY_API_KEY" \\
  -d '{"model": "auto", "messages": [{"role": "user", "content": "Hello"}]}'`;
  return card("", empty("No requests in this period", "Send one, and its cost and saving will appear here.",
    h("pre", {}, command), h("a", { href: "#/playground" }, "Or try the playground")));
}

/**
 * @param {Total} t
 * @param {Usage[]} pairs The report by model and route.
 */
function headline(t, pairs) {
  const routed = pairs.filter((row) => row.route);
  const byRoutes = routed.length < pairs.length && againstBaseline(routed);
  return stats([
    ["Spend", amount(t.cost), t.unpriced ? `Without ${plural(t.unpriced, "request")} of unknown cost` : `${money((t.cost ?? 0) / t.requests)} a request`],
    ["Saved", amount(saved(t)), [againstBaseline(pairs) || "No baseline to compare", byRoutes && h("p", {}, `Routes alone: ${byRoutes}`)]],
    ["Requests", count(t.requests), `${compact(t.tokens)} tokens`],
    ["Errors", percent(t.errors / t.requests), plural(t.errors, "failed request")],
    ["Mean latency", duration(t.latency / t.requests), t.firstTokens > 0 && `${duration(t.firstToken / t.firstTokens)} to the first token`],
  ]);
}

/**
 * @param {string[]} labels
 * @param {Total[]} slots
 * @param {Leader[]} leaders
 * @param {boolean} hasOthers
 */
function charts(labels, slots, leaders, hasOthers) {
  const split = leaders.map((leader, i) => ({ ...leader, tone: `series-${i}` }));
  if (hasOthers) split.push({ name: "Other", tone: "neutral", slots: slots.map((all, i) => rest(all, leaders.map((l) => l.slots[i]))) });
  /** @type {(figure: (t: Total) => number | null) => import("../chart.js").Series[]} */
  const each = (figure) => split.map(({ name, tone, slots }) => ({ name, tone, values: slots.map(figure) }));
  /** @type {(name: string, cause: "routing" | "promptCache" | "responseCache", tone: string) => import("../chart.js").Series} */
  const saving = (name, cause, tone) => ({ name, tone, values: slots.map((t) => (saved(t) === null ? null : t[cause])) });
  /** @type {(title: string, spec: Omit<import("../chart.js").Chart, "title" | "labels">) => HTMLElement} */
  const panel = (title, spec) => card(title, chart({ title, labels, ...spec }));
  const counted = { format: (/** @type {number | null} */ n) => count(n ?? 0), unit: 1 };
  return div("charts",
    panel("Spend", { format: money, series: each((t) => t.cost) }),
    panel("Savings", { format: money, series: each(saved) }),
    panel("Savings by cause", { format: money, series: [
      saving("Routing", "routing", "cause-0"),
      saving("Prompt cache", "promptCache", "cause-1"),
      saving("Response cache", "responseCache", "cause-2"),
    ] }),
    panel("Requests", { ...counted, series: each((t) => t.requests) }),
    panel("Errors", { ...counted, series: each((t) => t.errors) }),
    panel("Mean latency", { format: duration, lines: true, series: each((t) => mean(t.latency, t.requests)) }));
}

/**
 * @param {Usage[]} groups
 * @param {Cost} spend That of all groups, of which these are the dearest.
 * @param {string} by
 * @param {string} byName
 * @param {Record<string, string>} filter
 * @param {Usage[]} pairs
 */
function breakdown(groups, spend, by, byName, filter, pairs) {
  return [
    table(groups.slice(0, maxRows), [
      [byName, (g) => (g.group ? h("a", { href: linkWith({ [by]: g.group }) }, clipped(g.group)) : muted("None"))],
      ["Spend", (g) => meter(amount(g.cost_usd), spend ? (g.cost_usd ?? 0) / spend : 0, g.unpriced_requests > 0 && `${count(g.unpriced_requests)} unpriced`)],
      ["Saved", (g) => [amount(saved(total([g]))), by === "route" && g.group && note(againstBaseline(pairs.filter((row) => row.route === g.group)))], "number"],
      ["Requests", (g) => (g.group ? h("a", { href: linkTo("requests", { ...filter, [by]: g.group }) }, count(g.requests)) : count(g.requests)), "number"],
      ["Tokens", (g) => compact(g.prompt_tokens + g.completion_tokens), "number"],
      ["Errors", (g) => count(g.errors), "number"],
      ["Mean latency", (g) => duration(mean(g.latency_ms_sum, g.requests)), "number"],
    ]),
    groups.length > maxRows && note(`The ${maxRows} that spent most. The export has them all.`),
  ];
}

/**
 * Requests that name their model save nothing by routing, and would hide what a route saves.
 * @param {Usage[]} pairs
 */
function routeSavings(pairs) {
  const routes = [...Map.groupBy(pairs.filter((row) => row.route), (row) => row.route ?? "")];
  return routes.length > 0 && card("Savings by route", table(routes, [
    ["Route", ([route]) => h("a", { href: linkWith({ route }) }, route)],
    ["Requests", ([, rows]) => count(total(rows).requests), "number"],
    ["Spend", ([, rows]) => amount(total(rows).cost), "number"],
    ["Saved", ([, rows]) => [amount(saved(total(rows))), note(againstBaseline(rows))], "number"],
  ]));
}

/**
 * A plain link could not carry the admin key.
 * @param {Record<string, string>} query
 */
async function download(query) {
  const reply = await send(withQuery("/admin/usage", query));
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: `usage.${query.format}` }).click();
  URL.revokeObjectURL(href);
}
