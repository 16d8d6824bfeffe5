//go:build linux

package bench

import (
	"database/sql"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/database"
	"drover/test/harness"
)

const (
	day        = 24 * time.Hour
	ledgerDays = 365
	// dayMark in a name becomes the number of each day, which makes that name rare.
	dayMark = "DAY"
)

// idAt makes an id whose random half is the time of day, in decimal, so that SQL can move it to another day.
func idAt(prefix string, t time.Time) string {
	return fmt.Sprintf("%s_%016x%016d", prefix, t.UnixNano(), t.Sub(t.Truncate(day)))
}

// dayOfTraffic makes n records, in order. Keys, teams, models, routes, tasks and regular end users
// follow Zipf's law, and more than half of the conversations are with an end user who never returns.
func dayOfTraffic(start time.Time, n int) (records []*billing.Record) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := func(values uint64) int { return int(rand.NewZipf(random, 1.3, 1, values-1).Uint64()) }
	for c := 0; len(records) < n; c++ {
		key := zipf(200)
		model := (key + zipf(4)) % 12
		first := billing.Record{
			Time: start.Add(time.Duration(random.Int64N(int64(day - time.Hour)))), API: chat.Completions, Attempts: 1,
			Key: fmt.Sprint("key-", key), Team: fmt.Sprint("team-", key%20), Tags: []string{fmt.Sprint("tag-", (key+zipf(2))%8)},
			Model: fmt.Sprint("model-", model), Provider: fmt.Sprint("provider-", model%4),
		}
		if share := random.Float64(); share < 0.58 {
			first.User = fmt.Sprintf("visitor-%s-%d", dayMark, c)
		} else if share < 0.85 {
			first.User = fmt.Sprintf("user-%d-%d", key, zipf(50))
		}
		if key%3 == 1 {
			first.Route, first.Task, first.Tier = fmt.Sprint("route-", key%4), fmt.Sprint("task-", (key+zipf(2))%10), fmt.Sprint("tier-", model%3)
		}
		if key%5 == 2 {
			first.Prompt = fmt.Sprintf("prompt-%d@1", key%7)
		}
		if c == 0 {
			const rare = "rare-" + dayMark
			first.Key, first.Team, first.User, first.Model, first.Route, first.Task = rare, rare, rare, rare, rare, rare
		}
		turns := 1
		if c == 0 || random.Float64() < 0.6 {
			turns = 2 + random.IntN(15)
			first.Run = &billing.Run{ID: idAt("run", first.Time), Session: fmt.Sprintf("session-%s-%d", dayMark, c), Started: first.Time, Task: first.Task}
		}
		for at := first.Time; turns > 0 && len(records) < n; turns-- {
			r := first
			r.ID, r.Time, r.ReplyID = idAt("req", at), at, fmt.Sprintf("chatcmpl-%s-%x", dayMark, random.Uint64())
			answer(&r, random)
			records, at = append(records, &r), at.Add(time.Duration(random.Int64N(int64(time.Minute))))
		}
	}
	records[0].Fail(408, "timeout")
	slices.SortFunc(records, func(a, b *billing.Record) int { return a.Time.Compare(b.Time) })
	return records
}

// answer gives a record its outcome. Tokens and latency are log-normal, and one request in 25 fails.
func answer(r *billing.Record, random *rand.Rand) {
	around := func(median float64) int { return int(median * math.Exp(random.NormFloat64())) }
	r.Requested, r.Status, r.Latency = r.Model, 200, billing.Millis(time.Duration(around(1.5e6))*time.Microsecond)
	r.Usage = chat.Usage{Prompt: around(3000), Completion: around(200)}
	r.Cost = billing.Known(billing.Money(r.Usage.Prompt*2500 + r.Completion*10_000))
	r.Baseline = r.Cost
	if random.IntN(25) == 0 {
		r.Usage, r.Cost = chat.Usage{}, billing.Known(0)
		r.Fail([]int{429, 429, 429, 400, 499, 502}[random.IntN(6)], "upstream_error")
	}
	r.Steps = []billing.Step{{Kind: billing.ModelStep, Duration: r.Latency, Model: r.Model, Provider: r.Provider, Status: r.Status, Usage: &r.Usage, Cost: r.Cost}}
}

// loadYear fills an empty database with the year that ends at a midnight. The ledger itself stores, sums
// and indexes one day, and SQL copies all of its rows to each of the others, with new ids, times and rare names.
func loadYear(b *testing.B, dataDir, url string, perDay int, end time.Time) {
	template := end.Add(-(ledgerDays + 1) * day)
	if !storeDay(b, dataDir, url, dayOfTraffic(template, perDay)) {
		return
	}
	driver, source, hex := "pgx", url, "to_hex(%s)"
	// Neither journal changes what a query reads, and each would double the writes.
	before := "SET session_replication_role = replica;"
	if url == "" {
		driver, source, hex, before = "sqlite", dataDir+"/gateway.db", "printf('%%x', %s)", "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;"
	}
	db, err := sql.Open(driver, source)
	succeed(b, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	run := func(statements string) {
		_, err := db.ExecContext(b.Context(), statements)
		succeed(b, err)
	}
	run(before)
	columns := map[string][]string{}
	for table, order := range map[string]string{"requests": "id", "runs": "id", "request_blocks": "high, term", "totals": "1, 2, 3, 4", "route_totals": "1, 2, 3, 4"} {
		run(fmt.Sprintf("CREATE TEMPORARY TABLE day_%[1]s AS SELECT * FROM %[1]s ORDER BY %s; DELETE FROM %[1]s", table, order))
		if url != "" {
			run("ALTER TABLE " + table + " SET UNLOGGED")
		}
		succeed(b, database.Each(b.Context(), db, "SELECT * FROM day_"+table+" LIMIT 1", nil, func(rows *sql.Rows) (err error) {
			columns[table], err = rows.Columns()
			return err
		}))
	}
	for n := 1; n <= ledgerDays; n++ {
		for table, names := range columns {
			values := make([]string, len(names))
			for i, name := range names {
				values[i] = movedColumn(name, hex, template, n)
			}
			run(fmt.Sprintf("INSERT INTO %[1]s SELECT %s FROM day_%[1]s", table, strings.Join(values, ", ")))
		}
	}
	run("UPDATE indexed_requests SET high = (SELECT MAX(high) FROM request_blocks)")
	if url != "" { // As autovacuum would have by now.
		run("VACUUM request_blocks")
		run("ANALYZE")
	}
}

// storeDay reports whether the database was empty, and so has taken the records.
func storeDay(b *testing.B, dataDir, url string, records []*billing.Record) bool {
	db, err := database.Open(b.Context(), dataDir, url)
	succeed(b, err)
	defer db.Close()
	indexed := func() (high string) {
		succeed(b, db.QueryRowContext(b.Context(), "SELECT high FROM indexed_requests").Scan(&high))
		return high
	}
	if indexed() != "" {
		return false
	}
	l, err := ledger.Open(dataDir, db, slog.Default())
	succeed(b, err)
	for _, r := range records {
		succeed(b, l.Append(r))
	}
	harness.Eventually(b, "the day is indexed", func() bool { return indexed() > records[len(records)-1].ID })
	succeed(b, l.Close(b.Context()))
	return true
}

// movedColumn is the SQL for a column of the template's day, n days later.
func movedColumn(name, hex string, template time.Time, n int) string {
	shift := time.Duration(n) * day
	id := func(column string) string {
		nanos := fmt.Sprintf("%d + CAST(substr(%s, 21, 16) AS BIGINT)", template.Add(shift).UnixNano(), column)
		return fmt.Sprintf("substr(%[1]s, 1, 4) || %s || substr(%[1]s, 21)", column, fmt.Sprintf(hex, nanos))
	}
	named := func(text string) string { return fmt.Sprintf("replace(%s, '%s', '%d')", text, dayMark, n) }
	switch name {
	case "id", "run_id", "low", "high":
		return id(name)
	case "start":
		return fmt.Sprintf("start + %.0f", shift.Seconds())
	case "started", "last_at":
		return fmt.Sprintf("%s + %d", name, shift.Milliseconds())
	case "labels", "reply_id", "term", "session", "used", "key_name", "team", "end_user", "model", "route", "task":
		return named(name)
	case "record":
		return named(fmt.Sprintf("replace(replace(replace(record, id, %s), COALESCE(run_id, ''), COALESCE(%s, '')), '%s', '%s')",
			id("id"), id("run_id"), template.Format(time.DateOnly), template.Add(shift).Format(time.DateOnly)))
	}
	return name
}

func succeed(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
