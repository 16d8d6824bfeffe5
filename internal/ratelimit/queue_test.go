package ratelimit

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/billing"
)

func TestWaitersAreServedInArrivalOrder(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		model := on(Scope{Kind: Model, TPM: 60}).within(time.Minute)
		admit(t, l, model.tokens(60))
		large := arrive(t.Context(), l, model.tokens(30))
		time.Sleep(10 * time.Second)
		small := arrive(t.Context(), l, model.tokens(1))
		equal(t, "waiting", stateOf(t, l, model.Scopes[0]).Waiting, 2)
		equal(t, "newcomer's wait", refused(t, l, Tokens, model.tokens(2).within(0)).Wait, 23*time.Second)
		hold := admittedAfter(t, large, 30*time.Second)
		equal(t, "waited", hold.Waited, 30*time.Second)
		equal(t, "waited for", hold.WaitedFor, "model tokens")
		admittedAfter(t, small, 21*time.Second)
	})
}

func TestWaiterHeldByItsKeyLeavesTheModelToOthers(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		model := Scope{Concurrency: 1}
		slow, other := on(model, Scope{Kind: Key, Name: "slow", RPM: 1}).within(time.Hour), on(model).within(time.Hour)
		hold := admit(t, l, slow)
		held, second := arrive(t.Context(), l, slow), arrive(t.Context(), l, other)
		hold.Settle(0, 0)
		hold = admittedAfter(t, second, 0)
		third := arrive(t.Context(), l, other)

		// Once its key allows, it is ahead of those who came after it.
		time.Sleep(61*time.Second + time.Millisecond)
		hold.Settle(0, 0)
		admittedAfter(t, held, 61*time.Second+time.Millisecond).Settle(0, 0)
		admittedAfter(t, third, 61*time.Second+time.Millisecond)
	})
}

func TestWaitEndsWithWhicheverClaimComesFree(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		a, b := Scope{Name: "a"}, Scope{Name: "b"}
		l.Pause(a, 9*time.Second)
		l.Pause(b, 4*time.Second)
		impatient := arrive(t.Context(), l, on(a).within(time.Minute), on(b).within(time.Second))
		patient := arrive(t.Context(), l, on(a).within(time.Minute), on(b).within(time.Minute))
		equal(t, "index", admittedAfter(t, patient, 4*time.Second).Index, 1)
		equal(t, "index", admittedAfter(t, impatient, 9*time.Second).Index, 0)
	})
}

func TestRefusalGivesTheTrueWait(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		key := on(Scope{Kind: Key, Name: "shop", RPM: 1})
		admit(t, l, key)
		served := arrive(t.Context(), l, key.within(time.Minute))
		leaves, last := arrive(t.Context(), l, key.within(time.Minute+time.Second)), arrive(t.Context(), l, key.within(30*time.Second))
		r := refusedAfter(t, last, 0, Requests)
		equal(t, "message", r.Error(), `key "shop" is at its limit of 1 requests a minute; try again in 2m0s`)
		retry := time.After(r.Wait)
		refusedAfter(t, leaves, time.Minute, Requests)
		admittedAfter(t, served, time.Minute)
		<-retry
		admit(t, l, key)
	})
}

func TestPauseTurnsAwayAtOnceThoseItOutlasts(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		target := Scope{Kind: Target, Concurrency: 1}
		hold := admit(t, l, on(target))
		head, behind := arrive(t.Context(), l, on(target).within(time.Hour)), arrive(t.Context(), l, on(target).within(30*time.Second))
		l.Pause(target, time.Minute)
		equal(t, "wait", refusedAfter(t, behind, 0, Paused).Wait, time.Minute)
		refusedAfter(t, arrive(t.Context(), l, on(target).within(30*time.Second)), 0, Paused)
		hold.Settle(0, 0)
		admittedAfter(t, head, time.Minute)
	})
}

func TestCancelledWaiterLeavesAtOnceAndTheNextMovesUp(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		model := on(Scope{TPM: 60}).within(time.Minute)
		admit(t, l, model.tokens(50))
		ctx, cancel := context.WithCancel(t.Context())
		large, small := arrive(ctx, l, model.tokens(60)), arrive(t.Context(), l, model.tokens(10))
		cancel()
		if got := <-large; !errors.Is(got.err, context.Canceled) || got.after != 0 {
			t.Errorf("ended after %v with %v", got.after, got.err)
		}
		admittedAfter(t, small, 0)
	})
}

func TestSpentBudgetIsTheAnswerOnlyWhenNoClaimCanBeWaitedFor(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		key, busy := budgeted(cent, billing.Day), Scope{Concurrency: 1}
		dear := on(key).costing(billing.Dollar, billing.Dollar, 2*cent).within(time.Minute)
		admit(t, l, on(busy))
		refusedAfter(t, arrive(t.Context(), l, dear, on(busy, key).within(time.Hour)), time.Hour, Concurrency)
		equal(t, "wait", refusedAfter(t, arrive(t.Context(), l, dear), 0, BudgetSpent).Wait, 23*time.Hour)
	})
}

func TestHopelessClaimDoesNotQueueBehindOthers(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		model, target := Scope{Concurrency: 1}, Scope{Kind: Target}
		admit(t, l, on(model))
		arrive(t.Context(), l, on(model).within(time.Hour))
		l.Pause(target, time.Minute)
		refusedAfter(t, arrive(t.Context(), l, on(model, target).within(time.Second)), 0, Paused)
		broke := on(model, budgeted(0, billing.Total)).costing(cent, cent, cent).within(time.Minute)
		refusedAfter(t, arrive(t.Context(), l, broke), 0, BudgetSpent)
		equal(t, "waiting", stateOf(t, l, model).Waiting, 1)
	})
}

func TestFullQueueRefusesAtOnce(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		claim := on(Scope{Concurrency: 1}).within(time.Hour)
		admit(t, l, claim)
		for range maxQueue {
			go l.Admit(t.Context(), []Claim{claim}) //nolint:errcheck // They end with the test.
		}
		time.Sleep(time.Millisecond)
		refusedAfter(t, arrive(t.Context(), l, claim), 0, QueueFull)
	})
}

// A lost wake-up would be rescued by the recheck, and so would show as fake time passing.
func TestCrowdIsServedWithinItsCapsAndWithoutLostWakeUps(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		models := []Scope{{Name: "a", Concurrency: 2}, {Name: "b", Concurrency: 2}}
		keys := []Scope{{Kind: Key, Name: "a", Concurrency: 1}, {Kind: Key, Name: "b", Concurrency: 3}}
		var running [2]atomic.Int64
		var callers sync.WaitGroup
		start := time.Now()
		for range 30 {
			callers.Go(func() {
				for range 100 {
					key := keys[rand.IntN(2)]
					hold, err := l.Admit(t.Context(), []Claim{on(models[0], key).within(time.Hour), on(models[1], key).within(time.Hour)})
					if err != nil {
						t.Error(err)
						return
					}
					if running[hold.Index].Add(1) > 2 {
						t.Error("a model ran more than 2 calls")
					}
					runtime.Gosched()
					running[hold.Index].Add(-1)
					hold.Settle(0, 0)
				}
			})
		}
		callers.Wait()
		equal(t, "time spent", time.Since(start), 0)
		equal(t, "queues left", len(l.queues.byScope), 0)
	})
}

func TestACallerWaitsOnceInWhicheverQueues(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		first, second := Scope{Kind: Model, Name: "a", Concurrency: 1}, Scope{Kind: Model, Name: "b", Concurrency: 1}
		key := Scope{Kind: Key, Name: "shop"}
		admit(t, l, on(first))
		admit(t, l, on(second))
		call := arrive(t.Context(), l, on(first, key).within(time.Second), on(second, key).within(time.Minute))
		equal(t, "waiting in two queues", stateOf(t, l, key).Waiting, 1)
		time.Sleep(2 * time.Second)
		equal(t, "waiting in one", stateOf(t, l, key).Waiting, 1)
		unserved, _ := errors.AsType[*WaitError]((<-call).err)
		equal(t, "the last wait", unserved.Queued, Queued{1, "model concurrency"})
		equal(t, "waiting at the end", stateOf(t, l, key).Waiting, 0)
	})
}
