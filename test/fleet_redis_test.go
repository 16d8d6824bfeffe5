package test

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"drover/internal/billing"
	"drover/test/harness"
	"drover/test/testservers"
)

func awaitRedis(t *testing.T, up string, gateways ...*harness.Gateway) {
	t.Helper()
	for _, g := range gateways {
		harness.Eventually(t, "gateway_redis_up is "+up, func() bool {
			return strings.Contains(g.Admin("GET", "/metrics", "").Body, "\ngateway_redis_up "+up)
		})
	}
}

const sharedBudget = outputPriced + "keys: [{name: one, key: any-key, budget: {usd: 0.012, period: total}}]"

func TestReplicasShareThroughEachKindOfRedis(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) string{
		"TLS and a password": func(t *testing.T) string {
			addr, caFile := testservers.RedisWithTLS(t, "--requirepass", "p@ss")
			return redisAt("rediss://:p%40ss@"+addr+"/2?"+testservers.Patient) + ", ca_file: '" + caFile + "'"
		},
		"Cluster": func(t *testing.T) string { return redisAt(testservers.RedisCluster(t).URL) },
		"Sentinel": func(t *testing.T) string {
			_, url := testservers.RedisSentinel(t)
			return redisAt(url)
		},
	} {
		t.Run(name, func(t *testing.T) {
			fleet, _ := replicas(t, start(t)+", on_outage: refuse", sharedBudget, usesItsCap)
			wantOutcomes(t, rush(fleet, 20, cappedCall), "map[:3 insufficient_quota:17]")
			for _, n := range strings.Split("12345678", "") {
				fleet[0].Post("/v1/tool_cache/stock/set", `{"arguments":{"n":`+n+`},"result":`+n+`}`).Want(200)
				fleet[1].Post("/v1/tool_cache/stock/get", `{"arguments":{"n":`+n+`}}`).Want(200, "result", n)
			}
			fleet[1].Post("/v1/tool_cache/stock/invalidate", `{}`).Want(200, "removed", "8")
		})
	}
}

func TestReplicasFollowASentinelsFailover(t *testing.T) {
	t.Parallel()
	master, url := testservers.RedisSentinel(t)
	fleet, _ := replicas(t, redisAt(url), sharedBudget, usesItsCap)
	master.Stop()
	awaitRedis(t, "0", fleet[:]...)
	awaitRedis(t, "1", fleet[:]...)
	wantOutcomes(t, rush(fleet, 20, cappedCall), "map[:3 insufficient_quota:17]")
}

// keepCalling sends calls from several clients until stop is called, which returns how many were served.
func keepCalling(t *testing.T, g *harness.Gateway, mayRefuse bool) (stop func() int64) {
	var served atomic.Int64
	var stopped atomic.Bool
	var clients sync.WaitGroup
	for range 3 {
		clients.Go(func() {
			for !stopped.Load() {
				if reply := g.Chat(cappedCall); reply.Status == 200 {
					served.Add(1)
				} else if !mayRefuse || reply.Status != 503 {
					t.Errorf("status %d: %s", reply.Status, reply.Body)
					return
				}
			}
		})
	}
	stop = func() int64 {
		stopped.Store(true)
		clients.Wait()
		return served.Load()
	}
	t.Cleanup(func() { stop() })
	harness.Eventually(t, "the load has begun", func() bool { return mayRefuse || served.Load() > 5 })
	return stop
}

func TestRedisOutageUnderLoadLosesNoSpendAndLeaksNothing(t *testing.T) {
	t.Parallel()
	type server = testservers.RedisServer
	nothing := func(*server) {}
	for name, fault := range map[string]struct{ before, begin, end func(*server) }{
		"frozen":          {nothing, (*server).Freeze, (*server).Thaw},
		"restarted empty": {nothing, (*server).Stop, (*server).Start},
		"down at start":   {(*server).Stop, nothing, (*server).Start},
	} {
		for _, mode := range []string{"local", "refuse"} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				redis := testservers.Redis(t)
				fault.before(redis)
				g, _ := serve(t, outputPriced+`keys:
  - {name: a, key: any-key, budget: {usd: 1000, period: total}}
  - {name: b, key: slow-key, limits: {rpm: 1, max_wait: 0s}}
  - {name: c, key: poor-key, budget: {usd: 0.004, period: total}}
redis: {`+redisAt(redis.URL)+", on_outage: "+mode+"}", usesItsCap)
				// A budget that is read under load can miss or repeat a call that is just ending.
				g.Admin("GET", "/admin/limits", "")
				stop := keepCalling(t, g, mode == "refuse")
				fault.begin(redis)
				awaitRedis(t, "0", g)
				checkOutage(t, g, mode)
				served := stop()

				fault.end(redis)
				awaitRedis(t, "1", g)
				g.Do("GET", "/readyz", "").Want(200)
				g.Chat(cappedCall).Want(200)
				spent := billing.Money(served+1) * billing.Dollar * 4 / 1000
				g.Admin("GET", "/admin/limits", "").Want(200,
					"keys.0.budget.spent_usd", spent.String(), "keys.0.budget.reserved_usd", "0", "keys.0.in_flight", "0")
			})
		}
	}
}

func checkOutage(t *testing.T, g *harness.Gateway, mode string) {
	t.Helper()
	if mode == "refuse" {
		g.Chat(cappedCall).Want(503, "error.code", "service_unavailable", "header:retry-after", "1")
		g.Do("GET", "/readyz", "").Want(503)
		return
	}
	g.Do("GET", "/readyz", "").Want(200)
	for key, code := range map[string]string{"slow-key": "rate_limit_exceeded", "poor-key": "insufficient_quota"} {
		g.Chat(cappedCall, "Authorization", "Bearer "+key).Want(200)
		g.Chat(cappedCall, "Authorization", "Bearer "+key).Want(429, "error.code", code)
	}
}

// writeCounter counts what a client sends to Redis, but for the probe of an idle connection.
type writeCounter struct{ writes atomic.Int64 }

func (c *writeCounter) Write(p []byte) (int, error) {
	if !bytes.Contains(p, []byte(":probe")) {
		c.writes.Add(1)
	}
	return len(p), nil
}

func (c *writeCounter) relay(listener net.Listener, addr string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", addr)
		if err != nil {
			client.Close()
			return
		}
		go func() { _, _ = io.Copy(io.MultiWriter(c, server), client); server.Close() }()
		go func() { _, _ = io.Copy(client, server); client.Close() }()
	}
}

func TestPlainRequestTakesTwoRoundTripsToRedis(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var counter writeCounter
	go counter.relay(listener, testservers.Redis(t).Addr)
	g, _ := serve(t, oneModel+`teams: [{name: team, budget: {usd: 9, period: total}}]
keys: [{name: one, key: any-key, team: team, limits: {rpm: 1000, tpm: 100000}, budget: {usd: 9, period: total}}]
redis: {lease: 1h, url: "redis://`+listener.Addr().String()+`"}`, saysHello)
	// The first requests also connect, load the scripts and seed the budgets.
	harness.Eventually(t, "ten requests take twenty round trips", func() bool {
		before := counter.writes.Load()
		for range 10 {
			g.Chat(cappedCall).Want(200)
		}
		return counter.writes.Load()-before == 20
	})
}
