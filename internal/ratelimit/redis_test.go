package ratelimit

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/billing"
	"drover/internal/redisconn"
	"drover/test/harness"
	"drover/test/testservers"
)

var longLease = RedisOptions{Lease: time.Hour}

func replica(t testing.TB, url string, options RedisOptions) *Redis {
	t.Helper()
	conn, err := redisconn.Open(url, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	r := NewRedis(conn, options)
	t.Cleanup(func() {
		defer conn.Close()
		r.Close()
	})
	return r
}

func run(t *testing.T, r *Redis, steps []step) {
	t.Helper()
	if err := r.run(steps); err != nil {
		t.Fatal(err)
	}
}

// oneAccount is a ledger of one account.
type oneAccount struct{ total atomic.Int64 }

func (b *oneAccount) spent(context.Context, billing.Account, time.Time) (billing.Money, error) {
	return billing.Money(b.total.Load()), nil
}

func (b *oneAccount) settle(hold *Hold, cost billing.Money) {
	hold.Settle(0, cost)
	b.total.Add(int64(cost))
}

func wantState(t *testing.T, l *Limiter, s Scope, spent, reserved billing.Money, inFlight int) {
	t.Helper()
	if got := stateOf(t, l, s); got.Spent != spent || got.Reserved != reserved || got.InFlight != inFlight {
		t.Errorf("%v spent, %v reserved, %d in flight; want %v, %v, %d", got.Spent, got.Reserved, got.InFlight, spent, reserved, inFlight)
	}
}

func TestHugeBudgetIsExactToTheLastNanoDollar(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		const usd = 8e9*billing.Dollar + 1
		var ledger oneAccount
		ledger.total.Store(int64(usd - 10))
		l.spent = ledger.spent
		key := budgeted(usd, billing.Total)
		admit(t, l, on(key).costing(3, 3, 1)).Settle(0, 3)
		equal(t, "granted", admit(t, l, on(key).costing(100, 100, 1)).Granted, 7)
		wantState(t, l, key, usd-7, 7, 1)
	})
}

func TestCountedScopeGivesNoSecondRequest(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		admit(t, l, on(Scope{RPM: 1}))
		admit(t, l, on(Scope{RPM: 1, Counted: true}))
		equal(t, "last minute", stateOf(t, l, Scope{RPM: 1}).LastMinute, 1)
	})
}

func TestLeaseLastsWhileRenewedAndALateSettleChargesOnce(t *testing.T) {
	t.Parallel()
	url, key := testservers.Redis(t).PatientURL, budgeted(10*cent, billing.Total)
	live, dead := replica(t, url, RedisOptions{Lease: 1500 * time.Millisecond}), replica(t, url, RedisOptions{Lease: 2 * time.Second})
	l := live.Limiter(emptyLedger)
	admit(t, l, on(key).costing(cent, cent, cent))
	lapsed := admit(t, dead.Limiter(emptyLedger), on(key).costing(5*cent, 5*cent, cent))
	dead.Close()
	// The live one's is the shorter, so without renewals it would be the first to go.
	harness.Eventually(t, "only the live replica's lease is left", func() bool { return stateOf(t, l, key).Reserved == cent })
	wantState(t, l, key, 0, cent, 1)
	lapsed.lease.settle(0, 3*cent)
	lapsed.lease.settle(0, 3*cent)
	wantState(t, l, key, 3*cent, cent, 1)
}

func TestAdmissionThatComesTwiceOrAfterItsSettlingTakesNothing(t *testing.T) {
	r, key := replica(t, testservers.Redis(t).PatientURL, longLease), budgeted(10*cent, billing.Total)
	l := r.Limiter(emptyLedger)
	wantState(t, l, key, 0, 0, 0)
	c := r.newCall([]Scope{key}, 0, time.Now())
	admission := r.everywhere(step{verb: admitVerb, call: c, values: [4]int64{5, 5, 5}, levels: make([]level, 1)})
	run(t, r, slices.Concat(admission, admission))
	run(t, r, admission)
	wantState(t, l, key, 0, 5, 1)
	c.settle(0, 2)
	run(t, r, admission)
	wantState(t, l, key, 2, 0, 0)
}

func TestTallyMovesOnToANewPeriodAndNeverBack(t *testing.T) {
	r, key := replica(t, testservers.Redis(t).PatientURL, longLease), budgeted(10*cent, billing.Day)
	l := r.Limiter(emptyLedger)
	admit(t, l, on(key)).Settle(0, 4*cent)
	overnight := admit(t, l, on(key))
	run(t, r, r.everywhere(step{verb: readVerb, call: r.newCall([]Scope{key}, 0, time.Now().Add(48*time.Hour)), levels: make([]level, 1)}))
	overnight.Settle(0, cent)
	wantState(t, l, key, 0, 0, 0)
	r.newCall([]Scope{key}, 0, time.Now().Add(72*time.Hour)).settle(0, 2*cent)
	wantState(t, l, key, 2*cent, 0, 0)
}

func TestSpendAndRunningCallsOfAnOutageCountOnceAfterIt(t *testing.T) {
	type change = func(*testservers.RedisServer)
	for name, fault := range map[string][2]change{
		"frozen":          {(*testservers.RedisServer).Freeze, (*testservers.RedisServer).Thaw},
		"restarted empty": {(*testservers.RedisServer).Stop, (*testservers.RedisServer).Start},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var ledger oneAccount
			server, key := testservers.Redis(t), budgeted(billing.Dollar, billing.Total)
			r, claim := replica(t, server.URL, longLease), on(key).costing(5*cent, 5*cent, cent)
			l := r.Limiter(ledger.spent)
			for round := range billing.Money(2) {
				before := round * 10 * cent
				ledger.settle(admit(t, l, claim), cent)
				across, cutOff := admit(t, l, claim), admit(t, l, claim)
				fault[0](server)
				var first sync.WaitGroup // Either of these may be the one that times out.
				first.Go(func() { ledger.settle(cutOff, 2*cent) })
				if round == 0 {
					first.Wait()
				}
				running := admit(t, l, claim)
				first.Wait()
				ledger.settle(admit(t, l, claim), 3*cent)
				if round == 0 {
					wantState(t, l, key, 6*cent, 10*cent, 2)
				}

				fault[1](server)
				harness.Eventually(t, "Redis is back", r.Up)
				wantState(t, l, key, before+6*cent, 10*cent, 2)
				ledger.settle(across, cent)
				ledger.settle(running, 3*cent)
				wantState(t, l, key, before+10*cent, 0, 0)
			}
		})
	}
}

func TestRefusingStoreAdmitsNobodyDuringAnOutage(t *testing.T) {
	server := testservers.Redis(t)
	l := replica(t, server.URL, RedisOptions{Lease: time.Hour, Refuse: true}).Limiter(emptyLedger)
	server.Stop()
	if _, err := l.Admit(t.Context(), []Claim{on(Scope{})}); !errors.Is(err, ErrOutage) {
		t.Errorf("error = %v, want an outage", err)
	}
}

func TestOutageSpendStaysInFewPartsAndKeepsTheNewestPeriodsTotal(t *testing.T) {
	owed, key, day := outageSpend{}, budgeted(cent, billing.Day), time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)
	add := func(at time.Time) {
		owed.add(settlement{call: &call{scopes: []Scope{key}, made: at}, cost: 1, ended: at})
	}
	for i := -10; i < 1000; i++ {
		add(day.Add(time.Duration(i) * time.Second / 2))
	}
	add(day.Add(-time.Second))
	var total billing.Money
	for _, due := range owed[key.id()] {
		total += due.cost
	}
	equal(t, "total", total, 1000)
	equal(t, "parts", len(owed[key.id()]), maxSpendParts)
}

func TestEveryKeyIsVersionedShortAndExpires(t *testing.T) {
	r, ctx := replica(t, testservers.Redis(t).PatientURL, longLease), t.Context()
	l, claim := r.Limiter(emptyLedger), on(Scope{Kind: User, Name: strings.Repeat("x", 9999)}, budgeted(cent, billing.Day))
	admit(t, l, claim).Settle(1, 1)
	admit(t, l, claim)
	l.Pause(Scope{Kind: Target}, time.Second)
	equal(t, "versioned keys", len(r.conn.Client.Keys(ctx, "{drover}:limits:v1:*").Val()), 7)
	for _, key := range r.conn.Client.Keys(ctx, "*").Val() {
		if ttl := r.conn.Client.TTL(ctx, key).Val(); ttl <= 0 || len(key) > 200 {
			t.Errorf("%.200s has %d bytes and lives for %v", key, len(key), ttl)
		}
	}
	r.forgetSettled(time.Now())
	equal(t, "settled calls remembered", r.conn.Client.ZCard(ctx, r.settledKey(0)).Val(), 0)
}

func BenchmarkAdmitAndSettleInRedis(b *testing.B) {
	l, key := replica(b, testservers.Redis(b).URL, RedisOptions{Lease: 30 * time.Second}).Limiter(emptyLedger), budgeted(1e6*billing.Dollar, billing.Month)
	claims := []Claim{on(Scope{Name: "gpt", RPM: 1e9, TPM: 1e9}, Scope{Kind: Target}, key).tokens(10).costing(100, 100, 1)}
	for b.Loop() {
		admit(b, l, claims...).Settle(5, 50)
	}
}
