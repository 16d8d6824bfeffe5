// Package access says who may call the gateway, and within which limits. It joins the
// configuration with the keys in the database, of whose secrets it keeps only hashes.
package access

import (
	"strconv"

	"drover/internal/billing"
	"drover/internal/config"
	"drover/internal/ratelimit"
)

// Principal is an authenticated caller, as one snapshot has it.
type Principal struct {
	Key *config.Key
	// Team is nil for a key in none.
	Team *config.Team
}

// Budgeted reports whether the key, its team, its end users or its runs have a budget.
func (p Principal) Budgeted() bool {
	return p.Key.Budget != nil || p.Key.UserBudget != nil || p.Key.SessionBudget != nil || p.Team != nil && p.Team.Budget != nil
}

// Limits returns the key's limits and its team's.
func (p Principal) Limits() [2]config.Limits {
	if p.Team == nil {
		return [2]config.Limits{p.Key.Limits}
	}
	return [2]config.Limits{p.Key.Limits, p.Team.Limits}
}

// Scopes returns the limits and budgets of the key, then of its team, its end user and its run if they have any.
func (p Principal) Scopes(user string, run *billing.Run) []ratelimit.Scope {
	key := p.Key
	scopes := []ratelimit.Scope{KeyScope(key)}
	if p.Team != nil {
		scopes = append(scopes, TeamScope(p.Team))
	}
	if key.UserBudget != nil && user != "" {
		// Quoting keeps one key's user from spelling another's.
		name := user + " of key " + strconv.Quote(key.Name)
		scopes = append(scopes, ratelimit.Scope{Kind: ratelimit.User, Name: name, Budget: key.UserBudget, Account: billing.Account{Key: key.Name, User: user}})
	}
	if key.SessionBudget != nil && run != nil {
		name := run.ID // A session id passes to a new run when the old one ends.
		if run.Session != run.ID {
			name = run.Session + " (" + run.ID + ")"
		}
		scopes = append(scopes, ratelimit.Scope{Kind: ratelimit.Run, Name: name, Budget: key.SessionBudget, Account: billing.Account{Key: key.Name, Run: run.ID}})
	}
	return scopes
}

// KeyScope returns a key's own limits and budget.
func KeyScope(key *config.Key) ratelimit.Scope {
	return budgetScope(ratelimit.Key, key.Name, key.Limits, key.Budget, billing.Account{Key: key.Name})
}

// TeamScope returns a team's limits and budget.
func TeamScope(team *config.Team) ratelimit.Scope {
	return budgetScope(ratelimit.Team, team.Name, team.Limits, team.Budget, billing.Account{Team: team.Name})
}

func budgetScope(kind ratelimit.Kind, name string, l config.Limits, budget *billing.Budget, account billing.Account) ratelimit.Scope {
	return ratelimit.Scope{Kind: kind, Name: name, RPM: l.RPM, TPM: l.TPM, Concurrency: l.Concurrency, Budget: budget, Account: account}
}
