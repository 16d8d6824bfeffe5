package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"drover/internal/billing"
)

// variedLedger has requests in blocks, in late blocks, late and in none, and too new for one. A third are as an older gateway writes them.
func variedLedger(t *testing.T) (*Ledger, []*billing.Record) {
	l, random := openIn(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	var all []*billing.Record
	add := func(n int, start time.Time) {
		for range n {
			r := sample()
			r.Time = start.Add(time.Duration(random.Int64N(int64(time.Hour))))
			r.ID, r.Key, r.User = formatID(r.Time.UnixNano(), random.Uint64()), fmt.Sprint("key", random.IntN(3)), fmt.Sprint("user", random.IntN(200))
			r.Team, r.ReplyBody = fmt.Sprint("team", random.IntN(20)), "\x00\"cost_usd\":5,"
			r.Status = []int{200, 200, 200, 200, 429, 503}[random.IntN(6)]
			r.Latency = billing.Millis(time.Duration(random.ExpFloat64()*1e6) * time.Microsecond)
			r.Cost = []billing.Cost{{}, billing.Known(0), billing.Known(7), billing.Known(billing.Money(random.IntN(3e9)))}[random.IntN(4)]
			check(l.Append(r))
			all = append(all, r)
		}
		check(l.Flush(t.Context()))
		must(l.db.Exec("UPDATE requests SET latency = NULL, cost = NULL WHERE replace(labels, 'key=key1', '') <> labels"))
	}
	add(5*blockRows+9, noon)
	must(l.index(t.Context(), time.Now()))
	add(20, noon)
	must(l.index(t.Context(), time.Now()))
	add(20, noon)
	add(20, noon.Add(time.Hour))
	var blocks, late int
	check(l.db.QueryRow("SELECT (SELECT count(*) FROM request_blocks WHERE term = ''), (SELECT count(*) FROM late_requests)").Scan(&blocks, &late))
	if blocks < 20 || late < 15 {
		t.Fatalf("%d blocks and %d late requests", blocks, late)
	}
	return l, all
}

func measureOf(r *billing.Record, m Measure) int64 {
	switch {
	case m == Latency:
		return time.Duration(r.Latency).Microseconds()
	case m == "":
		return 0
	case r.Cost.Known:
		return int64(r.Cost.Amount)
	}
	return -1
}

func idsOf(records []json.RawMessage) (ids []string) {
	for _, record := range records {
		ids = append(ids, gjson.GetBytes(record, "id").Str)
	}
	return ids
}

func TestSearchesPageBothWaysThroughExactlyTheirMatches(t *testing.T) {
	defer func(usual int) { blocksPerQuery = usual }(blocksPerQuery)
	blocksPerQuery = 7
	l, all := variedLedger(t)
	labels := func(name Dimension, value string) Filter { return Filter{Labels: map[Dimension]string{name: value}} }
	for name, test := range map[string]struct {
		Search
		matches func(*billing.Record) bool
	}{
		"all":          {Search{}, func(*billing.Record) bool { return true }},
		"a user":       {Search{Filter: labels(User, "user7")}, func(r *billing.Record) bool { return r.User == "user7" }},
		"a key's 429s": {Search{Filter: labels(Key, "key1"), Status: 429}, func(r *billing.Record) bool { return r.Key == "key1" && r.Status == 429 }},
		"two teams":    {Search{Filter: Filter{Teams: Teams{"team3", "team4"}}}, func(r *billing.Record) bool { return r.Team == "team3" || r.Team == "team4" }},
		"a key in two teams": {Search{Filter: Filter{Labels: map[Dimension]string{Key: "key2"}, Teams: Teams{"team3", "team4"}}, Status: 200},
			func(r *billing.Record) bool {
				return r.Key == "key2" && (r.Team == "team3" || r.Team == "team4") && r.Status == 200
			}},
		"late failures": {Search{Filter: Filter{From: noon.Add(40 * time.Minute)}, Failed: true},
			func(r *billing.Record) bool { return r.Status >= 400 && !r.Time.Before(noon.Add(40*time.Minute)) }},
		"slow and cheap": {Search{Ranges: map[Measure]Range{Latency: {2e6, AnyValue.Max}, Cost: {0, 7}}},
			func(r *billing.Record) bool {
				return measureOf(r, Latency) >= 2e6 && r.Cost.Known && r.Cost.Amount <= 7
			}},
	} {
		for _, sort := range []Measure{"", Latency, Cost} {
			t.Run(name+" by "+string(sort), func(t *testing.T) {
				matches := slices.DeleteFunc(slices.Clone(all), func(r *billing.Record) bool { return !test.matches(r) })
				slices.SortFunc(matches, func(a, b *billing.Record) int {
					return cmp.Or(cmp.Compare(measureOf(b, sort), measureOf(a, sort)), cmp.Compare(b.ID, a.ID))
				})
				var want []string
				for _, r := range matches {
					want = append(want, r.ID)
				}
				s := test.Search
				s.Sort, s.Limit = sort, len(want)/4+1
				pages := slices.Collect(slices.Chunk(want, s.Limit))
				turnTo := func(i int) Page {
					page := must(l.Requests(t.Context(), s))
					if got := idsOf(page.Records); !slices.Equal(got, pages[i]) || (page.Prev == "") != (i == 0) || (page.Next == "") != (i == len(pages)-1) {
						t.Fatalf("page %d from %q has %v between %q and %q, want %v", i, s.Cursor, got, page.Prev, page.Next, pages[i])
					}
					return page
				}
				page := turnTo(0)
				for i := 1; i < len(pages); i++ {
					s.Cursor = page.Next
					page = turnTo(i)
				}
				for i := len(pages) - 2; i >= 0; i-- {
					s.Cursor = page.Prev
					page = turnTo(i)
				}
			})
		}
	}
}

func TestASearchReadsOnlyTheBlocksThatMayMatch(t *testing.T) {
	l, all := variedLedger(t)
	// No block knows of this change, so only a search that reads them all can see it.
	must(l.db.Exec("UPDATE requests SET status = 418, latency = 99000000 WHERE id = $1", slices.MinFunc(all[:blockRows], func(a, b *billing.Record) int { return cmp.Compare(a.ID, b.ID) }).ID))
	for _, s := range []Search{{Status: 418, Limit: 1}, {Ranges: map[Measure]Range{Latency: {98e6, 100e6}}, Limit: 1}} {
		if page := must(l.Requests(t.Context(), s)); len(page.Records) > 0 {
			t.Errorf("%+v read every block", s)
		}
	}
}

func TestALaterPageOfASortSkipsTheBlocksThatEarlierOnesHaveExhausted(t *testing.T) {
	l, r := openIn(t, t.TempDir()), sample()
	idAt := func(n int) string { return formatID(noon.UnixNano(), uint64(n)) }
	for n := range 3 * blockRows {
		r.ID, r.Cost = idAt(n), billing.Known(1)
		if n%blockRows == 0 {
			r.Cost = billing.Known(billing.Money(9000 - n))
		}
		check(l.Append(r))
	}
	check(l.Flush(t.Context()))
	must(l.index(t.Context(), time.Now()))
	s := Search{Sort: Cost, Limit: 1}
	s.Cursor = must(l.Requests(t.Context(), s)).Next
	must(l.db.Exec("UPDATE requests SET cost = 8999 WHERE id = $1", idAt(1))) // Only a search that reads the first block again sees this.
	if got := idsOf(must(l.Requests(t.Context(), s)).Records); !slices.Equal(got, []string{idAt(blockRows)}) {
		t.Errorf("the second page has %v", got)
	}
}

func TestASearchSkipsABlockInWhichItsFiltersDoNotMeet(t *testing.T) {
	l, r := openIn(t, t.TempDir()), sample()
	for i := range blockRows {
		r.ID, r.Key, r.Model = formatID(noon.UnixNano(), uint64(i)), fmt.Sprint("key", i%2), fmt.Sprint("model", i%2)
		if i == blockRows-1 {
			r.Model = "last"
		}
		check(l.Append(r))
	}
	check(l.Flush(t.Context()))
	must(l.index(t.Context(), time.Now()))
	must(l.db.Exec("UPDATE requests SET labels = replace(labels, 'model0', 'model1')")) // Only a search that reads the block sees this.
	for labels, want := range map[[2]string]int{{"key0", "model1"}: 0, {"key1", "last"}: 1} {
		s := Search{Filter: Filter{Labels: map[Dimension]string{Key: labels[0], Model: labels[1]}}, Limit: 9}
		if got := len(must(l.Requests(t.Context(), s)).Records); got != want {
			t.Errorf("%v has %d requests, want %d", labels, got, want)
		}
	}
}

func TestRetentionDeletesTheBlocksOfDeletedRequests(t *testing.T) {
	l, _ := variedLedger(t)
	l.Retain(time.Since(noon.Add(3 * time.Hour)))
	check(l.prune(t.Context()))
	var left int
	if check(l.db.QueryRow("SELECT count(*) FROM request_blocks").Scan(&left)); left > 0 {
		t.Errorf("%d rows are left", left)
	}
}

func TestACursorOfAnotherOrderIsRefused(t *testing.T) {
	for text, sort := range map[string]Measure{"req_1": Cost, "latency.5.req_1": Cost, "cost.5.req_1": "", "cost.x.req_1": Cost, "prev.": ""} {
		if _, err := parseCursor(text, sort); err == nil {
			t.Errorf("%q passed under %q", text, sort)
		}
	}
}
