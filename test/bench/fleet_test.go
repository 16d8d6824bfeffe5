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

// BenchmarkFleet measures a replica on Redis and PostgreSQL, and what each request costs those two.
func BenchmarkFleet(b *testing.B) {
	upstream, cache, database := canned(b), testservers.Redis(b), testservers.Postgres(b)
	baseline := startBaseline(b, upstream)
	replica := startGateway(b, upstream, fmt.Sprintf("redis: {url: %q}\ndatabase: {url: %q}", cache.URL, database.URL))
	redisClient := redis.NewClient(&redis.Options{Addr: cache.Addr})
	defer redisClient.Close()
	info := func(section, name string) (n int) {
		_, _ = fmt.Sscan(redisClient.InfoMap(b.Context(), section).Item(section, name), &n)
		return n
	}
	redisPID, postgresPID := info("Server", "process_id"), postmaster(b, database.URL)

	fmt.Println("\n| Fleet workload | Replica µs | × bare proxy | Redis µs | PostgreSQL µs | Redis reads a request |\n|---|---|---|---|---|---|")
	for _, w := range []workload{small, agent, auto} {
		served, redisCPU, postgresCPU, reads := replica.served, cpu(redisPID), cpu(postgresPID), info("Stats", "total_reads_processed")
		samples := alternate(b, []*server{baseline, replica}, w)
		requests := replica.served - served
		each := func(total time.Duration) int64 { return total.Microseconds() / int64(requests) }
		fmt.Printf("| %s | %d | %.2f | %d | %d | %.2f |\n", w.name, samples[1].cpu.Microseconds(), float64(samples[1].cpu)/float64(samples[0].cpu),
			each(cpu(redisPID)-redisCPU), each(cpu(postgresPID)-postgresCPU), float64(info("Stats", "total_reads_processed")-reads)/float64(requests))
	}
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
