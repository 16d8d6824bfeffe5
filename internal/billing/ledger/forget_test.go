package ledger

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"reflect"
	"testing"
	"time"

	"drover/internal/billing"
)

func unaudited(*sql.Tx) error { return nil }

func TestForgettingReachesEveryKindOfRowAndAReplicaThatIsDown(t *testing.T) {
	l, all := variedLedger(t)
	want := 0
	for _, r := range all {
		want += int(oneIf(r.User == "user7"))
	}
	dir := t.TempDir()
	down := must(Open(dir, l.db, slog.New(slog.DiscardHandler)))
	down.stop()
	down.running.Wait()
	spooled := sample()
	spooled.User = "user7"
	check(down.Append(spooled))
	down.spool.close()

	before := must(l.Report(t.Context(), []Dimension{Key, Hour}, Filter{}))
	if got := must(l.Forget(t.Context(), "user7", unaudited)); got != want || want == 0 {
		t.Errorf("%d records were changed, want %d", got, want)
	}
	if after := must(l.Report(t.Context(), []Dimension{Key, Hour}, Filter{})); !reflect.DeepEqual(after, before) {
		t.Errorf("the totals were %v, and are %v", before, after)
	}
	check(must(Open(dir, l.db, slog.New(slog.DiscardHandler))).Close(t.Context()))
	var requests int64
	for _, group := range must(l.Report(t.Context(), []Dimension{User, Hour}, Filter{})) {
		requests += group.Requests
	}
	var named int
	check(l.db.QueryRow(`SELECT (SELECT count(*) FROM requests WHERE record LIKE '%"user7"%' OR labels LIKE $1) +
		(SELECT count(*) FROM totals WHERE end_user = 'user7') + (SELECT count(*) FROM request_blocks WHERE term = 'user=user7')`, "%=user7\n%").Scan(&named))
	if named > 0 || requests != int64(len(all)+1) {
		t.Errorf("%d rows have the name, and the totals by user have %d of %d requests", named, requests, len(all)+1)
	}

	spooled.ID = NewID()
	check(l.Append(spooled))
	if spent := must(l.Spent(t.Context(), billing.Account{Key: "shop", User: "user7"}, noon)); spent != 7 {
		t.Errorf("a user who came back has spent %d", spent)
	}
}

func TestAPurgeIsRepeatedUntilItSucceeds(t *testing.T) {
	l := openIn(t, t.TempDir())
	must(l.Forget(t.Context(), "ann", unaudited))
	calls := 0
	for _, fault := range []error{errors.New("Redis is away"), nil, nil} {
		err := l.PurgeForgotten(t.Context(), func(_ context.Context, digest string) error {
			calls += int(oneIf(digest == billing.UserDigest("ann")))
			return fault
		})
		if !errors.Is(err, fault) {
			t.Fatal(err)
		}
	}
	if calls != 2 {
		t.Errorf("%d purges", calls)
	}
}

// A long Forget outlasts indexAfter, so a block is made of requests from before it and since.
func TestAUserWhoReturnsDuringALongForgetIsStillFound(t *testing.T) {
	l, r := openIn(t, t.TempDir()), sample()
	for range blockRows - 1 {
		r.ID = NewID()
		check(l.Append(r))
	}
	check(l.Flush(t.Context()))
	now := NewID()
	must(l.anonymizeRequests(t.Context(), "ann"))
	r.ID, r.User = NewID(), "ann"
	check(l.Append(r))
	check(l.Flush(t.Context()))
	must(l.index(t.Context(), time.Now()))
	check(l.alone(t.Context(), func(tx *sql.Tx) error { return unindexUser(t.Context(), tx, "ann", now) }))

	if page := must(l.Requests(t.Context(), Search{Filter: Filter{Labels: map[Dimension]string{User: "ann"}}, Limit: 9})); len(page.Records) != 1 {
		t.Errorf("a search finds %d of the user's 1 request", len(page.Records))
	}
	if records := must(l.Forget(t.Context(), "ann", unaudited)); records != 1 {
		t.Errorf("forgetting again reaches %d of the user's 1 request", records)
	}
	var named int
	if check(l.db.QueryRow("SELECT count(*) FROM request_blocks WHERE term = 'user=ann'").Scan(&named)); named > 0 {
		t.Errorf("%d blocks have the name", named)
	}
}
