package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/billing"
)

func TestReportsAgreeWithTheRecordsWhicheverRollupsTheyRead(t *testing.T) {
	l, random := openIn(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	oneOf := func(values ...string) string { return values[random.IntN(len(values))] }
	var all []*billing.Record
	for range 300 {
		r := sample()
		r.Time, r.Cost = noon.Add(time.Duration(random.IntN(96))*time.Hour), billing.Known(billing.Money(1+random.IntN(1000)))
		r.Model, r.User, r.Route, r.Task = oneOf("a", "B", "é"), oneOf("", "ann", "bo"), oneOf("", "auto"), oneOf("", "chat")
		r.Tags = []string{"x", "y"}[:random.IntN(3)]
		check(l.Append(r))
		all = append(all, r)
	}
	check(l.Flush(t.Context()))
	valueOf := func(r *billing.Record, d Dimension) string {
		return cmp.Or(r.Time.Truncate(time.Hour).Format(d.Layout()), map[Dimension]string{Model: r.Model, User: r.User, Route: r.Route, Task: r.Task}[d])
	}
	hour := func(n time.Duration) time.Time { return noon.Truncate(24 * time.Hour).Add(n * time.Hour) }
	for _, by := range [][]Dimension{{Model}, {User}, {Day}, {Hour, Route}, {Model, Route}, {Task, Day, User}} {
		for _, labels := range []map[Dimension]string{nil, {User: "ann"}, {Route: "auto"}, {Tag: "y"}} {
			for _, span := range [][2]time.Time{{}, {hour(15)}, {{}, hour(50)}, {hour(15), hour(80)}, {hour(20), hour(30)}, {hour(24), hour(72)}} {
				sums := map[string]billing.Money{}
				for _, r := range all {
					matches := !r.Time.Before(span[0]) && (span[1].IsZero() || r.Time.Before(span[1]))
					for name, value := range labels {
						matches = matches && (valueOf(r, name) == value || slices.Contains(r.Tags, value))
					}
					var values []string
					for _, d := range by {
						values = append(values, valueOf(r, d))
					}
					if matches {
						sums[strings.Join(values, "\t")] += r.Cost.Amount
					}
				}
				var got, want []string
				for _, group := range slices.Sorted(maps.Keys(sums)) {
					want = append(want, fmt.Sprint(group, sums[group]))
				}
				for _, g := range must(l.Report(t.Context(), by, Filter{From: span[0], To: span[1], Labels: labels})) {
					got = append(got, fmt.Sprint(strings.Join(g.Values, "\t"), g.Cost.Amount))
				}
				if !slices.Equal(got, want) {
					t.Fatalf("by %v, with %v, in %v:\n got %q\nwant %q", by, labels, span, got, want)
				}
				var dearest []billing.Money
				check(must(l.Dearest(t.Context(), by, Filter{From: span[0], To: span[1], Labels: labels}, 2)).Each(func(g Group) error {
					dearest = append(dearest, g.Cost.Amount)
					return nil
				}))
				costs := slices.SortedFunc(maps.Values(sums), func(a, b billing.Money) int { return cmp.Compare(b, a) })
				if !slices.Equal(dearest, costs[:min(2, len(costs))]) {
					t.Fatalf("by %v, with %v, in %v, the dearest are %v of %v", by, labels, span, dearest, costs)
				}
			}
		}
	}
}

func TestALargeExportWaitsOnDiskAndLeavesTheDatabaseFree(t *testing.T) {
	l, r, by := openIn(t, t.TempDir()), sample(), []Dimension{User, Prompt}
	const users = groupsInMemory + 50
	for i := range users {
		r.ID, r.User, r.Savings.Routing = NewID(), fmt.Sprint("a\tb\n", i), billing.Money(-i)
		check(l.Append(r))
	}
	check(l.Flush(t.Context()))
	export := must(l.Export(t.Context(), by, Filter{}, users))
	want := must(l.Report(t.Context(), by, Filter{}))
	for range 2 {
		var got []Group
		check(export.Each(func(g Group) error {
			got = append(got, g)
			return nil
		}))
		if len(got) != users || !reflect.DeepEqual(got, want) {
			t.Fatalf("the export's %d groups differ from the report's %d", len(got), len(want))
		}
	}
	if len(export.first) != groupsInMemory {
		t.Errorf("%d groups are in memory", len(export.first))
	}
	export.Close()
	if _, err := l.Export(t.Context(), by, Filter{}, users-1); err == nil || !strings.Contains(err.Error(), "groups") {
		t.Errorf("past its limit, an export gave %v", err)
	}
	if files := must(os.ReadDir(l.spool.dir)); len(files) > 0 {
		t.Errorf("%v is left", files)
	}
}

func TestARequestWaitsForNeitherReportsNorRetention(t *testing.T) {
	l, r := openIn(t, t.TempDir()), sample()
	r.User, r.Run = "ann", &billing.Run{ID: firstRunID(noon), Session: "order-1", Started: noon}
	check(l.Append(r))
	check(l.Flush(t.Context()))

	// Each of these stops halfway, with all that it holds, until the request has been served.
	served, finish := context.WithCancel(t.Context())
	var stopped, ended sync.WaitGroup
	defer ended.Wait()
	defer finish()
	stop := func() error {
		stopped.Done()
		<-served.Done()
		return served.Err()
	}
	stopped.Add(2)
	for range 2 {
		ended.Go(func() {
			_ = l.eachGroup(t.Context(), []Dimension{User}, Filter{}, 9, func([]string, *counts) error { return stop() })
		})
	}
	stopped.Wait()
	r.ID = NewID()
	check(l.Append(r))
	check(l.Flush(t.Context()))

	stopped.Add(1)
	ended.Go(func() {
		_ = l.db.Transact(t.Context(), func(tx *sql.Tx) error {
			must(tx.Exec("DELETE FROM requests"))
			must(tx.Exec("DELETE FROM runs"))
			return stop()
		})
	})
	stopped.Wait()
	if spent := must(l.Spent(t.Context(), billing.Account{Key: "shop", User: "ann"}, time.Time{})); spent != 14 {
		t.Errorf("the end user has spent %d", spent)
	}
	if run, _, err := l.RunNamed(t.Context(), "shop", "order-1", noon); run == nil {
		t.Errorf("the run was not found: %v", err)
	}
	r.ID = NewID()
	check(l.Ready())
	check(l.Append(r))
}

func TestATeamsRunsArePagedAcrossAllOfItsKeys(t *testing.T) {
	l, r := openIn(t, t.TempDir()), sample()
	var want []string
	for i := range 200 {
		r.ID, r.Key, r.Team = NewID(), fmt.Sprint("key", i%7), "retail"
		r.Run = &billing.Run{ID: firstRunID(noon.Add(time.Duration(i))), Started: noon}
		if i%10 == 0 {
			r.Team = "lab"
		} else {
			want = append(want, r.Run.ID)
		}
		check(l.Append(r))
	}
	check(l.Flush(t.Context()))
	var got []string
	for s := (RunSearch{Teams: Teams{"retail"}, Limit: 25}); got == nil || s.Cursor != ""; {
		page := must(l.Runs(t.Context(), s))
		got, s.Cursor = append(got, page.Runs[0].ID), page.Next
		for _, run := range page.Runs[1:] {
			got = append(got, run.ID)
		}
	}
	if slices.Reverse(got); !slices.Equal(got, want) {
		t.Errorf("the pages have %d runs, want %d in order", len(got), len(want))
	}
}
