import { call, clientKey, manages, may, readLimits, readOutline } from "../api.js";
import { div, fill, h } from "../dom.js";
import { minute, money } from "../format.js";
import { alertBox, button, confirmThen, dialog, guarded } from "../forms.js";
import { refresh } from "../navigation.js";
import { badge, budgetGauge, card, empty, muted, note, page, table } from "../widgets.js";
import { describeLimits, editEntry, entryDialog, pathOf } from "./entries.js";
import { keyFields, metadataText, readKey } from "./entryform.js";

/** @type {() => Promise<List<Key>>} */
const readKeys = () => call("/admin/keys");

export async function keys() {
  const [{ data }, limits, outline] = await Promise.all([readKeys(), readLimits(), readOutline()]);
  const budgets = new Map(limits.keys.map((state) => [state.name, state.budget]));
  const alert = alertBox();
  const advice = "A key gives an app its own limits, budget and line in the reports.";
  return page("Keys and budgets", advice, may("POST /admin/keys") && button("Create key", () => create(outline), "primary"), alert,
    card("", data.length === 0
      ? empty("No keys yet", outline.needs_client_key ? "No client can call the gateway until it has one." : "Until the first key exists, any program on the gateway's machine may call it.")
      : table(data, [
        ["Name", describeName],
        ["Budget", (key) => [budgetGauge(budgets.get(key.name)), note(key.user_budget && `Each end user: ${money(key.user_budget.usd)} / ${key.user_budget.period}`),
          note(key.session_budget && `Each run: ${money(key.session_budget.usd)}`)]],
        ["Limits", describeLimits],
        ["Models", (key) => [key.models?.join(", ") || muted(key.models ? "None" : key.team ? "Its team's" : "All"), note(key.tools && `Tools: ${key.tools.join(", ")}`)]],
        ["Expires (UTC)", ({ expires }) => (!expires ? muted("Never") : Date.parse(expires) > Date.now() ? minute(expires) : badge("Expired", "bad"))],
        ["", (key) => (key.source === "config" ? badge("Set in the configuration") : manages(key.team) && actions(key, outline, alert)), "number"],
      ])));
}

/** @param {Key} key */
const describeName = (key) => [
  key.name, note(key.team && `Team ${key.team}`), note(metadataText(key).replaceAll("\n", " · ")),
  key.log_bodies && badge("Bodies are logged", "warn"), key.stranded && badge("Refused: its team is missing", "bad"),
];

/** @type {(key: Key, outline: Outline, alert: HTMLElement) => Child} */
function actions(key, outline, alert) {
  const path = pathOf("/admin/keys", key.name);
  const edit = guarded(alert, () => editEntry(path, (/** @type {Key} */ latest) => keyFields(outline.teams, latest), readKey));
  const rotate = () => confirmThen(`Rotate ${key.name}?`, "The current secret stops working. The key keeps its settings and its spend.", "Rotate key",
    async () => showSecret(await call(`${path}/rotate`, { method: "POST" })));
  const revoke = () => confirmThen(`Revoke ${key.name}?`, "Apps that use this key will be refused. Its requests stay in the ledger.", "Revoke key",
    () => call(path, { method: "DELETE" }).then(refresh));
  return [button("Edit", edit, "quiet"), button("Rotate", rotate, "quiet"), button("Revoke", revoke, "quiet bad")];
}

/** @param {Outline} outline */
function create(outline) {
  const warning = !outline.needs_client_key && h("p", { class: "notice warn" }, "Once a key exists, every client needs one.");
  entryDialog({
    title: "Create a key",
    verb: "Create",
    fields: [warning, keyFields(outline.teams)],
    read: (values) => ({ name: values("name"), ...readKey(values) }),
    isNewKey: true,
    save: async (body) => showSecret(await call("/admin/keys", { body })),
  });
}

/** @param {NewKey} key */
function showSecret({ name, key: secret }) {
  const [text, alert] = [h("pre", { id: "secret" }, secret), alertBox()];
  const copy = button("Copy", guarded(alert, async () => {
    getSelection()?.selectAllChildren(text);
    if (!isSecureContext) throw new Error("Browsers let a page copy only over HTTPS. The secret is selected, so copy it yourself.");
    await navigator.clipboard.writeText(secret);
    fill(copy, "Copied");
  }));
  const tryIt = () => {
    clientKey.set(secret);
    location.assign("#/playground");
  };
  dialog(`The secret of ${name}`, (close) => [
    h("p", {}, "Copy it now. The gateway keeps only its hash, and cannot show it again."),
    // These start at the left, away from the button that was just pressed.
    text, alert, div("row", copy, button("Done", close, "primary"), button("Use in the playground", tryIt)),
  ]);
}
