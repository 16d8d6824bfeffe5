import { call, may, readLimits } from "../api.js";
import { alertBox, button, confirmThen, guarded } from "../forms.js";
import { refresh } from "../navigation.js";
import { badge, budgetGauge, card, empty, muted, note, page, table } from "../widgets.js";
import { describeLimits, editEntry, entryDialog, pathOf } from "./entries.js";
import { metadataText, readTeam, teamFields } from "./entryform.js";

/** @type {() => Promise<List<Team>>} */
const readTeams = () => call("/admin/teams");

export async function teams() {
  const [{ data }, limits] = await Promise.all([readTeams(), readLimits()]);
  const [budgets, alert] = [new Map(limits.teams.map((state) => [state.name, state.budget])), alertBox()];
  return page("Teams", "A team's keys share its budget and limits, and can use nothing that it lacks.", may("POST /admin/teams") && button("Create team", create, "primary"), alert,
    card("", data.length === 0
      ? empty("No teams yet", "Create one, and then choose it for a key.")
      : table(data, [
        ["Name", (team) => [team.name, note(metadataText(team).replaceAll("\n", " · "))]],
        ["Budget", (team) => budgetGauge(budgets.get(team.name))],
        ["Limits", describeLimits],
        ["Models", (team) => [team.models?.join(", ") || muted(team.models ? "None" : "All"), note(team.tools && `Tools: ${team.tools.join(", ") || "none"}`)]],
        ["", (team) => (team.source === "config" ? badge("Set in the configuration") : may("PATCH /admin/teams/{name}") && actions(team, alert)), "number"],
      ])));
}

/** @type {(team: Team, alert: HTMLElement) => Child} */
function actions({ name }, alert) {
  const path = pathOf("/admin/teams", name);
  const remove = () => confirmThen(`Delete ${name}?`, "It must have no keys. Its requests stay in the ledger.", "Delete team",
    () => call(path, { method: "DELETE" }).then(refresh));
  return [button("Edit", guarded(alert, () => editEntry(path, teamFields, readTeam)), "quiet"), button("Delete", remove, "quiet bad")];
}

function create() {
  entryDialog({
    title: "Create a team",
    verb: "Create",
    fields: teamFields(),
    read: (values) => ({ name: values("name"), ...readTeam(values) }),
    save: (body) => call("/admin/teams", { body }),
  });
}
