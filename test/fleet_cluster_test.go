package test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/test/harness"
	"drover/test/testservers"
)

func TestLimitsSpreadOverAClusterAndBudgetsHoldThroughAFailover(t *testing.T) {
	t.Parallel()
	const keys, callsEach = 12, 20
	config := outputPriced + "keys:"
	for i := range keys {
		config += fmt.Sprintf("\n  - {name: k%d, key: secret-%[1]d, limits: {concurrency: 2}, budget: {usd: 0.08, period: total}}", i)
	}
	cluster := testservers.RedisCluster(t)
	// Once the upstream has had half of the calls, it holds the rest until the node has died.
	var calls atomic.Int64
	killed := make(chan struct{})
	fleet, up := replicas(t, redisAt(cluster.URL)+", on_outage: refuse, replicas: 2", config, func(w http.ResponseWriter, seen *harness.Seen) {
		if calls.Add(1) > keys*callsEach/2 {
			harness.Until(killed)(w, seen)
		}
		usesItsCap(w, seen)
	})
	fleet[0].Admin("GET", "/admin/limits", "").Want(200) // It seeds each budget.
	for i, master := range cluster.Masters {
		node := redis.NewClient(&redis.Options{Addr: master.Addr})
		defer node.Close()
		if budgets := len(node.Keys(t.Context(), "*:scope:key:*").Val()); budgets < 2 {
			t.Errorf("node %d has %d of the %d budgets", i, budgets, keys)
		}
	}

	// The node that takes over knows of no spend, and of no running call.
	failOver := cluster.AddStaleReplica(cluster.Masters[1])
	var served [keys]atomic.Int64
	var clients sync.WaitGroup
	for i := range 2 * keys {
		clients.Go(func() {
			for key, g := i/2, fleet[i%2]; !t.Failed(); {
				switch reply := g.Chat(cappedCall, "Authorization", fmt.Sprint("Bearer secret-", key)); reply.Status {
				case 200:
					served[key].Add(1)
				case 503:
					time.Sleep(100 * time.Millisecond)
				default:
					if reply.Get("error.code").String() != "insufficient_quota" {
						t.Errorf("status %d: %s", reply.Status, reply.Body)
					}
					return
				}
			}
		})
	}
	defer clients.Wait()
	harness.Eventually(t, "half of the budgets is spent", func() bool { return calls.Load() > keys*callsEach/2 })
	failOver(func() { awaitRedis(t, "0", fleet[:]...) }) // A cluster takes seconds to give a master up.
	close(killed)
	awaitRedis(t, "1", fleet[:]...)
	clients.Wait()

	for i := range keys {
		if n := served[i].Load(); n != callsEach {
			t.Errorf("key %d was served %d calls, and its budget is for %d", i, n, callsEach)
		}
		fleet[i%2].Admin("GET", "/admin/limits", "").Want(200, fmt.Sprintf(`keys.#(name=="k%d").[budget.spent_usd,budget.reserved_usd,in_flight]`, i), "[0.08,0,0]")
	}
	fleet[0].Post("/v1/tool_cache/stock/invalidate", `{}`, "Authorization", "Bearer secret-0").Want(200) // It scans the masters, of which the dead one is still listed.
	if n := len(up.Seen()); n != keys*callsEach {
		t.Errorf("the upstream got %d calls", n)
	}
}
