package ratelimit

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/billing"
)

const cent = billing.Dollar / 100

func emptyLedger(context.Context, billing.Account, time.Time) (billing.Money, error) { return 0, nil }

func budgeted(usd billing.Money, period billing.Period) Scope {
	return Scope{Kind: Key, Name: "shop", Budget: &billing.Budget{USD: usd, Period: period}, Account: billing.Account{Key: "shop"}}
}

func on(scopes ...Scope) Claim { return Claim{Scopes: scopes} }

func (c Claim) tokens(n int) Claim { c.Tokens = n; return c }

func (c Claim) within(d time.Duration) Claim { c.MaxWait = d; return c }

func (c Claim) costing(full, reduced, least billing.Money) Claim {
	c.Full, c.Reduced, c.Least = full, reduced, least
	return c
}

func admit(t testing.TB, l *Limiter, claims ...Claim) *Hold {
	t.Helper()
	hold, err := l.Admit(t.Context(), claims)
	if err != nil {
		t.Fatalf("not admitted: %v", err)
	}
	return hold
}

func refused(t *testing.T, l *Limiter, cause Cause, claims ...Claim) Refusal {
	t.Helper()
	_, err := l.Admit(t.Context(), claims)
	var r *Refusal
	if !errors.As(err, &r) || r.Cause != cause {
		t.Fatalf("error = %v, want a refusal for %s", err, cause)
	}
	return *r
}

func stateOf(t testing.TB, l *Limiter, s Scope) State {
	t.Helper()
	states, err := l.State(t.Context(), []Scope{s})
	if err != nil {
		t.Fatal(err)
	}
	return states[0]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// timed runs a test of timing on a fake clock, which starts at midnight on a Saturday.
func timed(t *testing.T, test func(*testing.T, *Limiter)) {
	synctest.Test(t, func(t *testing.T) { test(t, New(emptyLedger)) })
}

type ending struct {
	hold  *Hold
	err   error
	after time.Duration
}

// arrive starts an Admit, and returns once it has ended or is waiting.
func arrive(ctx context.Context, l *Limiter, claims ...Claim) <-chan ending {
	done, start := make(chan ending, 1), time.Now()
	go func() {
		hold, err := l.Admit(ctx, claims)
		done <- ending{hold, err, time.Since(start)}
	}()
	synctest.Wait()
	return done
}

func admittedAfter(t *testing.T, call <-chan ending, want time.Duration) *Hold {
	t.Helper()
	got := <-call
	if got.err != nil || got.after != want {
		t.Fatalf("ended after %v with error %v, want admission after %v", got.after, got.err, want)
	}
	return got.hold
}

func refusedAfter(t *testing.T, call <-chan ending, want time.Duration, cause Cause) Refusal {
	t.Helper()
	got := <-call
	var r *Refusal
	if !errors.As(got.err, &r) || r.Cause != cause || got.after != want {
		t.Fatalf("ended after %v with error %v, want a refusal for %s after %v", got.after, got.err, cause, want)
	}
	return *r
}
