package ledger

import (
	"slices"
	"strconv"
	"testing"

	"drover/internal/billing"
)

func TestOnlyAKeysOwnTagsCountTowardItsBound(t *testing.T) {
	var counts tagCounts
	r := sample()
	reported := func(key string, tags ...string) []string {
		r.Key, r.Tags = key, tags
		return counts.reported(r)
	}
	for i := range maxTagsAnHour {
		reported("flood", strconv.Itoa(i))
	}
	if got := reported("flood", "7", "new"); !slices.Equal(got, []string{"7", otherTags}) {
		t.Errorf("past the bound, the tags are %q", got)
	}
	if got := reported("quiet", "new"); !slices.Equal(got, []string{"new"}) {
		t.Errorf("another key's tags are %q", got)
	}
}

func TestOnlyAnAccountWithSpendInTheSpoolWaitsForAFlush(t *testing.T) {
	var u unmoved
	ann, bob := billing.Account{Key: "k", User: "ann"}, billing.Account{Key: "k", User: "bob"}
	if !u.has(bob) {
		t.Error("an earlier process's spool may hold anyone's spend")
	}
	flushed := u.beginFlush()
	u.add(&billing.Record{Key: "k", User: "ann", Cost: billing.Known(1)})
	flushed()
	if !u.has(ann) || !u.has(billing.Account{Key: "k"}) || u.has(bob) {
		t.Errorf("after a flush that began too early, the accounts are %v", u.accounts)
	}
	u.beginFlush()()
	if u.has(ann) {
		t.Error("the spend has been moved")
	}
}
