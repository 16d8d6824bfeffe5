import { adminKey, identify, Refusal, withQuery } from "../api.js";
import { h } from "../dom.js";
import { button, field, form, secretInput, submit } from "../forms.js";
import { card } from "../widgets.js";

/** Leaves for the issuer, which sends the browser back to the view that it asked for. */
const signOn = () => location.assign(withQuery("/auth/login", { view: location.hash.slice("#/".length) }));

/**
 * Offers single sign-on if the gateway has it, and asks for an admin key, which it keeps once the gateway has accepted it.
 * @param {HTMLElement} brand
 * @param {boolean} sso
 * @param {(me: Me) => void} enter
 */
export function signIn(brand, sso, enter) {
  /** @param {import("../forms.js").Values} values */
  async function check(values) {
    const key = values("admin_key");
    const me = await identify(key).catch((/** @type {unknown} */ error) => {
      throw error instanceof Refusal && error.status === 401 ? new Error("That is not this gateway's admin key.") : error;
    });
    adminKey.set(key);
    enter(me);
  }
  const hint = "If you set no admin_key or GATEWAY_ADMIN_KEY, it is in the file data/admin_key. This tab keeps it until it closes.";
  const ask = form(check, field(sso ? "Or an admin key" : "Admin key", secretInput("admin_key"), hint), submit("Sign in"));
  return h("main", { class: "sign-in" }, card("", brand, h("h1", {}, "Sign in to the console"), sso && button("Continue with single sign-on", signOn, "primary"), ask));
}
