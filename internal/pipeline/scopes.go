package pipeline

import (
	"strconv"

	"drover/internal/billing"
	"drover/internal/config"
	"drover/internal/ratelimit"
)

func scope(kind ratelimit.Kind, name string, l config.Limits) ratelimit.Scope {
	return ratelimit.Scope{Kind: kind, Name: name, RPM: l.RPM, TPM: l.TPM, Concurrency: l.Concurrency}
}

// ModelScopes appends a deployment's limits, and those that it shares with its model's others.
func ModelScopes(scopes []ratelimit.Scope, d *config.Deployment) []ratelimit.Scope {
	if d.ID != d.Model.Name {
		scopes = append(scopes, scope(ratelimit.Model, d.Model.Name, d.Model.Limits))
	}
	return append(scopes, scope(ratelimit.Model, d.ID, d.Limits))
}

// CallerScopes returns the limits and budgets of a key, then of its team and its end user if they have any.
func CallerScopes(cfg *config.Config, key *config.Key, user string) []ratelimit.Scope {
	own := scope(ratelimit.Key, key.Name, key.Limits)
	own.Budget, own.Account = key.Budget, billing.Account{Key: key.Name}
	scopes := []ratelimit.Scope{own}
	if team := cfg.Team(key.Team); team != nil {
		scopes = append(scopes, TeamScope(team))
	}
	if key.UserBudget != nil && user != "" {
		// Quoting keeps one key's user from spelling another's.
		name := user + " of key " + strconv.Quote(key.Name)
		scopes = append(scopes, ratelimit.Scope{Kind: ratelimit.User, Name: name, Budget: key.UserBudget, Account: billing.Account{Key: key.Name, User: user}})
	}
	return scopes
}

// TeamScope returns a team's limits and budget.
func TeamScope(team *config.Team) ratelimit.Scope {
	s := scope(ratelimit.Team, team.Name, team.Limits)
	s.Budget, s.Account = team.Budget, billing.Account{Team: team.Name}
	return s
}
