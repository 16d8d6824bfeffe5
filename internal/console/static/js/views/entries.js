// What the views of keys and of teams share.
import { call, parse, Refusal, send, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { compact } from "../format.js";
import { button, dialog, form, submit } from "../forms.js";
import { refresh } from "../navigation.js";
import { muted } from "../widgets.js";

/** @typedef {import("../forms.js").Values} Values */

/**
 * A browser takes "." and ".." out of a path, however they are escaped. The gateway ignores the space that prevents it.
 * @type {(collection: string, name: string) => string}
 */
export const pathOf = (collection, name) => `${collection}/${encodeURIComponent(/^\.\.?$/.test(name) ? ` ${name}` : name)}`;

/** @param {Team} entry */
export function describeLimits({ limits: { rpm, tpm, concurrency } = {} }) {
  const parts = [rpm && `${compact(rpm)} rpm`, tpm && `${compact(tpm)} tpm`, concurrency && `${concurrency} at once`];
  return parts.filter(Boolean).join(" · ") || muted("None");
}

/**
 * Opens a form that saves an entry. If the gateway has warnings about it, they are shown first, and the same entry is then saved on request.
 * @param {{title: string, verb: string, fields: Child, read: (values: Values) => Changes, isNewKey?: boolean, save: (changes: Changes) => Promise<void>}} about
 */
export function entryDialog({ title, verb, fields, read, isNewKey = false, save }) {
  const [warnings, confirm] = [h("div", { class: "notice warn", role: "status" }), submit(verb)];
  let warnedOf = "";
  dialog(title, (close) => form(async (values) => {
    const changes = read(values);
    if (JSON.stringify(changes) !== warnedOf) {
      /** @type {List<string>} */
      const { data } = await call(withQuery("/admin/warnings", { new_key: isNewKey ? changes.name ?? "" : "" }), { body: changes });
      warnedOf = JSON.stringify(changes);
      fill(warnings, data.map((warning) => h("p", {}, warning)));
      fill(confirm, data.length ? `${verb} anyway` : verb);
      confirm.scrollIntoView({ block: "nearest" });
      if (data.length) return;
    }
    await save(changes);
    close();
    refresh();
  }, [fields, warnings], [button("Cancel", close), confirm]));
}

/**
 * Edits an entry as it stands now, and saves it only if nobody has changed it since.
 * @template {Team} Entry
 * @param {string} path
 * @param {(entry: Entry) => Child} fields
 * @param {(values: Values, entry: Entry) => Changes} read
 */
export async function editEntry(path, fields, read) {
  const reply = await send(path);
  const entry = /** @type {Entry} */ (parse(await reply.text()));
  const headers = { "If-Match": reply.headers.get("ETag") ?? "" };
  entryDialog({
    title: `Edit ${entry.name}`,
    verb: "Save",
    fields: fields(entry),
    read: (values) => ({ name: entry.name, ...read(values, entry) }),
    async save(body) {
      try {
        await call(path, { method: "PATCH", body, headers });
      } catch (error) {
        if (!(error instanceof Refusal) || error.status !== 412) throw error;
        refresh();
        throw new Error(`Someone changed ${entry.name} after this form was opened, so nothing was saved. Cancel, and edit it again.`, { cause: error });
      }
    },
  });
}
