package ratelimit

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/internal/billing"
	"drover/test/harness"
	"drover/test/testservers"
)

// gate counts the batches' script calls, and holds each until it is opened.
type gate struct {
	scripts atomic.Int64
	open    chan struct{}
}

func (*gate) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*gate) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (g *gate) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if strings.HasPrefix(cmds[0].Name(), "eval") {
			g.scripts.Add(int64(len(cmds)))
			<-g.open
		}
		return next(ctx, cmds)
	}
}

func TestCallsThatWaitForABatchShareScriptCallsOfABoundedSize(t *testing.T) {
	const callers, limit = 3 * maxBatch, 2 * maxBatch
	r, g := replica(t, testservers.Redis(t).PatientURL, longLease), &gate{open: make(chan struct{})}
	l, model := r.Limiter(emptyLedger), Scope{Concurrency: limit}
	admit(t, l, on(model)).Settle(0, 0)
	r.conn.Client.AddHook(g)
	var calls sync.WaitGroup
	var admitted atomic.Int64
	for range callers {
		calls.Go(func() {
			if v, _ := r.admit(t.Context(), &Claim{Scopes: []Scope{model}}); v.lease != nil {
				admitted.Add(1)
			}
		})
	}
	harness.Eventually(t, "all have asked", func() bool { return r.ids.Load() > callers })
	close(g.open)
	calls.Wait()
	if scripts := g.scripts.Load(); scripts < callers/maxBatch || scripts > callers/20 {
		t.Errorf("%d admissions took %d script calls", callers, scripts)
	}
	equal(t, "admitted", admitted.Load(), limit)
	wantState(t, l, model, 0, 0, limit)
}

func TestBatchRunsInOrderAndDoesNothingTwice(t *testing.T) {
	r, key := replica(t, testservers.Redis(t).PatientURL, longLease), budgeted(10*billing.Dollar, billing.Total)
	key.Concurrency, key.RPM = 1, 3
	l := r.Limiter(emptyLedger)
	wantState(t, l, key, 0, 0, 0)
	first, second := r.newCall([]Scope{key}, 0, time.Now()), r.newCall([]Scope{key}, 0, time.Now())
	admission := func(c *call) step {
		return step{verb: admitVerb, call: c, values: [4]int64{5, 5, 5}, levels: make([]level, 1)}
	}
	const cost = 2*billing.Dollar + 7
	steps := []step{admission(first), admission(second), settlement{call: first, tokens: 0, cost: cost, ended: time.Now()}.step(), admission(second)}
	for range 2 {
		run(t, r, steps)
		wantState(t, l, key, cost, 5, 1)
		equal(t, "requests left", stateOf(t, l, key).Left.Requests.Remaining, 1)
	}
}

func spreadReplica(t *testing.T) *Redis {
	r := replica(t, testservers.Redis(t).PatientURL, longLease)
	r.layout = spread
	return r
}

func TestCallWaitsToLearnWhetherAPreparedOneKeepsWhatItTook(t *testing.T) {
	for name, key := range map[string]Scope{
		"slot": {Concurrency: 1}, "request": {RPM: 1}, "tokens": {TPM: 10},
		"money": budgeted(10, billing.Total), "full cap": budgeted(15, billing.Total),
	} {
		for _, end := range []verb{abortVerb, renewVerb} {
			t.Run(fmt.Sprint(name, "/", end), func(t *testing.T) {
				r := spreadReplica(t)
				wantState(t, r.Limiter(emptyLedger), key, 0, 0, 0)
				prepared, later := r.newCall([]Scope{key}, 10, time.Now()), r.newCall([]Scope{key}, 10, time.Now())
				asks := func(v verb, c *call) step {
					return step{verb: v, call: c, values: [4]int64{10, 5, 5, 1}, levels: make([]level, 1)}
				}
				// One batch has one time, so the doubt cannot lapse on a slow machine.
				steps := []step{asks(prepareVerb, prepared), asks(admitVerb, later), {verb: end, call: prepared, values: [4]int64{10}}, asks(admitVerb, later)}
				for i := range steps {
					steps[i].partition = spread.partitionOf(&key)
				}
				run(t, r, steps)
				var want billing.Money
				if end == abortVerb {
					want = 10
				} else if name == "full cap" {
					want = 5
				}
				equal(t, "first outcomes", [2]outcome{steps[0].outcome, steps[1].outcome}, [2]outcome{inDoubt, undecided})
				equal(t, "taken in the end", steps[3].outcome == taken, want > 0)
				equal(t, "granted", steps[3].granted, want)
			})
		}
	}
}

func TestCallFarFromItsLimitsNeedsNoCommit(t *testing.T) {
	r, g := spreadReplica(t), &gate{open: make(chan struct{})}
	l := r.Limiter(emptyLedger)
	admit(t, l, on(Scope{}))
	close(g.open)
	r.conn.Client.AddHook(g)
	for concurrency, want := range map[int]int64{1000: 2, 10: 3} {
		admit(t, l, on(Scope{Kind: Model, Name: "gpt-4o"}, Scope{Kind: Key, Name: "shop", Concurrency: concurrency}))
		equal(t, "script calls", g.scripts.Swap(0), want)
	}
}

func TestPreparedCallWhoseReplicaIsGoneIsNotWaitedForLong(t *testing.T) {
	t.Parallel()
	r, key := spreadReplica(t), Scope{Kind: Key, Concurrency: 1}
	run(t, r, r.everywhere(step{verb: prepareVerb, call: r.newCall([]Scope{key}, 0, time.Now()), levels: make([]level, 1)}))
	refused(t, r.Limiter(emptyLedger), Concurrency, on(key))
}

func TestClaimThatAWiderScopeRefusesOrLowersLeavesNoMoreThanItGot(t *testing.T) {
	onEachStore(t, func(t *testing.T, l *Limiter) {
		key, gateway := budgeted(billing.Dollar, billing.Total), budgeted(7*cent, billing.Total)
		key.RPM, key.TPM, gateway.Kind = 5, 5, Gateway
		claim := on(gateway, key).tokens(1).costing(20*cent, 10*cent, cent)
		equal(t, "granted", admit(t, l, claim).Granted, 7*cent)
		refused(t, l, Reservations, claim)
		wantState(t, l, key, 0, 7*cent, 1)
		got := stateOf(t, l, key)
		equal(t, "requests, tokens, calls", [3]int{got.Left.Requests.Remaining, got.Left.Tokens.Remaining, got.LastMinute}, [3]int{4, 4, 1})
	})
}

func TestSpendThatRedisLosesIsSentAgainAndCountsOnce(t *testing.T) {
	t.Parallel()
	server, key := testservers.Redis(t), budgeted(billing.Dollar, billing.Total)
	r, claim := replica(t, server.PatientURL, longLease), on(key).costing(5*cent, 5*cent, cent)
	l := r.Limiter(emptyLedger)
	admit(t, l, claim).Settle(0, cent)
	across := admit(t, l, claim)
	if err := r.conn.Client.Save(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
	across.Settle(0, 2*cent)
	admit(t, l, claim).Settle(0, 4*cent)
	admit(t, l, claim)

	server.Stop()
	harness.Eventually(t, "the idle replica notices", r.inOutage.Load)
	server.Start() // From the snapshot.
	harness.Eventually(t, "Redis is back", r.Up)
	wantState(t, l, key, 7*cent, 5*cent, 1)
}

// A change here would strand the limits that fleets have stored.
func TestSpreadKeysKeepTheirNames(t *testing.T) {
	for _, s := range []Scope{{Kind: Model, Name: "gpt-4o"}, {Kind: Target, Name: "gpt-4o"}, {Kind: Target, Name: "gpt-4o#2"}} {
		equal(t, "prefix", spread.partitionOf(&s).prefix(), "{drover:22}:limits:v1:")
	}
	equal(t, "prefix", spread.partitionOf(&Scope{Kind: Key, Name: "shop"}).prefix(), "{drover:87}:limits:v1:")
}
