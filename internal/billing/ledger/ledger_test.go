package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/test/databasetest"
)

var noon = time.Date(2026, 3, 10, 12, 30, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// openIn opens a ledger that moves records only when it is asked to.
func openIn(t testing.TB, dir string) *Ledger {
	db := databasetest.Open(t, dir)
	l := must(Open(dir, db, slog.New(slog.DiscardHandler)))
	l.stop()
	l.running.Wait()
	t.Cleanup(func() { check(l.Close(context.Background())) })
	return l
}

func sample() *billing.Record {
	usage := chat.Usage{Prompt: 1200, Cached: 1000, Completion: 80}
	return &billing.Record{
		ID: NewID(), Time: noon, Key: "shop", Team: "retail", API: chat.Completions,
		Requested: "auto", Model: "small", Provider: "local", Tier: "simple", Status: 200, Attempts: 1,
		Usage: usage, Cost: billing.Known(7), Baseline: billing.Known(20), Savings: billing.Savings{Routing: 13},
		Latency: billing.Millis(812 * time.Millisecond),
		Steps: []billing.Step{
			{Kind: billing.RouteStep, Model: "small", Detail: "score 13 is below 100"},
			{Kind: billing.ModelStep, Model: "small", Provider: "local", Status: 200, Usage: &usage, Cost: billing.Known(7)},
		},
	}
}

// refusal is the record of a request that reached no model.
func refusal() *billing.Record {
	return &billing.Record{ID: NewID(), Time: noon, Key: "shop", Status: 503}
}

func frame() []byte { return new(encoder).encode(sample(), sample().Tags) }

// wantStored checks that both the records and the totals hold n samples.
func wantStored(t *testing.T, l *Ledger, n int) {
	t.Helper()
	spent := must(l.Spent(t.Context(), billing.Account{Key: "shop"}, time.Time{}))
	page := must(l.Requests(t.Context(), Search{Limit: n + 1}))
	if len(page.Records) != n || spent != billing.Money(7*n) {
		t.Fatalf("%d records and %d spent, want %d and %d", len(page.Records), spent, n, 7*n)
	}
}

// fill sets every field under v, so that one added to Record cannot be forgotten.
func fill(v reflect.Value, n *int64) {
	*n += 1000
	switch v.Kind() {
	case reflect.Float64:
		v.SetFloat(0.25)
	case reflect.String:
		v.SetString("a \"text\"\n" + time.Duration(*n).String())
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(*n)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), n)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), n)
	default:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, n)
			}
		}
	}
}

func TestRecordJSONEqualsEncodingJSON(t *testing.T) {
	var full billing.Record
	fill(reflect.ValueOf(&full).Elem(), new(int64))
	for _, r := range []*billing.Record{&full, sample(), {Steps: []billing.Step{}}} {
		var w recordWriter
		w.record(r)
		if want := must(json.Marshal(r)); !bytes.Equal(w.Bytes(), want) {
			t.Errorf("got  %s\nwant %s", w.Bytes(), want)
		}
	}
}

func TestEncodingDoesNotAllocate(t *testing.T) {
	e, r := new(encoder), sample()
	if n := testing.AllocsPerRun(10, func() { e.encode(r, r.Tags) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestRecordsReachTheDatabaseUnasked(t *testing.T) {
	dir := t.TempDir()
	db := databasetest.Open(t, dir)
	l := must(Open(dir, db, slog.New(slog.DiscardHandler)))
	defer l.Close(t.Context())
	r := sample()
	check(l.Append(r))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := l.Request(t.Context(), r.ID); err == nil {
			return
		}
	}
	t.Fatal("the record never arrived")
}

func TestConcurrentAppendsCountOnce(t *testing.T) {
	l := openIn(t, t.TempDir())
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for i := range 100 {
				check(l.Append(sample()))
				if i%40 == 0 {
					check(l.Flush(t.Context()))
				}
			}
		})
	}
	writers.Wait()
	wantStored(t, l, 400)
	if left := must(os.ReadDir(l.spool.dir)); len(left) > 0 || l.spool.size.Load() != 0 {
		t.Errorf("the spool still has %v, of %d bytes", left, l.spool.size.Load())
	}
}

func TestStartReplaysWhatACrashLeft(t *testing.T) {
	a, b, c := frame(), frame(), frame()
	flipped, newer := slices.Clone(b), slices.Clone(b)
	flipped[100]++
	newer[len(frameMark)-1]++
	tests := []struct {
		name    string
		files   [][]byte
		want    int
		damaged bool
	}{
		{"an empty file", [][]byte{nil}, 0, false},
		{"a torn body", [][]byte{slices.Concat(a, b[:50]), c}, 2, false},
		{"a torn header", [][]byte{slices.Concat(a, b[:5])}, 1, false},
		{"a file that was committed", [][]byte{slices.Concat(a, b), slices.Concat(a, b)}, 2, false},
		{"a file that was partly committed", [][]byte{b, slices.Concat(a, b, c, c)}, 3, false},
		{"a flipped byte", [][]byte{slices.Concat(a, flipped, c)}, 2, true},
		{"zeros at the end", [][]byte{slices.Concat(a, make([]byte, 99))}, 1, true},
		{"a newer version", [][]byte{newer}, 0, true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			spool := filepath.Join(dir, "spool")
			check(os.Mkdir(spool, 0o700))
			for _, data := range test.files {
				check(os.WriteFile(filepath.Join(spool, NewID()+segmentSuffix), data, 0o600))
			}
			wantStored(t, openIn(t, dir), test.want)
			if kept := must(os.ReadDir(spool)); (len(kept) > 0) != test.damaged {
				t.Errorf("kept %v", kept)
			}
		})
	}
}

func TestSpoolWaitsOutADatabaseFailureUpToItsBound(t *testing.T) {
	l := openIn(t, t.TempDir())
	l.spool.limit = int64(len(frame())) * 5 / 2
	must(l.db.Exec("ALTER TABLE totals RENAME TO away"))
	for range 3 {
		check(l.Ready())
		check(l.Append(sample()))
		if l.Flush(t.Context()) == nil {
			t.Fatal("Flush succeeded without its table")
		}
	}
	if err := l.Append(refusal()); !errors.Is(err, errSpoolFull) {
		t.Errorf("a refusal past the bound gave %v", err)
	}
	must(l.db.Exec("ALTER TABLE away RENAME TO totals"))
	wantStored(t, l, 3)
	check(l.Ready())
}

func TestRecordsThatTheDiskRefusesAreKeptIfTheyBillSomething(t *testing.T) {
	l := openIn(t, t.TempDir())
	check(os.Remove(l.spool.dir))
	hungUp := sample()
	hungUp.Status = 499
	for _, r := range []*billing.Record{sample(), refusal(), hungUp} {
		if l.Append(r) == nil {
			t.Fatal("Append succeeded without a spool")
		}
	}
	wantStored(t, l, 2)
	if l.Append(sample()) == nil || l.Ready() == nil {
		t.Fatal("the fault cleared before its cause")
	}
	check(os.Mkdir(l.spool.dir, 0o700))
	wantStored(t, l, 3)
	check(l.Ready())
	check(l.Append(sample()))
	wantStored(t, l, 4)
}

func TestSpentCountsOneAccountSinceADay(t *testing.T) {
	l := openIn(t, t.TempDir())
	for i, a := range []billing.Account{
		{Team: "retail", Key: "shop", User: "ann"}, {Team: "retail", Key: "shop", User: "ann"},
		{Team: "retail", Key: "shop"}, {Team: "retail", Key: "till", User: "ann"}, {Key: "lab"},
	} {
		r := sample()
		r.Team, r.Key, r.User, r.Tags = a.Team, a.Key, a.User, []string{"x", "y"}
		r.Time, r.Cost = noon.AddDate(0, 0, i), billing.Known(1<<i)
		check(l.Append(r))
	}
	tomorrow, _ := billing.Day.Span(noon.AddDate(0, 0, 1))
	for account, want := range map[billing.Account][2]billing.Money{
		{Team: "retail"}: {15, 14}, {Key: "shop"}: {7, 6}, {Key: "shop", User: "ann"}: {3, 2}, {Key: "none"}: {0, 0},
	} {
		got := [2]billing.Money{must(l.Spent(t.Context(), account, time.Time{})), must(l.Spent(t.Context(), account, tomorrow))}
		if got != want {
			t.Errorf("%+v spent %d, want %d", account, got, want)
		}
	}
}

func TestOnPostgres(t *testing.T) { databasetest.RerunOnPostgres(t) }
