import { call, may } from "../api.js";
import { fill, h } from "../dom.js";
import { count, duration, percent, plural } from "../format.js";
import { button, confirmThen } from "../forms.js";
import { refresh } from "../navigation.js";
import { badge, card, empty, meter, muted, note, page, table } from "../widgets.js";

const runners = new Map([["client", "The client"], ["http", "Gateway, by HTTP"], ["mcp", "Gateway, by MCP"]]);
const scopes = new Map([["key", "For each key"], ["user", "For each end user"], ["session", "For each run"], ["shared", "Shared by all"]]);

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

  return page("Tools", "Calls on this replica, since it started.", button("Refresh", refresh), outcome,
    card("", data.length === 0
      ? empty("No tools are listed", "List a tool in the configuration, and the gateway answers repeated calls from its cache.",
        h("pre", {}, "tools:\n  - name: get_weather\n    cache: {ttl: 1h, scope: key}"))
      : table(data, [
        ["Tool", (t) => [t.name, note(t.matched_by && `Matches ${t.matched_by}`)]],
        ["Run by", (t) => [badge(runners.get(t.run_by) ?? t.run_by), note(t.server)]],
        ["Cached for", cachedFor],
        ["Hit rate", hitRate],
        ["Calls", (t) => count(t.calls), "number"],
        ["Hits", (t) => count(t.hits), "number"],
        ["Misses", (t) => count(t.misses), "number"],
        ["Verified", (t) => count(t.verified), "number"],
        ["Disagreed", (t) => (t.disagreed > 0 ? badge(count(t.disagreed), "bad") : "0"), "number"],
        ["Time saved", timeSaved, "number"],
        // A glob has no entries of its own.
        ["", (t) => may("DELETE /admin/tools/{tool}/cache") && t.cache && !/[*?]/.test(t.name) && button("Invalidate", () => invalidate(t), "quiet bad"), "number"],
      ])));
}

/** @param {Tool} tool */
function cachedFor({ cache }) {
  if (!cache) return muted("Not cached");
  const verifying = cache.verify > 0 ? `, verifying ${percent(cache.verify)}` : "";
  return [duration(cache.ttl_seconds * 1000), note(`${scopes.get(cache.scope) ?? cache.scope}${verifying}`)];
}

/** @param {Tool} tool */
function hitRate({ hits, misses, verified }) {
  const rate = hits / (hits + misses + verified);
  return Number.isNaN(rate) ? muted("No lookups yet") : meter(percent(rate), rate);
}

/** @param {Tool} tool */
function timeSaved({ seconds_saved: saved, seconds_savable: savable }) {
  return [duration(saved * 1000), savable > 0 && note(`${duration(savable * 1000)} more without verifying`)];
}
