// Starts the console: signs in, draws the frame, and shows the view that the address names.
import { adminKey, call, identify, may, signOut } from "./api.js";
import { div, fill, h, svg } from "./dom.js";
import { alertBox, button, guarded, messageOf } from "./forms.js";
import { here, refresh } from "./navigation.js";
import { alerts } from "./views/alerts.js";
import { audit } from "./views/audit.js";
import { keys } from "./views/keys.js";
import { limits } from "./views/limits.js";
import { overview } from "./views/overview.js";
import { playground } from "./views/playground.js";
import { prompts } from "./views/prompts.js";
import { request } from "./views/request.js";
import { requests } from "./views/requests.js";
import { routes } from "./views/routes.js";
import { session } from "./views/session.js";
import { sessions } from "./views/sessions.js";
import { signIn } from "./views/signin.js";
import { teams } from "./views/teams.js";
import { tools } from "./views/tools.js";
import { card, empty, note } from "./widgets.js";

/** @type {{name: string, title: string, show: (visit: Visit) => Promise<HTMLElement>, icon?: string, under?: string, needs?: string}[]} */
const views = [
  { name: "overview", title: "Overview", show: overview, icon: "M4 4v16h16M9 16v-5m5 5V7m5 9v-3" },
  { name: "limits", title: "Limits", show: limits, icon: "M3 12h4l3-7 4 14 3-7h4" },
  { name: "requests", title: "Requests", show: requests, icon: "M4 6h10M8 12h12M6 18h9" },
  { name: "request", title: "Request", show: request, under: "requests" },
  { name: "sessions", title: "Sessions", show: sessions, icon: "M5 4v16M5 7h14M5 12h9M5 17h12" },
  { name: "session", title: "Session", show: session, under: "sessions" },
  { name: "routes", title: "Routes", show: routes, needs: "GET /admin/routes/*", icon: "M3 12h6l5-6h7M9 12l5 6h7" },
  { name: "keys", title: "Keys", show: keys, icon: "M11 13a4.2 4.2 0 1 0 0 .1zl9-9m-4 4 3 3" },
  { name: "teams", title: "Teams", show: teams, icon: "M9 11a3 3 0 1 0-.1 0zM3 20a6 6 0 0 1 12 0M15 5a3 3 0 0 1 0 6m3 4a6 6 0 0 1 3 5" },
  { name: "tools", title: "Tools", show: tools, needs: "GET /admin/tools", icon: "m12 3 8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9" },
  { name: "alerts", title: "Alerts", show: alerts, needs: "GET /admin/alerts", icon: "M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zm5 3h4" },
  { name: "audit", title: "Audit log", show: audit, icon: "M12 21a9 9 0 1 0-.1 0zM12 7v5l3 2" },
  { name: "prompts", title: "Prompts", show: prompts, icon: "M6 3h8l5 5v13H6zM10 12h5m-5 4h5" },
  { name: "playground", title: "Playground", show: playground, icon: "M4 5h16v12H10l-4 4v-4H4z" },
];

/** @type {(view: {needs?: string}) => boolean} */
const isOpen = ({ needs }) => !needs || may(needs);

/** A link may still lead to a view that is not in the menu. */
const closed = () => Promise.resolve(card("", empty("Your role may not see this page", "It shows the figures of every team together.")));

const brand = div("brand", h("img", { src: "/console/logo.svg", alt: "", width: 28, height: 28 }), "Drover");
const main = h("main", { tabindex: -1 });
const nav = h("nav", { "aria-label": "Views" });
let leave = new AbortController();

async function show() {
  leave.abort();
  leave = new AbortController();
  const { signal } = leave;
  const { view: name, query } = here();
  const view = views.find((v) => v.name === name) ?? views[0];
  document.title = `${view.title} · Drover`;
  for (const link of nav.querySelectorAll("a")) link.ariaCurrent = link.hash === `#/${view.under ?? view.name}` ? "page" : null;
  for (const open of document.querySelectorAll("dialog")) if (main.dataset.view !== view.name) open.close();

  main.ariaBusy = "true";
  const content = await (isOpen(view) ? view.show : closed)({ query, signal }).catch((/** @type {unknown} */ error) =>
    card("", empty("This page could not be loaded", messageOf(error), button("Try again", refresh))));
  if (signal.aborted) return;
  const focused = document.activeElement?.id ?? "";
  fill(main, content);
  if (main.dataset.view !== view.name) scrollTo(0, 0);
  main.dataset.view = view.name;
  main.ariaBusy = "false";
  // The control that was used has been replaced, and its successor takes the focus.
  (document.getElementById(focused) ?? main).focus({ preventScroll: true });
}

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

/** @param {Me} me */
function account({ name, role, teams, expires_at }) {
  const managed = teams.length > 0 && `team_admin of ${teams.join(", ")}`;
  const roles = [role !== "team_admin" && role, managed].filter(Boolean).join(", and ");
  const until = expires_at && `Until ${new Date(expires_at).toLocaleString([], { weekday: "short", hour: "numeric", minute: "2-digit" })}`;
  return div("account", h("strong", {}, name), note(roles), note(until));
}

/** @param {Me} me */
function enter(me) {
  fill(nav, views.filter(isOpen).map(({ name, title, icon }) =>
    icon && h("a", { href: `#/${name}` }, svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })), title)));
  const alert = alertBox();
  const footer = h("footer", {}, account(me), alert, div("row spread", button("Theme", switchTheme, "quiet"), button("Sign out", guarded(alert, signOut), "quiet")));
  fill(document.body, div("shell", h("aside", { class: "sidebar" }, brand, nav, footer), div("content", main)));
  addEventListener("hashchange", () => void show());
  refresh();
}

async function start() {
  const { sso, signed_in } = /** @type {{sso: boolean, signed_in: boolean}} */ (await call("/auth/status"));
  if (signed_in || adminKey.get()) enter(await identify());
  else fill(document.body, signIn(brand, sso, enter));
}

const theme = localStorage.getItem("theme");
if (theme) document.documentElement.dataset.theme = theme;
start().catch((/** @type {unknown} */ error) =>
  fill(document.body, h("main", { class: "sign-in" }, card("", empty("The console could not start", messageOf(error), button("Try again", () => location.reload()))))));
