package ledger

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

// BenchmarkRecord covers a record's whole way, from its id to the totals.
func BenchmarkRecord(b *testing.B) {
	const batch = 2000
	for _, users := range []int{1, 100, batch} {
		b.Run(fmt.Sprintf("users=%d", users), func(b *testing.B) {
			l, r := openIn(b, b.TempDir()), sample()
			b.ReportAllocs()
			for i := 1; b.Loop(); i++ {
				r.ID, r.User = NewID(), strconv.Itoa(i%users)
				check(l.Append(r))
				if i%batch == 0 {
					check(l.Flush(b.Context()))
				}
			}
		})
	}
}

var monthRecords = flag.Int("records", 50_000, "how many records BenchmarkMonthReport's month has")

func BenchmarkMonthReport(b *testing.B) {
	l, start := openIn(b, b.TempDir()), noon.Truncate(24*time.Hour)
	loadMonth(b, l, start)
	month := Filter{From: start, To: start.AddDate(0, 0, 30)}
	for _, by := range []Dimension{Model, Key, Day, User} {
		b.Run("by="+string(by), func(b *testing.B) {
			var requests int64
			for b.Loop() {
				requests = 0
				for _, group := range must(l.Report(b.Context(), []Dimension{by}, month)) {
					requests += group.Requests
				}
			}
			if requests != int64(*monthRecords) {
				b.Fatalf("the report has %d requests", requests)
			}
		})
	}
}

// loadMonth spreads records evenly over 30 days, 8 models, 4 tags and 2,000 end users
// of 50 keys. To save minutes it adds only their totals, which are all that a report reads.
func loadMonth(b *testing.B, l *Ledger, start time.Time) {
	random, r := rand.New(rand.NewPCG(1, 2)), sample()
	for day := range 30 {
		batch := sums[series]{}
		for i := day; i < *monthRecords; i += 30 {
			user, model := random.IntN(2000), random.IntN(8)
			r.User, r.Key, r.Team = fmt.Sprint("user-", user), fmt.Sprint("key-", user%50), fmt.Sprint("team-", user%5)
			r.Model, r.Provider, r.Tier = fmt.Sprint("model-", model), fmt.Sprint("provider-", model%4), fmt.Sprint("tier-", model%3)
			r.Tags = []string{fmt.Sprint("tag-", random.IntN(4))}
			e := entry{time: start.Unix() + int64(day*daySeconds+random.IntN(daySeconds)), labels: string(appendLabels(nil, r, r.Tags))}
			batch.add(seriesOf(&e), new(countsOf(r)))
		}
		check(l.db.Transact(b.Context(), func(tx *sql.Tx) error { return l.addTotals(b.Context(), tx, batch) }))
	}
}
