//go:build console

package console

import (
	"fmt"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

func TestATeamIsManagedAndAStaleFormUndoesNothing(t *testing.T) {
	database := fmt.Sprintf("database: {url: %q}\n", testservers.Postgres(t).URL)
	g, other := harness.Start(t, "%s", database), harness.Start(t, "%s", database)
	b := signedIn(t, g, 409, 412)
	b.click("Teams")
	b.click("Create team")
	b.fill("name", "retail")
	b.fill("budget", "500")
	b.fill("metadata", "cost_centre=007")
	b.fill("policy", `{"context":"trim"}`)
	b.shoot("team-form")
	b.click("Create")
	b.sees("tr", "retail", "cost_centre=007", "$0.00 of $500.00")
	g.Admin("POST", "/admin/keys", `{"name":"shop","team":"retail","budget":{"usd":500}}`).Want(201)
	b.click("Delete")
	b.click("Delete team")
	b.sees("dialog [role=alert]", "still has keys")
	b.click("Cancel")

	for _, path := range [][2]string{{"keys", "shop"}, {"teams", "retail"}} {
		entry := "/admin/" + path[0] + "/" + path[1]
		b.visit(path[0])
		b.click("Edit")
		b.fill("rpm", "5")
		other.Admin("PATCH", entry, `{"budget":{"usd":20}}`).Want(200)
		b.click("Save")
		b.sees("dialog [role=alert]", "Someone changed "+path[1])
		b.click("Cancel")
		harness.Eventually(t, "the cut arrives", func() bool { return g.Admin("GET", entry, "").Get("budget.usd").Num == 20 })
		b.click("Edit")
		b.fill("rpm", "6")
		b.fill("metadata", "")
		b.click("Save")
		b.sees("tr", path[1], "of $20.00", "6 rpm")
	}
	g.Admin("GET", "/admin/teams/retail", "").Want(200, "metadata", "", "policy.context", "trim")
	b.shoot("teams")
	b.click("Audit log")
	b.sees("tr", "team.update", "retail", "budget.usd 500 → 20")
	b.shoot("audit")
}
