package ratelimit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"drover/internal/billing"
	"drover/test/testservers"
)

// stores lists every store. The tests in this file hold on any clock, so they run on all of them.
var stores = map[string]func(*testing.T) store{
	"local":  func(*testing.T) store { return newLocalStore() },
	"redis":  func(t *testing.T) store { return replica(t, testservers.Redis(t).PatientURL, longLease) },
	"spread": func(t *testing.T) store { return spreadReplica(t) },
}

func onEachStore(t *testing.T, test func(*testing.T, *Limiter)) {
	for name, open := range stores {
		t.Run(name, func(t *testing.T) { test(t, newLimiter(open(t), emptyLedger)) })
	}
}

func TestClaimTakesAllScopesOrNone(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		model, key := Scope{Kind: Model, Name: "x", RPM: 3, TPM: 5}, Scope{Kind: Key, Name: "x", RPM: 1}
		left := admit(t, l, on(model, key).tokens(2)).Left
		equal(t, "requests", left.Requests, Allowance{Limit: 1, Reset: time.Minute})
		equal(t, "tokens", left.Tokens, Allowance{Limit: 5, Remaining: 3, Reset: 24 * time.Second})
		equal(t, "scope", refused(t, l, Requests, on(model, key).tokens(2)).Scope, key)
		got := stateOf(t, l, model)
		equal(t, "requests, tokens, calls, in flight",
			[4]int{got.Left.Requests.Remaining, got.Left.Tokens.Remaining, got.LastMinute, got.InFlight}, [4]int{2, 3, 1, 1})
	})
}

func TestFirstClaimThatFitsIsTaken(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		first, second := on(Scope{Name: "a", Concurrency: 1}).within(time.Hour), on(Scope{Name: "b"})
		equal(t, "index", admit(t, l, first, second).Index, 0)
		hold := admit(t, l, first, second)
		equal(t, "index", hold.Index, 1)
		equal(t, "waited", hold.Waited, 0)
		equal(t, "waiting", stateOf(t, l, first.Scopes[0]).Waiting, 0)
	})
}

func TestHangUpFreesTheSlotOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		key := Scope{Kind: Key, Name: "shop", Concurrency: 1}
		ctx, hangUp := context.WithCancel(t.Context())
		hold, err := l.Admit(ctx, []Claim{on(key)})
		if hangUp(); err != nil {
			t.Fatal(err)
		}
		equal(t, "wait", refused(t, l, Concurrency, on(key)).Wait, time.Second)
		hold.Settle(0, 0)
		hold.Settle(0, 0)
		admit(t, l, on(key)).Settle(0, 0)
		equal(t, "in flight", stateOf(t, l, key).InFlight, 0)
	})
}

func TestSettleRefundsOrLeavesADebt(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		model := Scope{TPM: 4}
		admit(t, l, on(model).tokens(1_000_000)).Settle(1, 0)
		equal(t, "tokens", stateOf(t, l, model).Left.Tokens.Remaining, 3)
		admit(t, l, on(model).tokens(1)).Settle(42, 0)
		equal(t, "wait", refused(t, l, Tokens, on(model).tokens(1)).Wait.Round(time.Minute), 10*time.Minute)
	})
}

func TestStateFollowsChangedLimits(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		admit(t, l, on(Scope{RPM: 2}))
		admit(t, l, on(Scope{RPM: 2}))
		equal(t, "after a rise", stateOf(t, l, Scope{RPM: 5}).Left.Requests.Remaining, 3)
		equal(t, "wait after a fall", refused(t, l, Requests, on(Scope{RPM: 1})).Wait.Round(time.Minute), time.Minute)
		admit(t, l, on(Scope{}))
		refused(t, l, Concurrency, on(Scope{Concurrency: 3}))
	})
}

func TestPauseIsNeverShortened(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		l.Pause(Scope{}, time.Hour)
		l.Pause(Scope{}, time.Second)
		equal(t, "wait", refused(t, l, Paused, on(Scope{}).within(time.Minute)).Wait.Round(time.Hour), time.Hour)
	})
}

func TestGrantShrinksToTheBudget(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		key, team := budgeted(100*cent, billing.Total), budgeted(billing.Dollar*50, billing.Total)
		team.Kind = Team
		claim := on(team, key).costing(60*cent, 30*cent, 2*cent)
		full, reduced := admit(t, l, claim), admit(t, l, claim)
		equal(t, "grants", [2]billing.Money{full.Granted, reduced.Granted}, [2]billing.Money{60 * cent, 30 * cent})
		refused(t, l, Reservations, claim)
		full.Settle(0, 60*cent)
		refused(t, l, Reservations, claim)
		reduced.Settle(0, 20*cent)
		rest := admit(t, l, claim)
		equal(t, "the rest", rest.Granted, 20*cent)
		rest.Settle(0, 19*cent)
		refused(t, l, BudgetSpent, claim.within(time.Hour))
		equal(t, "cheaper claim", admit(t, l, claim, on(key).costing(cent, cent, cent)).Index, 1)
	})
}

func TestStampedeOverTwoLimitersStaysInBudget(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		const price = 4 * cent / 10
		replicas, key := [2]*Limiter{l, newLimiter(l.store, emptyLedger)}, budgeted(cent, billing.Total)
		var calls sync.WaitGroup
		var served atomic.Int64
		for i := range 20 {
			calls.Go(func() {
				hold, err := replicas[i%2].Admit(t.Context(), []Claim{on(key).costing(price, price, price).within(time.Minute)})
				if r := new(Refusal); err == nil {
					served.Add(1)
					hold.Settle(0, price)
				} else if !errors.As(err, &r) || r.Cause != BudgetSpent {
					t.Errorf("error = %v, want a spent budget", err)
				}
			})
		}
		calls.Wait()
		equal(t, "served", served.Load(), 2)
		equal(t, "spent", stateOf(t, l, key).Spent, 2*price)
	})
}

func TestBudgetAddedOrChangedLaterIsSeededFromTheLedger(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		reads := 0
		l.spent = func(_ context.Context, account billing.Account, since time.Time) (billing.Money, error) {
			equal(t, "account", account.Key, "shop")
			if reads++; since.IsZero() {
				return 70 * cent, nil
			}
			return 10 * cent, nil
		}
		unlimited := on(Scope{Kind: Key, Name: "shop"}).costing(5*cent, 5*cent, cent)
		admit(t, l, unlimited).Settle(0, 4*cent) // The ledger has this one.
		running := admit(t, l, unlimited)
		total := budgeted(billing.Dollar, billing.Total)
		equal(t, "reserved", stateOf(t, l, total).Reserved, 5*cent)
		running.Settle(0, 3*cent)
		admit(t, l, unlimited).Settle(0, 2*cent)
		equal(t, "spent in total", stateOf(t, l, total).Spent, 75*cent)
		equal(t, "spent this month", stateOf(t, l, budgeted(billing.Dollar, billing.Month)).Spent, 10*cent)
		equal(t, "reads of the ledger", reads, 2)
	})
}

func TestRunningCallIsChargedThoughItsBudgetsPeriodChanges(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		running, monthly := admit(t, l, on(budgeted(10*cent, billing.Total)).costing(5*cent, 5*cent, cent)), budgeted(10*cent, billing.Month)
		wantState(t, l, monthly, 0, 5*cent, 1)
		running.Settle(0, 3*cent)
		wantState(t, l, monthly, 3*cent, 0, 0)
	})
}

func TestUnreadableLedgerAdmitsNobodyUntilItRecovers(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		down, claim := errors.New("down"), on(budgeted(cent, billing.Total))
		l.spent = func(context.Context, billing.Account, time.Time) (billing.Money, error) { return 0, down }
		if _, err := l.Admit(t.Context(), []Claim{claim}); !errors.Is(err, down) {
			t.Fatalf("error = %v, want the ledger's", err)
		}
		l.spent = emptyLedger
		admit(t, l, claim)
	})
}

func TestSlotsAndMoneyAreConservedInAnyOrder(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		name := ""
		rapid.Check(t, func(rt *rapid.T) {
			name += "x"
			key, model := budgeted(1000, billing.Total), Scope{Name: name, Concurrency: 4}
			key.Name = name
			var open []*Hold
			var spent, reserved billing.Money
			rt.Repeat(map[string]func(*rapid.T){
				"admit": func(rt *rapid.T) {
					full := billing.Money(rapid.IntRange(4, 600).Draw(rt, "full"))
					hold, err := l.Admit(t.Context(), []Claim{on(model, key).costing(full, full/2, full/4)})
					var r *Refusal
					if err == nil {
						open, reserved = append(open, hold), reserved+hold.Granted
					} else if !errors.As(err, &r) || (r.Cause == BudgetSpent) != (1000-spent < full/4) || len(open) == 0 && r.Cause != BudgetSpent {
						rt.Fatalf("with %d open and %d spent: %v", len(open), spent, err)
					}
				},
				"settle": func(rt *rapid.T) {
					if len(open) == 0 {
						rt.Skip()
					}
					i := rapid.IntRange(0, len(open)-1).Draw(rt, "hold")
					cost := billing.Money(rapid.Int64Range(0, int64(open[i].Granted)).Draw(rt, "cost"))
					open[i].Settle(0, cost)
					spent, reserved = spent+cost, reserved-open[i].Granted
					open = slices.Delete(open, i, i+1)
				},
				"": func(rt *rapid.T) {
					got := stateOf(t, l, key)
					if got.Spent != spent || got.Reserved != reserved || spent+reserved > 1000 ||
						stateOf(t, l, model).InFlight != len(open) || len(open) > 4 {
						rt.Fatalf("state = %+v, want %d spent, %d reserved and %d in flight", got, spent, reserved, len(open))
					}
				},
			})
		})
	})
}
