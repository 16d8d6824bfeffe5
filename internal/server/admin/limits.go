package admin

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"drover/internal/access"
	"drover/internal/config"
	"drover/internal/dispatch"
	"drover/internal/ratelimit"
	"drover/internal/server/limits"
	"drover/internal/server/respond"
)

// maxUnlisted bounds the rows of models that the configuration does not list, since clients can invent them.
const maxUnlisted = 100

type limitsReport struct {
	// Gateway and Providers hold only those that have a budget.
	Gateway   *limits.State  `json:"gateway,omitempty"`
	Providers []limits.State `json:"providers"`

	Models []limits.State `json:"models"`
	Keys   []limits.State `json:"keys"`
	Teams  []limits.State `json:"teams"`
}

func (a API) listLimits(w http.ResponseWriter, r *http.Request) {
	snapshot := a.Access.Snapshot()
	report, err := a.readLimits(r.Context(), snapshot)
	if err != nil {
		respond.Error(w, err)
		return
	}
	respond.JSON(w, http.StatusOK, report.seenBy(access.AdminOf(r.Context()), snapshot))
}

func (a API) readLimits(ctx context.Context, snapshot *access.Snapshot) (report limitsReport, err error) {
	var keyScopes, teamScopes []ratelimit.Scope
	for _, entry := range snapshot.SortedKeys() {
		keyScopes = append(keyScopes, access.KeyScope(entry.Key))
	}
	for _, team := range snapshot.Teams() {
		teamScopes = append(teamScopes, access.TeamScope(team))
	}
	if report.Gateway, report.Providers, err = a.outerStates(ctx, snapshot.Config); err != nil {
		return report, err
	}
	if report.Models, err = a.modelStates(ctx, snapshot.Config); err != nil {
		return report, err
	}
	if report.Keys, err = a.states(ctx, keyScopes); err != nil {
		return report, err
	}
	report.Teams, err = a.states(ctx, teamScopes)
	return report, err
}

func (a API) states(ctx context.Context, scopes []ratelimit.Scope) ([]limits.State, error) {
	return limits.Read(ctx, a.Dispatcher.Limiter, a.Log, scopes)
}

// outerScopes returns the gateway's budget and then the providers', of those that have one.
func outerScopes(cfg *config.Config) (scopes []ratelimit.Scope) {
	if cfg.Budget != nil {
		scopes = append(scopes, dispatch.GatewayScope(cfg.Budget))
	}
	for _, p := range cfg.Providers {
		if budget := cfg.BudgetOf(p); budget != nil {
			scopes = append(scopes, dispatch.ProviderScope(p, budget))
		}
	}
	return scopes
}

func (a API) outerStates(ctx context.Context, cfg *config.Config) (gateway *limits.State, providers []limits.State, err error) {
	states, err := a.states(ctx, outerScopes(cfg))
	if err != nil || cfg.Budget == nil {
		return nil, states, err
	}
	return &states[0], states[1:], nil
}

func listedDeployments(cfg *config.Config) (all []*config.Deployment) {
	for _, m := range cfg.Models {
		all = append(all, m.Deployments...)
	}
	return all
}

// unlistedDeployments returns those that were called last, by name.
func (a API) unlistedDeployments(cfg *config.Config) (called []*config.Deployment) {
	for _, id := range a.Dispatcher.Called() {
		if d := cfg.Unlisted(id); d != nil {
			called = append(called, d)
		}
		if len(called) == maxUnlisted {
			break
		}
	}
	slices.SortFunc(called, func(a, b *config.Deployment) int { return strings.Compare(a.ID, b.ID) })
	return called
}

// modelStates lists each deployment, after its model if that has several.
func (a API) modelStates(ctx context.Context, cfg *config.Config) ([]limits.State, error) {
	all := []limits.State{}
	for _, d := range slices.Concat(listedDeployments(cfg), a.unlistedDeployments(cfg)) {
		scopes := dispatch.ModelScopes(nil, d)
		own := len(scopes) - 1
		for i := range d.Provider.APIKeys {
			scopes = append(scopes, dispatch.TargetScope(d, i))
		}
		states, err := a.states(ctx, scopes)
		if err != nil {
			return nil, err
		}
		state := &states[own]
		state.Provider, state.Health = d.Provider.Name, a.Dispatcher.Health(d)
		for _, target := range states[own+1:] {
			state.Waiting, state.PausedFor = state.Waiting+target.Waiting, max(state.PausedFor, target.PausedFor)
		}
		for _, state := range states[:own+1] {
			if !slices.ContainsFunc(all, func(listed limits.State) bool { return listed.Name == state.Name }) {
				all = append(all, state)
			}
		}
	}
	return all, nil
}
