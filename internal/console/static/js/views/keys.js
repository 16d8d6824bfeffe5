import { call, clientKey, readLimits, readOutline } from "../api.js";
import { div, fill, h } from "../dom.js";
import { compact, minute, money } from "../format.js";
import { alertBox, button, confirmThen, dialog, form, guarded, submit } from "../forms.js";
import { refresh } from "../navigation.js";
import { badge, budgetGauge, card, empty, muted, note, page, table } from "../widgets.js";
import { keyFields, readChanges } from "./keyform.js";

/** @type {() => Promise<List<Key>>} */
const readKeys = () => call("/admin/keys");

export async function keys() {
  const [{ data }, limits, outline] = await Promise.all([readKeys(), readLimits(), readOutline()]);
  const budgets = new Map(limits.keys.map((state) => [state.name, state.budget]));
  const advice = "A key gives an app its own limits, budget and line in the reports.";
  return page("Keys and budgets", advice, button("Create key", () => create(outline), "primary"),
    card("", data.length === 0
      ? empty("No keys yet", outline.needs_client_key ? "No client can call the gateway until it has one." : "Until the first key exists, any program on the gateway's machine may call it.")
      : table(data, [
        ["Name", (key) => [key.name, note(key.team && `Team ${key.team}`), key.stranded && badge("Refused: its team is missing", "bad")]],
        ["Budget", (key) => [budgetGauge(budgets.get(key.name)), note(key.user_budget && `Each end user: ${money(key.user_budget.usd)} / ${key.user_budget.period}`)]],
        ["Limits", describeLimits],
        ["Models", (key) => [key.models?.join(", ") || muted(key.models ? "None" : "All"), note(key.tools && `Tools: ${key.tools.join(", ")}`)]],
        ["Expires (UTC)", ({ expires }) => (!expires ? muted("Never") : Date.parse(expires) > Date.now() ? minute(expires) : badge("Expired", "bad"))],
        ["", (key) => (key.source === "config" ? badge("Set in the configuration") : actions(key, outline)), "number"],
      ])));
}

/** @param {Key} key */
function describeLimits({ limits: { rpm, tpm, concurrency } = {} }) {
  const parts = [rpm && `${compact(rpm)} rpm`, tpm && `${compact(tpm)} tpm`, concurrency && `${concurrency} at once`];
  return parts.filter(Boolean).join(" · ") || muted("None");
}

/** @type {(key: Key, outline: Outline) => Child} */
function actions(key, outline) {
  const path = `/admin/keys/${encodeURIComponent(key.name)}`;
  const edit = () => dialog(`Edit ${key.name}`, (close) => form(async (values) => {
    await call(path, { method: "PATCH", body: readChanges(values, key) });
    close();
    refresh();
  }, keyFields(outline.teams, key), [button("Cancel", close), submit("Save")]));
  const rotate = () => confirmThen(`Rotate ${key.name}?`, "The current secret stops working. The key keeps its settings and its spend.", "Rotate key",
    async () => showSecret(await call(`${path}/rotate`, { method: "POST" })));
  const revoke = () => confirmThen(`Revoke ${key.name}?`, "Apps that use this key will be refused. Its requests stay in the ledger.", "Revoke key",
    () => call(path, { method: "DELETE" }).then(refresh));
  return [button("Edit", edit, "quiet"), button("Rotate", rotate, "quiet"), button("Revoke", revoke, "quiet bad")];
}

/** @param {Outline} outline */
function create(outline) {
  const warning = !outline.needs_client_key && h("p", { class: "notice warn" }, "Once a key exists, every client needs one.");
  dialog("Create a key", (close) => form(async (values) => {
    /** @type {NewKey} */
    const key = await call("/admin/keys", { body: { name: values("name"), ...readChanges(values) } });
    close();
    refresh();
    showSecret(key);
  }, [warning, keyFields(outline.teams)], [button("Cancel", close), submit("Create")]));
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
    text, alert, div("row end", copy, button("Use in the playground", tryIt), button("Done", close, "primary")),
  ]);
}
