import { call } from "../api.js";
import { h } from "../dom.js";
import { second } from "../format.js";
import { button } from "../forms.js";
import { refresh } from "../navigation.js";
import { badge, card, empty, note, page, table } from "../widgets.js";

/** @typedef {{name: string, format: string, events: string[]}} Hook */
/** @typedef {{at: string, event: string, message: string, hook: string, state: string, error?: string}} Delivery */

const tones = new Map([["delivered", "good"], ["failed", "bad"]]);

export async function alerts() {
  /** @type {{hooks: Hook[], data: Delivery[]}} */
  const { hooks, data } = await call("/admin/alerts");
  const none = hooks.length === 0
    ? empty("No hook is configured", "List one, and it hears of budgets, outages and lost quality.", h("pre", {}, 'alerts:\n  - {name: ops, url: "${HOOK_URL}", format: slack}'))
    : empty("No alerts yet", "Another replica may have sent some.");
  return page("Alerts", "What this replica has sent since it started.", button("Refresh", refresh),
    card("", data.length === 0 ? none : table(data, [
      ["Time", (d) => second(d.at)],
      ["Event", (d) => badge(d.event)],
      ["Message", (d) => d.message],
      ["Hook", (d) => d.hook],
      ["Delivery", (d) => [badge(d.state, tones.get(d.state)), note(d.error)]],
    ])),
    hooks.length > 0 && card("Hooks", table(hooks, [
      ["Name", (hook) => hook.name],
      ["Format", (hook) => hook.format],
      ["Events", (hook) => hook.events.join(", ")],
    ])));
}
