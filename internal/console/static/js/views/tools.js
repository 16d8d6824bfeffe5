import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { count, duration, percent, plural } from "../format.js";
import { button, confirmThen } from "../forms.js";
import { refresh } from "../navigation.js";
import { badge, card, empty, meter, muted, note, page, table } from "../widgets.js";

const runners = new Map([["client", "The client"], ["http", "Gateway, by HTTP"], ["mcp", "Gateway, by MCP"]]);

export async function tools() {
  /** @type {List<Tool>} */
  const { data } = await call("/admin/tools");
  const outcome = h("p", { class: "notice good", role: "status" });

  /** @param {Tool} tool */
  const invalidate = ({ name }) =>
    confirmThen(`Invalidate ${name}?`, "Its cached results are removed for every key and end user, so the next calls run the tool.", "Remove results", async () => {
      /** @type {{removed: number}} */
      const { removed } = await call(`/admin/tools/${encodeURIComponent(name)}/cache`, { method: "DELETE" });
      fill(outcome, `Removed ${plural(removed, "cached result")} of ${name}.`);
    });

  return page("Tools", "Hits and misses on this replica, since it started.", button("Refresh", refresh), outcome,
    card("", data.length === 0
      ? empty("No tools are listed", "List a tool in the configuration, and the gateway answers repeated calls from its cache.",
        h("pre", {}, "tools:\n  - name: get_weather\n    cache: {ttl: 1h}"))
      : table(data, [
        ["Tool", (t) => t.name],
        ["Run by", (t) => [badge(runners.get(t.run_by) ?? t.run_by), note(t.server)]],
        ["Cached for", ({ cache }) => (cache ? [duration(cache.ttl_seconds * 1000), note(cache.scope === "shared" ? "Shared by all" : "For each key")] : muted("Not cached"))],
        ["Hit rate", hitRate],
        ["Hits", (t) => count(t.hits), "number"],
        ["Misses", (t) => count(t.misses), "number"],
        ["", (t) => t.cache && button("Invalidate", () => invalidate(t), "quiet bad"), "number"],
      ])));
}

/** @param {Tool} tool */
function hitRate({ hits, misses }) {
  const rate = hits / (hits + misses);
  return Number.isNaN(rate) ? muted("No lookups yet") : meter(percent(rate), rate);
}
