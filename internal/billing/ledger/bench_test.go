package ledger

import (
	"fmt"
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

// BenchmarkMonthReport has 20 keys use 5 models every day. More requests would add no rows.
func BenchmarkMonthReport(b *testing.B) {
	l, r := openIn(b, b.TempDir()), sample()
	for i := range 30 * 20 * 5 {
		r.ID, r.Time = NewID(), noon.AddDate(0, 0, i/100)
		r.Key, r.Model = strconv.Itoa(i%100/5), strconv.Itoa(i%5)
		check(l.Append(r))
	}
	check(l.Flush(b.Context()))
	for b.Loop() {
		must(l.Report(b.Context(), []Dimension{Model}, Filter{From: noon.Truncate(24 * time.Hour)}))
	}
}
