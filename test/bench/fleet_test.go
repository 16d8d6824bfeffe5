//go:build linux

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"drover/test/testservers"
)

func fleetConfig(cache *testservers.RedisServer, database *testservers.PostgresServer) string {
	return fmt.Sprintf("redis: {url: %q}\ndatabase: {url: %q}", cache.URL, database.URL)
}

// BenchmarkFleet measures a replica on Redis and PostgreSQL, and what each request costs those two.
func BenchmarkFleet(b *testing.B) {
	upstream, cache, database := canned(b), testservers.Redis(b), testservers.Postgres(b)
	baseline := startBaseline(b, upstream)
	replica := startGateway(b, upstream, fleetConfig(cache, database))
	node, postgresPID := watchRedis(b, cache), postmaster(b, database.URL)

	fmt.Println("\n| Fleet workload | Bare proxy µs | Replica µs | × | Redis µs | × | PostgreSQL µs | Redis reads a request |\n|---|---|---|---|---|---|---|---|")
	for _, w := range chosen() {
		if w.name == translated.name || w.name == stream.name { // They ask nothing more of Redis.
			continue
		}
		served, redisCPU, postgresCPU, reads := replica.served, cpu(node.pid), cpu(postgresPID), node.reads()
		samples := alternate(b, []*server{baseline, replica}, w)
		requests, bare := time.Duration(replica.served-served), samples[0].cpu
		fmt.Printf("| %s | %d | %s | %s | %d | %.2f |\n", w.name, bare.Microseconds(), beside(samples[1].cpu, bare), beside((cpu(node.pid)-redisCPU)/requests, bare),
			((cpu(postgresPID) - postgresCPU) / requests).Microseconds(), float64(node.reads()-reads)/float64(requests))
	}
}

// BenchmarkCluster measures what a small request costs each node of a Redis Cluster, with one hot model and one
// key, and then with a budget for the whole gateway too.
func BenchmarkCluster(b *testing.B) {
	upstream, cluster := canned(b), testservers.RedisCluster(b)
	baseline := startBaseline(b, upstream)
	fmt.Println("\n| Cluster | Scopes | µs | × bare proxy |\n|---|---|---|---|")
	for _, budget := range []string{"", "budget: {usd: 1_000_000, period: month}"} {
		replica := startGateway(b, upstream, fmt.Sprintf("redis: {url: %q}\n%s", cluster.URL, budget))
		var nodes []redisNode
		var before []time.Duration
		for i, master := range cluster.Masters {
			nodes = append(nodes, watchRedis(b, master))
			before = append(before, cpu(nodes[i].pid))
		}
		samples := alternate(b, []*server{baseline, replica}, small)
		fmt.Printf("| Replica | | %s |\n", beside(samples[1].cpu, samples[0].cpu))
		for i, node := range nodes {
			fmt.Printf("| Node %d | %s | %s |\n", i, node.scopes(), beside((cpu(node.pid)-before[i])/time.Duration(replica.served), samples[0].cpu))
		}
		replica.stop()
	}
}

// beside fills two cells: a time, and its ratio to the bare proxy's.
func beside(used, bare time.Duration) string {
	return fmt.Sprintf("%d | %.2f", used.Microseconds(), float64(used)/float64(bare))
}

type redisNode struct {
	b      *testing.B
	client *redis.Client
	pid    int
}

func watchRedis(b *testing.B, server *testservers.RedisServer) redisNode {
	node := redisNode{b: b, client: redis.NewClient(&redis.Options{Addr: server.Addr})}
	b.Cleanup(func() { node.client.Close() })
	node.pid = node.info("Server", "process_id")
	return node
}

func (node redisNode) info(section, name string) (n int) {
	_, _ = fmt.Sscan(node.client.InfoMap(node.b.Context(), section).Item(section, name), &n)
	return n
}

func (node redisNode) reads() int { return node.info("Stats", "total_reads_processed") }

func (node redisNode) scopes() string {
	names := node.client.Keys(node.b.Context(), "*:scope:*").Val()
	for i, key := range names {
		_, names[i], _ = strings.Cut(key, ":scope:")
	}
	return strings.Join(names, ", ")
}

// postmaster finds the parent of a connection's backend.
func postmaster(b *testing.B, url string) (pid int) {
	conn, err := pgx.Connect(b.Context(), url)
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close(b.Context())
	if err := conn.QueryRow(b.Context(), "SELECT pg_backend_pid()").Scan(&pid); err != nil {
		b.Fatal(err)
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "PPid:")
	_, _ = fmt.Sscan(rest, &pid)
	return pid
}
