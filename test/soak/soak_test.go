//go:build soak

// Package soak runs three replicas under steady load, and under every fault in turn.
package soak

import (
	"context"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/billing"
	"drover/test/harness"
	"drover/test/testservers"
)

var length = flag.Duration("length", 10*time.Minute, "how long to go on starting rounds of faults; the heap is compared with that after the first")

// heapSlack is what the live heap may grow by. In ten minutes, 400 bytes lost on each request would pass it.
const heapSlack = 2 << 20

const config = `providers: [{name: up, type: compatible, base_url: %q}]
models: [{name: m, provider: up, price: {input: 1, output: 2}, limits: {concurrency: 200}}]
keys: [{name: shop, key: any-key, team: retail, limits: {rpm: 60000, tpm: 9000000}, budget: {usd: 1000, period: total}}]
teams: [{name: retail, budget: {usd: 1000, period: total}}]
redis: {url: %q, lease: 3s}
database: {url: %q}
retry: {max_attempts: 1}
timeouts: {idle: 2s, client: 2s}
`

func TestMain(m *testing.M) { harness.Main(m) }

// fleet is all that runs. The first replica is never restarted, so that a leak has time to show.
type fleet struct {
	*testing.T
	redis    *testservers.RedisServer
	postgres *testservers.PostgresServer
	upstream *upstream
	load     *load
	replicas [3]*harness.Gateway
	// urls follows the replicas, which get a new port at each start.
	urls [3]atomic.Value
	// excess is what the budget last had beyond the ledger, and mayMove says which way the latest fault may move that.
	excess  billing.Money
	mayMove struct{ up, down bool }
}

func TestSoak(t *testing.T) {
	f := &fleet{T: t, redis: testservers.Redis(t), postgres: testservers.Postgres(t), upstream: newUpstream(t)}
	for i := range f.replicas {
		f.replicas[i] = harness.New(t, nil, "--config", "gateway.yaml")
		f.configure(i)
		f.start(i)
	}
	ctx, stop := context.WithCancel(t.Context())
	f.load = startLoad(ctx, f.urls[:])

	var heaps []float64
	for end := time.Now().Add(*length); len(heaps) == 0 || time.Now().Before(end); {
		for _, fault := range faults {
			fault(f)
			f.awaitRecovery()
			f.checkBudget()
		}
		heaps = append(heaps, f.liveHeap())
		t.Logf("round %d: %d whole replies; the first replica has %.1f MiB live, %.1f MiB resident and %.0f goroutines", len(heaps), f.load.served(),
			heaps[len(heaps)-1]/(1<<20), f.replicas[0].Metric("process_resident_memory_bytes")/(1<<20), f.replicas[0].Metric("go_goroutines"))
	}
	stop()
	f.load.clients.Wait()

	f.awaitIdle()
	f.audit()
	if first, last := heaps[0], f.liveHeap(); last > first+heapSlack {
		t.Errorf("the live heap grew from %.0f to %.0f bytes", first, last)
	}
}

func (f *fleet) configure(i int) {
	f.replicas[i].Configure(config, f.upstream.url, f.redis.URL, f.postgres.URL)
}

func (f *fleet) start(i int) {
	f.replicas[i].Run()
	f.urls[i].Store(f.replicas[i].URL)
}

func (f *fleet) awaitRecovery() {
	for _, g := range f.replicas {
		harness.Eventually(f, "a replica is well again", func() bool {
			return g.Metric("gateway_redis_up") == 1 && g.Do("GET", "/readyz", "").Status == 200 && drained(g)
		})
	}
	enough := f.load.served() + 10
	harness.Eventually(f, "replies arrive again", func() bool { return f.load.served() >= enough })
}

// drained reports whether a replica has stored its spool, as it does before it tells a key's spend.
func drained(g *harness.Gateway) bool {
	return g.Do("GET", "/v1/usage", "").Get("key.spend_usd.total").Exists()
}

// liveHeap collects twice, since pooled buffers outlast one collection.
func (f *fleet) liveHeap() float64 {
	for range 2 {
		f.replicas[0].Admin("GET", "/admin/profile/heap?gc=1", "").Want(200)
	}
	return f.replicas[0].Metric("go_memstats_heap_alloc_bytes")
}

func (f *fleet) awaitIdle() {
	for _, g := range f.replicas {
		g.AwaitIdle()
		harness.Eventually(f, "the spool has drained", func() bool { return drained(g) })
	}
	harness.Eventually(f, "no call is open upstream", func() bool { return f.upstream.open.Load() == 0 })
}

// audit holds the ledger against what the clients received and what the upstream counted.
func (f *fleet) audit() {
	g := f.replicas[0]
	records, total := f.records()
	g.Admin("GET", "/admin/usage?by=key", "").Want(200, "data.0.requests", fmt.Sprint(len(records)),
		"data.0.prompt_tokens", fmt.Sprint(total.prompt), "data.0.completion_tokens", fmt.Sprint(total.completion))
	for id, call := range f.load.whole {
		if want, _ := f.upstream.counted.Load(call); records[id] != want {
			f.Errorf("%s was received in full: the ledger has %v tokens, and the upstream counted %v", id, records[id], want)
		}
		delete(records, id)
	}
	for _, call := range f.load.refused {
		if _, reached := f.upstream.counted.Load(call); reached {
			f.Errorf("call %d was refused, and still reached the upstream", call)
		}
	}
	billed := 0
	for id, used := range records {
		if used.prompt > mostTokens || used.completion > mostTokens {
			f.Errorf("%s was cut short, and billed %v tokens, more than any call uses", id, used)
		}
		if used != (tokens{}) {
			billed++
		}
	}
	if billed > f.load.cutShort {
		f.Errorf("%d other requests were billed, but only %d were cut short", billed, f.load.cutShort)
	}
	f.Logf("%d whole replies checked; %d calls cut short, %d of them billed; %d refused", len(f.load.whole), f.load.cutShort, billed, len(f.load.refused))
}

// checkBudget holds the calls back, and compares what the budget and the ledger have gained since the last fault.
func (f *fleet) checkBudget() {
	f.load.running.Lock()
	defer f.load.running.Unlock()
	f.awaitIdle()
	usage := f.replicas[0].Do("GET", "/v1/usage", "")
	dollars := func(path string) billing.Money {
		amount, err := billing.ParseMoney(usage.Get(path).Raw)
		if err != nil {
			f.Fatal(err)
		}
		return amount
	}
	moved := dollars("key.budget.spent_usd") - dollars("key.spend_usd.total") - f.excess
	if moved > 0 && !f.mayMove.up || moved < 0 && !f.mayMove.down {
		f.Errorf("the budget has moved by $%v against the ledger", moved)
	} else if moved != 0 {
		f.Logf("the budget has moved by $%v against the ledger, as this fault allows", moved)
	}
	f.excess += moved
	f.mayMove.up, f.mayMove.down = false, false
}

func (f *fleet) records() (records map[string]tokens, total tokens) {
	records = map[string]tokens{}
	for cursor, more := "", true; more; more = cursor != "" {
		page := f.replicas[0].Admin("GET", "/admin/requests?limit=1000&cursor="+cursor, "").Want(200)
		for _, record := range page.Get("data").Array() {
			id, used := record.Get("id").Str, tokens{record.Get("prompt_tokens").Int(), record.Get("completion_tokens").Int()}
			if _, twice := records[id]; twice {
				f.Errorf("%s is in the ledger twice", id)
			}
			records[id], total = used, tokens{total.prompt + used.prompt, total.completion + used.completion}
		}
		cursor = page.Get("next_cursor").Str
	}
	return records, total
}
