//go:build linux

package bench

import (
	"bufio"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/database"
)

// BenchmarkGrowth shows each cost at a large size beside a tenth of it. None should grow more than tenfold.
func BenchmarkGrowth(b *testing.B) {
	upstream := canned(b)
	for _, part := range []struct {
		name    string
		size    int
		measure func(b *testing.B, upstream string, size int) []figure
	}{
		{"streams", 10_000, openStreams},
		{"keys", 100_000, storedKeys},
		{"rounds", 2000, longHistory},
	} {
		b.Run(part.name, func(b *testing.B) {
			tenth, whole := part.measure(b, upstream, part.size/10), part.measure(b, upstream, part.size)
			fmt.Printf("\n| | %d %[3]s | %[2]d %[3]s | Growth |\n|---|---|---|---|\n", part.size/10, part.size, part.name)
			for i, f := range whole {
				fmt.Printf("| %s | %.1f | %.1f | %.1f× |\n", f.name, tenth[i].value, f.value, f.value/tenth[i].value)
			}
		})
	}
}

type figure struct {
	name  string
	value float64
}

// spends returns the milliseconds of CPU that the server takes while work runs.
func (s *server) spends(work func()) float64 {
	before := cpu(s.pid)
	work()
	return (cpu(s.pid) - before).Seconds() * 1000
}

// idles returns the milliseconds of CPU that the server takes each second when nothing is asked of it.
func (s *server) idles() float64 { return s.spends(func() { time.Sleep(2 * time.Second) }) / 2 }

// requestCost returns the median microseconds of CPU for a request, in short rounds.
func (s *server) requestCost(b *testing.B, w workload) float64 {
	return float64(alternateFor(b, []*server{s}, w, *roundLength/3)[0].cpu.Microseconds())
}

func openStreams(b *testing.B, upstream string, streams int) []figure {
	baseline, s := startBaseline(b, upstream), startGateway(b, upstream, "")
	defer s.stop()
	_, baselineMegabytes, hangUp := baseline.hold(b, streams)
	hangUp()
	baseline.stop()
	opening, megabytes, hangUp := s.hold(b, streams)
	return []figure{
		{"Opening them, ms", opening},
		{"Holding them, ms a second", s.idles()},
		{"Closing and billing them, ms", s.spends(func() { hangUp(); s.settle() })},
		{"Added memory, MB", megabytes},
		{"The bare proxy's, MB", baselineMegabytes},
	}
}

// hold opens streams that stay silent after their first event, and returns the CPU and the memory that this took.
func (s *server) hold(b *testing.B, streams int) (milliseconds, megabytes float64, hangUp func()) {
	ctx, hangUp := context.WithCancel(b.Context())
	before := s.megabytes("VmRSS")
	milliseconds = s.spends(func() {
		var opening errgroup.Group
		opening.SetLimit(stream.connections)
		for range streams {
			opening.Go(func() error { return s.beginStream(ctx) })
		}
		if err := opening.Wait(); err != nil {
			b.Fatal(err)
		}
	})
	s.served += streams
	return milliseconds, s.megabytes("VmRSS") - before, hangUp
}

func (s *server) beginStream(ctx context.Context) error {
	resp, err := s.open(ctx, smallRequest("held", `"stream":true,`)) //nolint:bodyclose // Hanging up closes it.
	if err != nil {
		return err
	}
	if event, _ := bufio.NewReaderSize(resp.Body, 512).ReadString('\n'); !strings.Contains(event, stream.want) {
		return fmt.Errorf("%s began a stream with %d %s", s.name, resp.StatusCode, event)
	}
	return nil
}

// storedKeys measures a gateway whose database has so many keys, each with limits, a budget and some spend.
func storedKeys(b *testing.B, upstream string, keys int) []figure {
	dir := b.TempDir()
	storeKeys(b, dir, 0, keys)
	spendOnEach(b, dir, keys)
	s := startGateway(b, upstream, "data_dir: "+dir)
	defer s.stop()
	ready := cpu(s.pid)
	for busy := true; busy; { // It reads every budget's spend.
		busy = s.idles() > 100
	}
	budgets, peak := cpu(s.pid)-ready, s.megabytes("VmHWM")
	list := func(path string) float64 {
		return s.spends(func() {
			if n := strings.Count(s.admin(b, path), `"key-`); n < keys {
				b.Fatalf("%s has %d of %d keys", path, n, keys)
			}
		})
	}
	return []figure{
		{"Start, ms", ready.Seconds() * 1000},
		{"Then reading the budgets, ms", budgets.Seconds() * 1000},
		{"Peak memory by then, MB", peak},
		{"Idle, ms a second", s.idles()},
		{"A change to one key, with the next two seconds, ms", s.spends(func() {
			if reply := s.adminCall(b, http.MethodPatch, "/admin/keys/key-1", `{"limits":{"rpm":7}}`); gjson.Get(reply, "limits.rpm").Int() != 7 {
				b.Fatal(reply)
			}
			s.idles()
		})},
		{"The same, by another process, ms", s.spends(func() {
			storeKeys(b, dir, keys, keys+1)
			for !gjson.Get(s.admin(b, fmt.Sprint("/admin/keys/key-", keys)), "name").Exists() {
				time.Sleep(200 * time.Millisecond)
			}
			s.idles()
		})},
		{"/metrics, ms", list("/metrics")},
		{"/admin/keys, ms", list("/admin/keys")},
		{"/admin/limits, ms", list("/admin/limits")},
		{"A small request, µs", s.requestCost(b, small)},
		{"Peak memory, MB", s.megabytes("VmHWM")},
	}
}

// storeKeys adds the keys numbered from first up to end in one transaction, where the admin API would take one for each.
func storeKeys(b *testing.B, dir string, first, end int) {
	db, err := database.Join(b.Context(), dir, "", true)
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	err = db.Transact(b.Context(), func(tx *sql.Tx) error {
		insert, err := tx.Prepare("INSERT INTO api_keys (name, sha256, definition) VALUES ($1, $2, $3)")
		if err != nil {
			return err
		}
		defer insert.Close()
		for i := first; i < end; i++ {
			name := fmt.Sprint("key-", i)
			definition := fmt.Sprintf(`{"name":%q,"limits":{"rpm":600,"tpm":100000},"budget":{"usd":50,"period":"month"}}`, name)
			if _, err := insert.Exec(name, fmt.Sprintf("%x", sha256.Sum256([]byte(name))), definition); err != nil {
				return err
			}
		}
		_, err = tx.Exec("UPDATE key_revision SET revision = revision + 1")
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
}

func spendOnEach(b *testing.B, dir string, keys int) {
	db, err := database.Open(b.Context(), dir, "")
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	records, err := ledger.Open(dir, db, slog.Default())
	if err != nil {
		b.Fatal(err)
	}
	for i := 0; i < keys && err == nil; i++ {
		err = records.Append(&billing.Record{
			ID: ledger.NewID(), Time: time.Now(), Key: fmt.Sprint("key-", i), Model: "gpt-4o", Status: http.StatusOK, Cost: billing.Known(1000),
		})
	}
	if err := errors.Join(err, records.Close(b.Context())); err != nil {
		b.Fatal(err)
	}
}

// longHistory measures the agent request with so many tool rounds, on one connection.
func longHistory(b *testing.B, upstream string, rounds int) []figure {
	s := startGateway(b, upstream, "")
	defer s.stop()
	figures := []figure{{"Request, KB", float64(len(agentRequest("", rounds))) / 1000}}
	for _, w := range []workload{agent, translated, auto} {
		w.body, w.connections = agentRequest(gjson.GetBytes(w.body, "model").Str, rounds), 1
		figures = append(figures, figure{w.name + ", ms", s.requestCost(b, w) / 1000})
	}
	return append(figures, figure{"Peak memory, MB", s.megabytes("VmHWM")})
}
