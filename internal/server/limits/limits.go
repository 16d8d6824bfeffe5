// Package limits shows how a scope stands against its limits, in /v1/usage and /admin/limits.
package limits

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/dispatch"
	"drover/internal/ratelimit"
)

// State is how a model, key or team stands. What it has no limit on is null.
type State struct {
	Name         string `json:"name"`
	RPM          *int   `json:"rpm"`
	TPM          *int   `json:"tpm"`
	Concurrency  *int   `json:"concurrency"`
	LastMinute   int    `json:"requests_last_minute"`
	RequestsLeft *int   `json:"requests_left"`
	TokensLeft   *int   `json:"tokens_left"`
	InFlight     int    `json:"in_flight"`
	Waiting      int    `json:"waiting"`

	Budget *Budget `json:"budget,omitempty"`

	// These describe a deployment. Health has an entry for each of its provider's keys.
	Provider  string            `json:"provider,omitempty"`
	PausedFor billing.Millis    `json:"paused_for_ms,omitempty"`
	Health    []dispatch.Health `json:"health,omitempty"`
}

// Budget is a budget, and what is used of it.
type Budget struct {
	billing.Budget
	Spent    billing.Money `json:"spent_usd"`
	Reserved billing.Money `json:"reserved_usd"`
	Resets   time.Time     `json:"resets_at,omitzero"`
}

// Read returns the state of each scope. Its error is fit for a reply.
func Read(ctx context.Context, limiter *ratelimit.Limiter, log *slog.Logger, scopes []ratelimit.Scope) ([]State, error) {
	states, err := limiter.State(ctx, scopes)
	if err != nil {
		log.Warn("the limits cannot be read", "error", err)
		return nil, chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the limits cannot be read; the gateway's log has the cause")
	}
	report := make([]State, len(states))
	for i, state := range states {
		scope := state.Scope
		report[i] = State{
			Name: scope.Name, RPM: ifLimited(scope.RPM, scope.RPM), TPM: ifLimited(scope.TPM, scope.TPM), Concurrency: ifLimited(scope.Concurrency, scope.Concurrency),
			RequestsLeft: ifLimited(scope.RPM, state.Left.Requests.Remaining), TokensLeft: ifLimited(scope.TPM, state.Left.Tokens.Remaining),
			LastMinute: state.LastMinute, InFlight: state.InFlight, Waiting: state.Waiting, PausedFor: billing.Millis(state.PausedFor),
		}
		if scope.Budget != nil {
			report[i].Budget = &Budget{*scope.Budget, state.Spent, state.Reserved, state.BudgetResets}
		}
	}
	return report, nil
}

// ifLimited returns a figure that has meaning only if the limit is set.
func ifLimited(limit, figure int) *int {
	if limit == 0 {
		return nil
	}
	return &figure
}
