package admin

import (
	"net/http"
	"slices"

	"drover/internal/access"
	"drover/internal/billing/ledger"
	"drover/internal/server/limits"
)

// visibleTeams confines a read of the ledger to what the caller may see.
func visibleTeams(r *http.Request) ledger.Teams {
	who := access.AdminOf(r.Context())
	if who.SeesAll() {
		return nil
	}
	return append(ledger.Teams{}, who.Teams...)
}

// seenBy leaves a team_admin their own keys and teams, and of each model how
// busy and how healthy it is, which explains their requests' waits.
func (all limitsReport) seenBy(who access.Admin, snapshot *access.Snapshot) limitsReport {
	if who.SeesAll() {
		return all
	}
	own := limitsReport{Providers: []limits.State{}, Models: all.Models}
	own.Teams = slices.DeleteFunc(all.Teams, func(team limits.State) bool { return !who.Sees(team.Name) })
	own.Keys = slices.DeleteFunc(all.Keys, func(key limits.State) bool {
		entry, err := snapshot.Key(key.Name)
		return err != nil || !who.Sees(entry.Key.Team)
	})
	for i, model := range own.Models {
		// A model's budget sums everyone's spend, and a provider's message may quote anyone's request.
		own.Models[i].Budget = nil
		for j := range model.Health {
			model.Health[j].Cause = ""
		}
	}
	return own
}
