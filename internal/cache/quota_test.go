package cache

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"drover/internal/rawjson"
)

func TestAFloodOfTurnsAndResponsesCostsOnlyItsOwnKey(t *testing.T) {
	store, quota := NewLocal(64<<20), NewQuota(1<<20)
	defer store.Close()
	turns, responses := NewTurns(store), NewResponses(store)
	turns.Quota, responses.Quota = quota, quota
	large := &Turn{Shown: rawjson.Text(strings.Repeat("a", 20<<10))}
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(turns.Remember(t.Context(), "quiet", "first", large))
	for i := range 200 {
		check(turns.Remember(t.Context(), "flood", strconv.Itoa(i), large))
		check(responses.Set(t.Context(), "flood", []byte{byte(i)}, &Response{}, time.Hour))
	}
	quiet, flood := must(turns.Recall(t.Context(), "quiet", []string{"first"})), must(turns.Recall(t.Context(), "flood", []string{"0", "199"}))
	if quiet[0] == nil || flood[0] != nil || flood[1] == nil || must(responses.Get(t.Context(), []byte{0})) != nil {
		t.Error("want the quiet key's turn and the flood's newest kept, and the flood's oldest gone")
	}
}
