import { adminKey, call, Refusal } from "../api.js";
import { h } from "../dom.js";
import { field, form, secretInput, submit } from "../forms.js";
import { card } from "../widgets.js";

/**
 * Asks for the admin key, and keeps it once the gateway has accepted it.
 * @param {HTMLElement} brand
 * @param {() => void} enter
 */
export function signIn(brand, enter) {
  /** @param {import("../forms.js").Values} values */
  async function check(values) {
    const key = values("admin_key");
    await call("/admin/outline", { key }).catch((/** @type {unknown} */ error) => {
      throw error instanceof Refusal && error.status === 401 ? new Error("That is not this gateway's admin key.") : error;
    });
    adminKey.set(key);
    enter();
  }
  const hint = "If you set no admin_key or GATEWAY_ADMIN_KEY, it is in the file data/admin_key. This tab keeps it until it closes.";
  const ask = form(check, field("Admin key", secretInput("admin_key"), hint), submit("Sign in"));
  return h("main", { class: "sign-in" }, card("", brand, h("h1", {}, "Sign in to the console"), ask));
}
