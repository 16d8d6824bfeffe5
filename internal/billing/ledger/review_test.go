package ledger

import (
	"database/sql"
	"testing"
	"time"
)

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
