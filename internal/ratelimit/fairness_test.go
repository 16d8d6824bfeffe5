package ratelimit

import (
	"context"
	"strings"
	"testing"
	"time"
)

func keyScope(name string) Scope { return Scope{Kind: Key, Name: name} }

func TestKeysTakeTurnsAndEachKeepsItsOrder(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		model := Scope{Kind: Model, Name: "m", Concurrency: 1}
		hold := admit(t, l, on(model))
		calls := map[string]<-chan ending{}
		for _, name := range strings.Fields("a1 a2 a3 a4 b1 b2 c1") {
			calls[name] = arrive(t.Context(), l, on(model, keyScope(name[:1])).within(time.Minute))
		}
		for _, name := range strings.Fields("a1 b1 c1 a2 b2 a3 a4") {
			hold.Settle(0, 0)
			hold = admittedAfter(t, calls[name], 0)
		}
	})
}

func TestAFullQueueStillTakesAnotherKey(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		model := Scope{Kind: Model, Name: "m", Concurrency: 1}
		hold, flood := admit(t, l, on(model)), on(model, keyScope("flood")).within(time.Minute)
		first := arrive(t.Context(), l, flood)
		for range maxQueue - 1 {
			arrive(t.Context(), l, flood)
		}
		refused(t, l, QueueFull, flood)
		other := arrive(t.Context(), l, on(model, keyScope("other")).within(time.Minute))
		hold.Settle(0, 0)
		admittedAfter(t, first, 0).Settle(0, 0)
		admittedAfter(t, other, 0)
	})
}

func TestACallThatCannotFitInTimeIsRefusedAtOnce(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		model := Scope{Kind: Model, Name: "m", TPM: 6000}
		admit(t, l, on(model).tokens(3000)).Settle(3000, 0)
		running := admit(t, l, on(model).tokens(2000))

		// In ten seconds the bucket can hold 1,000 + 1,000, and 2,000 more if the running call uses none.
		refusedAfter(t, arrive(t.Context(), l, on(model).tokens(4100).within(10*time.Second)), 0, Tokens)
		admit(t, l, on(model).tokens(10)).Settle(0, 0)
		possible := arrive(t.Context(), l, on(model).tokens(4000).within(11*time.Second))
		running.Settle(0, 0)
		admittedAfter(t, possible, 10*time.Second)
	})
}

func TestAKeyWhoseCallGivesUpAtTheHeadHasHadItsTurn(t *testing.T) {
	for _, patience := range []time.Duration{time.Second, time.Minute} { // It hangs up, or sits out its max_wait.
		timed(t, func(t *testing.T, l *Limiter) {
			model := Scope{Kind: Model, Name: "m", TPM: 6000}
			admit(t, l, on(model).tokens(5000))
			// These would fit if the running call ended, which it does not.
			large := on(model, keyScope("large")).tokens(6000)
			ctx, hangUp := context.WithTimeout(t.Context(), patience)
			defer hangUp()
			arrive(ctx, l, large.within(2*time.Second))
			arrive(t.Context(), l, large.within(20*time.Second))
			small := arrive(t.Context(), l, on(model, keyScope("small")).tokens(10).within(10*time.Second))
			admittedAfter(t, small, min(patience, 2*time.Second))
		})
	}
}
