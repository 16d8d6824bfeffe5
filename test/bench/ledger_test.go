//go:build linux

package bench

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"drover/test/testservers"
)

var (
	ledgerDir      = flag.String("ledger", "", "the directory in which BenchmarkLedger keeps its SQLite database between runs")
	ledgerPostgres = flag.String("ledger-postgres", "", "a scratch PostgreSQL database, with a superuser, to keep its rows too (default: a temporary server)")
	ledgerQueries  = flag.String("queries", "", "a regular expression for the queries that BenchmarkLedger makes (default: all)")
)

// ledgerQuery is a path under /admin/, after the name of its admin and a space if that is a team's.
// "#10" asks for the tenth page, and a word in braces is a time that long ago. No name has "absent".
type ledgerQuery string

var ledgerQuestions = []struct {
	kind    string
	queries []ledgerQuery
}{
	{"one filter", []ledgerQuery{
		"requests?", "requests?key=key-0", "requests?key=key-150", "requests?key=rare-40", "requests?key=absent",
		"requests?team=team-0", "requests?team=rare-40", "requests?team=absent",
		"requests?user=user-0-0", "requests?user=rare-40", "requests?user=absent",
		"requests?model=model-0", "requests?model=rare-40", "requests?model=absent",
		"requests?route=route-1", "requests?route=rare-40", "requests?route=absent",
		"requests?session=session-40-0", "requests?session=absent",
		"requests?status=200", "requests?status=error", "requests?status=408", "requests?status=418",
		"requests?min_latency_ms=30000", "requests?min_cost_usd=1000", "requests?prompt=prompt-2@1&day={90d}&limit=1",
		"requests?prompt=prompt-2@1&status=200&from={30d}&limit=200", "requests?prompt=prompt-2@1&status=error&from={30d}&limit=1000",
	}},
	{"two filters", []ledgerQuery{
		"requests?key=key-0&model=model-1", "requests?key=key-0&status=502", "requests?key=key-0&team=team-1", "requests?key=key-0&model=model-5",
		"requests?key=key-0&route=route-1&status=200", "requests?model=model-0&user=rare-40", "requests?key=key-0&session=session-40-0",
	}},
	{"sorted", []ledgerQuery{
		"requests?sort=cost", "requests?sort=latency", "requests?sort=cost&key=key-0", "requests?sort=latency&status=error",
		"requests?sort=cost&key=rare-40", "requests?sort=cost&from={30d}", "requests?sort=latency&key=key-0&model=model-3", "requests?sort=cost&status=429",
	}},
	{"deep pages", []ledgerQuery{"requests?#50", "requests?key=key-0&to={300d}#10", "requests?sort=cost#10", "requests?sort=latency&key=key-0#10"}},
	{"sessions", []ledgerQuery{
		"sessions?", "sessions?key=key-0", "sessions?key=rare-40", "sessions?key=absent", "sessions?task=task-1", "sessions?task=rare-40", "sessions?task=absent",
		"sessions?key=key-0&task=task-1", "sessions?id=session-40-0", "sessions?id=session-40-0&key=key-0", "sessions?to={300d}#10", "sessions/session-40-0",
	}},
	{"a team_admin", []ledgerQuery{
		"large requests?", "small requests?", "large requests?key=key-2", "large requests?sort=cost", "large requests?status=error",
		"large sessions?", "small sessions?", "large sessions?key=key-2", "small sessions/session-40-0",
		"large usage?by=day&from={365d}", "large usage?by=model,route&from={365d}", "small usage?by=day&from={365d}",
	}},
	{"usage, up to 90 days", []ledgerQuery{
		"usage?by=hour&from={24h}", "usage?by=model,route&from={24h}", "usage?by=user&from={24h}", "usage?by=hour&user=user-0-0&from={24h}",
		"usage?by=day&from={90d}", "usage?by=model,route&from={90d}", "usage?by=tag&from={90d}", "usage?by=task&from={90d}", "usage?by=user&from={7d}",
	}},
	{"usage, a year", []ledgerQuery{
		"usage?by=day&from={365d}", "usage?by=model&from={365d}", "usage?by=key&from={365d}", "usage?by=team&from={365d}", "usage?by=tag&from={365d}",
		"usage?by=model,route&from={365d}", "usage?by=prompt,day", "usage?by=model&from={8000h}", "usage?by=day&key=key-0&from={365d}",
		"usage?by=day&route=route-1&from={365d}", "usage?by=day&user=user-0-0&from={365d}", "usage?by=model,route&user=user-1-0&from={365d}",
		"usage?by=model,route&tag=tag-1&from={365d}",
	}},
	{"usage of many end users", []ledgerQuery{
		"usage?by=user&top=51&from={30d}", "usage?by=user&top=51&from={90d}", "usage?by=user&top=51&from={365d}",
		"usage?by=user&from={30d}", "usage?by=user&key=key-150&from={365d}",
	}},
}

const teamAdmins = `
teams: [{name: team-0}, {name: team-1}, {name: rare-40}]
admins:
  - {name: large, key: large-bench-admin-key, role: team_admin, teams: [team-0, team-1]}
  - {name: small, key: small-bench-admin-key, role: team_admin, teams: [rare-40]}
`

// BenchmarkLedger times the console's and the admin API's queries on a year of requests.
func BenchmarkLedger(b *testing.B) {
	if *ledgerDir == "" {
		b.Skip("-ledger names no directory")
	}
	end := time.Now().UTC().Truncate(day)
	// A day is a whole number of the index's blocks.
	b.Run("SQLite", func(b *testing.B) {
		dir := filepath.Join(*ledgerDir, "sqlite")
		loadYear(b, dir, "", 33*256, end)
		measureLedger(b, fmt.Sprintf("data_dir: %q\ndatabase:", dir), end, func() time.Duration { return 0 })
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		url := *ledgerPostgres
		if url == "" {
			url = testservers.Postgres(b).URL
		}
		loadYear(b, b.TempDir(), url, 108*256, end)
		postgres := postmaster(b, url)
		measureLedger(b, fmt.Sprintf("database:\n  url: %q", url), end, func() time.Duration { return cpu(postgres) })
	})
}

// measureLedger takes a configuration that ends within its database section.
func measureLedger(b *testing.B, config string, end time.Time, databaseCPU func() time.Duration) {
	upstream := canned(b)
	s := startGateway(b, upstream, config+"\n  retention: 1000d"+teamAdmins)
	askLedger(b, s, end, func() time.Duration { return cpu(s.pid) + databaseCPU() })
	if !regexp.MustCompile(*ledgerQueries).MatchString("waits") {
		return
	}
	s.addUsersKey(b)
	s.printWaits(b, "alone", 0)
	s.printWaits(b, "beside three clients' reports", 3)
	s.stop()
	// This deletes the oldest few days, and is stopped long before it reaches those that the queries name.
	startGateway(b, upstream, config+"\n  retention: 90d"+teamAdmins).printWaits(b, "while retention deletes", 0)
}

func askLedger(b *testing.B, s *server, end time.Time, used func() time.Duration) {
	fmt.Println("\n| Kind | Query | Rows | ms | CPU ms |\n|---|---|---|---|---|")
	for _, group := range ledgerQuestions {
		for _, q := range group.queries {
			if !regexp.MustCompile(*ledgerQueries).MatchString(group.kind + " " + string(q)) {
				continue
			}
			key, path := q.resolve(b, s, end)
			var times, cpus []time.Duration
			var reply string
			for range *rounds {
				before, start := used(), time.Now()
				reply = s.adminAs(b, key, path)
				times, cpus = append(times, time.Since(start)), append(cpus, used()-before)
			}
			slices.Sort(times)
			slices.Sort(cpus)
			rows := gjson.Get(reply, "data.#").Int() + gjson.Get(reply, "records.#").Int()
			fmt.Printf("| %s | %s | %d | %d | %d |\n", group.kind, q, rows, times[(*rounds-1)/2].Milliseconds(), cpus[(*rounds-1)/2].Milliseconds())
		}
	}
	fmt.Printf("The gateway's memory peaked at %.0f MB.\n", s.megabytes("VmHWM"))
}

var timeAgo = regexp.MustCompile(`\{\d+[dh]\}`)

// resolve returns the admin key and the path, with the cursor of its page.
func (q ledgerQuery) resolve(b *testing.B, s *server, end time.Time) (key, path string) {
	key, path = "bench-admin-key", string(q)
	if admin, rest, found := strings.Cut(path, " "); found {
		key, path = admin+"-"+key, rest
	}
	path = timeAgo.ReplaceAllStringFunc(path, func(word string) string {
		var n time.Duration
		_, _ = fmt.Sscanf(word, "{%d", &n)
		if strings.HasSuffix(word, "d}") {
			return end.Add(-n * day).Format(time.DateOnly)
		}
		return end.Add(-(n + 1) * time.Hour).Format(time.RFC3339)
	})
	first, page, _ := strings.Cut("/admin/"+path, "#")
	var pages int
	_, _ = fmt.Sscan(page, &pages)
	for path = first; pages > 1; pages-- {
		path = first + "&cursor=" + gjson.Get(s.adminAs(b, key, path), "next_cursor").Str
	}
	return key, path
}

func (s *server) adminAs(b *testing.B, key, path string) string {
	req, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, s.url+path, nil)
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := client.Do(req)
	succeed(b, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		b.Errorf("%s: %d %v %.300s", path, resp.StatusCode, err, body)
	}
	return string(body)
}
