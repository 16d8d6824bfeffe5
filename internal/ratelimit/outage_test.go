package ratelimit

import (
	"testing"
	"time"

	"drover/internal/billing"
	"drover/test/harness"
	"drover/test/testservers"
)

func TestSpendOfOneOutageIsSentAgainAfterTheNext(t *testing.T) {
	t.Parallel()
	var ledger oneAccount
	server, key := testservers.Redis(t), budgeted(billing.Dollar, billing.Total)
	r, claim := replica(t, server.URL, longLease), on(key).costing(5*cent, 5*cent, cent)
	l := r.Limiter(ledger.spent)
	ledger.settle(admit(t, l, claim), cent)
	across := admit(t, l, claim)
	if err := r.conn.Client.Save(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
	server.Freeze()
	ledger.settle(across, 2*cent)
	ledger.settle(admit(t, l, claim), 4*cent)
	server.Thaw()
	harness.Eventually(t, "Redis is back", r.Up)
	wantState(t, l, key, 7*cent, 0, 0)

	server.Stop()
	harness.Eventually(t, "the replica notices", r.inOutage.Load)
	server.Start() // From the snapshot.
	harness.Eventually(t, "Redis is back", r.Up)
	wantState(t, l, key, 7*cent, 0, 0)
}

func TestOutageSpendThatEndsAfterABudgetIsRebuiltCounts(t *testing.T) {
	var ledger oneAccount
	url, key := testservers.Redis(t).PatientURL, budgeted(billing.Dollar, billing.Total)
	back, behind, claim := replica(t, url, longLease).Limiter(ledger.spent), replica(t, url, longLease), on(key).costing(5*cent, 5*cent, cent)
	behind.stop()
	behind.keeping.Wait()
	behind.fallBack()
	l := behind.Limiter(ledger.spent)
	ledger.settle(admit(t, l, claim), cent)
	time.Sleep(100 * time.Millisecond)
	wantState(t, back, key, cent, 0, 0) // The ledger lacks nothing.
	time.Sleep(100 * time.Millisecond)
	ledger.settle(admit(t, l, claim), 2*cent)
	behind.catchUp(t.Context())
	if spent := stateOf(t, back, key).Spent; spent < 3*cent {
		t.Errorf("the budget has %v of the %v that were spent", spent, 3*cent)
	}
}

func TestReplicaThatFindsNoLayoutFollowsThoseThatRun(t *testing.T) {
	t.Parallel()
	cluster, key, ctx := testservers.RedisCluster(t), Scope{Kind: Key, Name: "shop", Concurrency: 1}, t.Context()
	client := cluster.Client()
	client.Set(ctx, layoutKey, string(single), 0) // As after an upgrade.
	running := replica(t, cluster.URL, longLease)
	client.Del(ctx, layoutKey) // Its node has come back empty, and the next probe is yet to come.
	time.AfterFunc(100*time.Millisecond, func() { running.keepLayout() })
	started := replica(t, cluster.URL, longLease)
	equal(t, "layout", started.layout, running.layout)
	admit(t, running.Limiter(emptyLedger), on(key))
	refused(t, started.Limiter(emptyLedger), Concurrency, on(key))
}
