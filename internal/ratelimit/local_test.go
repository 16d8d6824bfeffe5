package ratelimit

import (
	"context"
	"strconv"
	"testing"
	"time"

	"drover/internal/billing"
)

func TestTrafficUnderTheLimitIsNeverDelayed(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		key := Scope{Kind: Key, TPM: 1000}
		for range 300 {
			time.Sleep(time.Second)
			admit(t, l, on(key).tokens(10)).Settle(10, 0)
		}
		equal(t, "last minute", stateOf(t, l, key).LastMinute, 60)
		time.Sleep(45 * time.Second)
		equal(t, "last minute, later", stateOf(t, l, key).LastMinute, 15)
	})
}

func TestLateRefundDoesNotOverfillTheBucket(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		hold := admit(t, l, on(Scope{TPM: 100}).tokens(100))
		time.Sleep(time.Minute)
		hold.Settle(0, 0)
		admit(t, l, on(Scope{TPM: 100}).tokens(100))
		refused(t, l, Tokens, on(Scope{TPM: 100}).tokens(1))
	})
}

func TestCallSettlesIntoThePeriodOfItsReservation(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		key := budgeted(10*cent, billing.Day)
		claim := on(key).costing(cent, cent, cent)
		admit(t, l, claim).Settle(0, 5*cent)
		overnight := admit(t, l, claim)
		time.Sleep(24 * time.Hour)
		admit(t, l, claim).Settle(0, 2*cent)
		overnight.Settle(0, cent)
		got := stateOf(t, l, key)
		equal(t, "spent and reserved", [2]billing.Money{got.Spent, got.Reserved}, [2]billing.Money{2 * cent, 0})
		equal(t, "reset", time.Until(got.BudgetResets), 24*time.Hour)
	})
}

func TestCallersShareOneReadOfTheLedgerThatOutlivesTheFirst(t *testing.T) {
	timed(t, func(t *testing.T, l *Limiter) {
		l.spent = func(ctx context.Context, _ billing.Account, _ time.Time) (billing.Money, error) {
			time.Sleep(time.Second)
			return 3 * cent, ctx.Err()
		}
		key := budgeted(10*cent, billing.Day)
		ctx, hangUp := context.WithCancel(t.Context())
		first := arrive(ctx, l, on(key))
		time.Sleep(time.Second / 2)
		second := arrive(t.Context(), l, on(key))
		hangUp()
		equal(t, "the first one's wait", (<-first).after, time.Second/2)
		admittedAfter(t, second, time.Second/2)
		equal(t, "spent", stateOf(t, l, key).Spent, 3*cent)
	})
}

func TestIdleScopesAreEvictedUnlessTheyHoldSomething(t *testing.T) {
	for _, tt := range []struct {
		users int
		idle  time.Duration
	}{{10, idleLife}, {maxScopes, crowdedIdleLife}} {
		timed(t, func(t *testing.T, l *Limiter) {
			for i := range tt.users {
				admit(t, l, on(Scope{Kind: User, Name: strconv.Itoa(i)})).Settle(0, 0)
			}
			running := admit(t, l, on(Scope{Name: "running"}))
			admit(t, l, on(Scope{Name: "in debt", TPM: 1})).Settle(1000, 0)
			admit(t, l, on(Scope{Kind: Key})).Settle(0, 0)
			l.Pause(Scope{Name: "paused"}, time.Hour)
			time.Sleep(tt.idle)
			admit(t, l, on(Scope{Name: "new"}))
			equal(t, "scopes kept", len(l.store.(*localStore).scopes), 5)
			running.Settle(0, 0)
		})
	}
}

func BenchmarkAdmitAndSettle(b *testing.B) {
	l, key := New(emptyLedger), budgeted(1e6*billing.Dollar, billing.Month)
	key.RPM = 1e9
	target := Scope{Kind: Target, Name: "openai/gpt", RPM: 1e9, TPM: 1e9, Concurrency: 10}
	claims := []Claim{on(Scope{Name: "gpt"}, target, key).tokens(10).costing(100, 100, 1)}
	b.ReportAllocs()
	for b.Loop() {
		hold, err := l.Admit(b.Context(), claims)
		if err != nil {
			b.Fatal(err)
		}
		hold.Settle(5, 50)
	}
}
