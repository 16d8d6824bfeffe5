package ratelimit

import (
	"context"
	"time"

	"drover/internal/billing"
)

// Allowance is how one bucket stands. A Limit of zero means that there is none.
type Allowance struct {
	Limit, Remaining int
	// Reset is the time until the bucket is full.
	Reset time.Duration
}

func allowance(limit int, held float64) Allowance {
	if limit <= 0 {
		return Allowance{}
	}
	return Allowance{limit, int(max(0, held+slack)), refillTime(float64(limit)-held, limit)}
}

func (a *Allowance) tighten(other Allowance) {
	if other.Limit > 0 && (a.Limit == 0 || other.Remaining < a.Remaining) {
		*a = other
	}
}

// Remaining holds the tightest of a claim's buckets, for the x-ratelimit-* headers.
type Remaining struct {
	Requests, Tokens Allowance
}

// remaining returns what is left of levels once requests and tokens are taken.
func remaining(scopes []Scope, levels []level, requests, tokens int) (left Remaining) {
	for i := range scopes {
		s, at := &scopes[i], &levels[i]
		left.Requests.tighten(allowance(s.RPM, at.requests-float64(requests*s.requests())))
		left.Tokens.tighten(allowance(s.TPM, at.tokens-float64(s.share(tokens))))
	}
	return left
}

// State is how one scope stands. Calls are counted even where there is no limit.
type State struct {
	Scope Scope
	// LastMinute counts the calls admitted in the last 60 seconds.
	LastMinute        int
	Left              Remaining
	InFlight, Waiting int
	PausedFor         time.Duration
	// The rest is zero without a budget. BudgetResets is also zero for a total.
	Spent, Reserved billing.Money
	BudgetResets    time.Time
}

// State reports on each scope, in order.
func (l *Limiter) State(ctx context.Context, scopes []Scope) ([]State, error) {
	levels, err := l.read(ctx, scopes)
	if err != nil {
		return nil, err
	}
	states := make([]State, len(scopes))
	for i, s := range scopes {
		at := levels[i]
		states[i] = State{
			Scope:      s,
			LastMinute: at.lastMinute,
			Left:       remaining(scopes[i:i+1], levels[i:i+1], 0, 0),
			InFlight:   at.inFlight,
			Waiting:    l.queues.waiting(s.id()),
			PausedFor:  at.pausedFor,
		}
		if s.Budget != nil {
			states[i].Spent, states[i].Reserved = at.spent, at.reserved
			_, states[i].BudgetResets = s.Budget.Period.Span(time.Now())
		}
	}
	return states, nil
}
