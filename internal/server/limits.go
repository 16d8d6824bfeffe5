package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/dispatch"
	"drover/internal/ratelimit"
	"drover/internal/server/respond"
)

// limitState is how a model, key or team stands. What it has no limit on is null.
type limitState struct {
	Name         string `json:"name"`
	RPM          *int   `json:"rpm"`
	TPM          *int   `json:"tpm"`
	Concurrency  *int   `json:"concurrency"`
	LastMinute   int    `json:"requests_last_minute"`
	RequestsLeft *int   `json:"requests_left"`
	TokensLeft   *int   `json:"tokens_left"`
	InFlight     int    `json:"in_flight"`
	Waiting      int    `json:"waiting"`

	Budget *budgetState `json:"budget,omitempty"`

	// These describe a deployment. Health has an entry for each of its provider's keys.
	Provider  string            `json:"provider,omitempty"`
	PausedFor billing.Millis    `json:"paused_for_ms,omitempty"`
	Health    []dispatch.Health `json:"health,omitempty"`
}

type budgetState struct {
	billing.Budget
	Spent    billing.Money `json:"spent_usd"`
	Reserved billing.Money `json:"reserved_usd"`
	Resets   time.Time     `json:"resets_at,omitzero"`
}

func (s *Server) limits(w http.ResponseWriter, r *http.Request) {
	cfg := s.Config()
	var keyScopes, teamScopes []ratelimit.Scope
	for _, entry := range s.Keys.List() {
		keyScopes = append(keyScopes, access.KeyScope(entry.Key))
	}
	for _, team := range cfg.Teams {
		teamScopes = append(teamScopes, access.TeamScope(team))
	}
	var (
		report struct {
			Models []limitState `json:"models"`
			Keys   []limitState `json:"keys"`
			Teams  []limitState `json:"teams"`
		}
		err error
	)
	if report.Models, err = s.modelStates(r.Context(), cfg); err == nil {
		if report.Keys, err = s.states(r.Context(), keyScopes); err == nil {
			report.Teams, err = s.states(r.Context(), teamScopes)
		}
	}
	if err != nil {
		respond.Error(w, err)
		return
	}
	respond.JSON(w, http.StatusOK, report)
}

// modelStates lists each deployment, after its model if that has several.
func (s *Server) modelStates(ctx context.Context, cfg *config.Config) ([]limitState, error) {
	all := []limitState{}
	for _, m := range cfg.Models {
		for _, d := range m.Deployments {
			scopes := dispatch.ModelScopes(nil, d)
			own := len(scopes) - 1
			for i := range d.Provider.APIKeys {
				scopes = append(scopes, dispatch.TargetScope(d, i))
			}
			states, err := s.states(ctx, scopes)
			if err != nil {
				return nil, err
			}
			state := &states[own]
			state.Provider, state.Health = d.Provider.Name, s.Pipeline.Dispatcher.Health(d)
			for _, target := range states[own+1:] {
				state.Waiting, state.PausedFor = state.Waiting+target.Waiting, max(state.PausedFor, target.PausedFor)
			}
			for _, state := range states[:own+1] {
				if !slices.ContainsFunc(all, func(listed limitState) bool { return listed.Name == state.Name }) {
					all = append(all, state)
				}
			}
		}
	}
	return all, nil
}

func (s *Server) states(ctx context.Context, scopes []ratelimit.Scope) ([]limitState, error) {
	states, err := s.Pipeline.Dispatcher.Limiter.State(ctx, scopes)
	if err != nil {
		s.Telemetry.Log.Warn("the limits cannot be read", "error", err)
		return nil, chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the limits cannot be read; the gateway's log has the cause")
	}
	report := make([]limitState, len(states))
	for i, state := range states {
		scope := state.Scope
		report[i] = limitState{
			Name: scope.Name, RPM: under(scope.RPM, scope.RPM), TPM: under(scope.TPM, scope.TPM), Concurrency: under(scope.Concurrency, scope.Concurrency),
			RequestsLeft: under(scope.RPM, state.Left.Requests.Remaining), TokensLeft: under(scope.TPM, state.Left.Tokens.Remaining),
			LastMinute: state.LastMinute, InFlight: state.InFlight, Waiting: state.Waiting, PausedFor: billing.Millis(state.PausedFor),
		}
		if scope.Budget != nil {
			report[i].Budget = &budgetState{*scope.Budget, state.Spent, state.Reserved, state.BudgetResets}
		}
	}
	return report, nil
}

// under returns a figure that has meaning only if the limit is set.
func under(limit, figure int) *int {
	if limit == 0 {
		return nil
	}
	return &figure
}
