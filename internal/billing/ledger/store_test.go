package ledger

import (
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"drover/internal/billing"
)

func TestReplicasAddToTheSameTotalsAtOnce(t *testing.T) {
	first := openIn(t, t.TempDir())
	second := must(Open(t.TempDir(), first.db, slog.New(slog.DiscardHandler)))
	defer second.Close(t.Context())
	var replicas sync.WaitGroup
	for _, l := range []*Ledger{first, second} {
		replicas.Go(func() {
			for i := range 400 {
				r := sample()
				r.User = strconv.Itoa(i % 40)
				check(l.Append(r))
				if i%40 == 39 {
					check(l.Flush(t.Context()))
				}
			}
		})
	}
	replicas.Wait()
	wantStored(t, first, 800)
}

func TestBytesThatAreNotTextDoNotHoldUpTheSpool(t *testing.T) {
	l, r := openIn(t, t.TempDir()), sample()
	r.User, r.ReplyBody = "a\x00\xff", "b\x00\xfe"
	check(l.Append(r))
	wantStored(t, l, 1)
}

func TestRetentionDeletesOldRecordsInBatchesAndKeepsTotals(t *testing.T) {
	l, r := openIn(t, t.TempDir()), sample()
	check(l.Append(r))
	const old = pruneBatch + 2
	for i := range uint64(old) {
		r.ID = formatID(time.Now().Add(-2*time.Hour).UnixNano(), i)
		check(l.Append(r))
	}
	check(l.Flush(t.Context()))
	for _, step := range []struct {
		retention time.Duration
		left      int
	}{{0, old + 1}, {3 * time.Hour, old + 1}, {time.Hour, 3}, {time.Hour, 1}, {time.Hour, 1}} {
		l.Retain(step.retention)
		check(l.prune(t.Context()))
		if left := len(must(l.Requests(t.Context(), Search{Limit: old + 1})).Records); left != step.left {
			t.Fatalf("%d records are left under %v, want %d", left, step.retention, step.left)
		}
	}
	if spent := must(l.Spent(t.Context(), billing.Account{Key: "shop"}, time.Time{})); spent != 7*(old+1) {
		t.Errorf("the totals hold %d", spent)
	}
}

func TestScoresSentTogetherCountOnceInEveryRollup(t *testing.T) {
	l, r := openIn(t, t.TempDir()), sample()
	r.User, r.Tags = "ann", []string{"x", "y"}
	check(l.Append(r))
	var senders sync.WaitGroup
	for i := range 4 {
		senders.Go(func() { must(l.Score(t.Context(), "shop", r.ID, float64(i)/4)) })
	}
	senders.Wait()
	must(l.Score(t.Context(), "shop", r.ID, 0.3))
	for _, by := range [][]Dimension{{Day}, {Hour}, {Tag}, {User}, {User, Model}, {User, Hour}} {
		if g := must(l.Report(t.Context(), by, Filter{}))[0]; g.Requests != 1 || g.Scored != 1 || g.MeanScore != 0.3 {
			t.Errorf("by %v: %+v", by, g)
		}
	}
}
