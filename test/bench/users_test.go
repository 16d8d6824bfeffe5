//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"drover/internal/database"
)

// BenchmarkEndUsers shows what a request under a user's budget, and an export by user, cost as the end users grow.
func BenchmarkEndUsers(b *testing.B) {
	const requests = 8000
	upstream := canned(b)
	fmt.Println("\n| End users | CPU µs a request | MB after | Export, CPU µs a row | Peak MB |\n|---|---|---|---|---|")
	for _, users := range []int{100_000, 1_000_000} {
		dir := b.TempDir()
		loadEndUsers(b, dir, users)
		s := startGateway(b, upstream, fmt.Sprintf("data_dir: %q", dir))
		s.addUsersKey(b)
		before := cpu(s.pid)
		var workers sync.WaitGroup
		for range small.connections {
			workers.Go(func() {
				for range requests / small.connections {
					s.askAs(b, endUser(rand.IntN(users)))
				}
			})
		}
		workers.Wait()
		for gjson.Get(s.admin(b, "/admin/usage?by=key&model=gpt-4o"), "data.0.requests").Int() < requests && !b.Failed() {
			time.Sleep(500 * time.Millisecond)
		}
		each, resident := (cpu(s.pid)-before)/requests, s.megabytes("VmRSS")
		before = cpu(s.pid)
		if rows := strings.Count(s.adminAs(b, "bench-admin-key", "/admin/usage?by=user&format=csv"), "\n") - 1; rows != users {
			b.Errorf("the export has %d rows", rows)
		}
		fmt.Printf("| %d | %d | %.0f | %.1f | %.0f |\n", users, each.Microseconds(), resident, (cpu(s.pid)-before).Seconds()*1e6/float64(users), s.megabytes("VmHWM"))
		s.stop()
	}
}

func endUser(n int) string { return fmt.Sprintf("user-%07d", n) }

// loadEndUsers gives each a request in the last 30 days, in the daily roll-ups by user, which are all that budgets and the export read.
func loadEndUsers(b *testing.B, dir string, users int) {
	db, err := database.Open(b.Context(), dir, "")
	succeed(b, err)
	defer db.Close()
	for _, rollup := range []int{4, 5} {
		_, err = db.ExecContext(b.Context(), `WITH RECURSIVE users (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM users WHERE n + 1 < $1)
			INSERT INTO totals SELECT $2, $3 - n % 30 * 86400, '', 'users', '', '', '', '', printf('user-%07d', n), '', 0,
			1, 0, 0, 0, 0, 900, 0, 0, 80, 0, 3050000, 3050000, 0, 0, 0, 812000, 0, 0, 0, 0 FROM users`, users, rollup, time.Now().Truncate(day).Unix())
		succeed(b, err)
	}
}

const usersKey = "sk-bench-users-key-0123456789abcdef"

// addUsersKey stores a key that has a budget for each end user, unless an earlier run has.
func (s *server) addUsersKey(b *testing.B) {
	status := s.post(b, "/admin/keys", "bench-admin-key", "", fmt.Appendf(nil, `{"name":"users","key":%q,"user_budget":{"usd":100,"period":"total"}}`, usersKey))
	if status != http.StatusCreated && status != http.StatusConflict {
		b.Fatalf("adding a key gave %d", status)
	}
}

func (s *server) askAs(b *testing.B, user string) {
	if status := s.post(b, "/v1/chat/completions", usersKey, user, small.body); status != http.StatusOK {
		b.Errorf("%s got %d", user, status)
	}
}

func (s *server) post(b *testing.B, path, key, user string, body []byte) (status int) {
	req, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, s.url+path, bytes.NewReader(body))
	req.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}, "X-Gateway-User": {user}}
	resp, err := client.Do(req)
	if err != nil {
		b.Error(err)
		return 0
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode
}

// printWaits times requests of new end users, each of which reads a budget from the database, while some clients ask for long reports.
func (s *server) printWaits(b *testing.B, during string, reporters int) {
	var reporting sync.WaitGroup
	done := make(chan struct{})
	for range reporters {
		reporting.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					s.adminAs(b, "bench-admin-key", "/admin/usage?by=model,route,tag")
				}
			}
		})
	}
	times := make([]time.Duration, 200)
	for i := range times {
		time.Sleep(10 * time.Millisecond)
		start := time.Now()
		s.askAs(b, endUser(rand.Int()))
		times[i] = time.Since(start)
	}
	close(done)
	reporting.Wait()
	slices.Sort(times)
	fmt.Printf("A request %s: p50 %.1f ms, p99 %.1f ms\n", during, times[len(times)/2].Seconds()*1000, times[len(times)*99/100].Seconds()*1000)
}
