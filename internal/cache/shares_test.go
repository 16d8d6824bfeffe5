package cache

import (
	"strconv"
	"strings"
	"testing"
)

func TestAKeyOverItsShareLosesOnlyItsOwnOldestEntries(t *testing.T) {
	store := NewLocal(2 * shareBytes)
	defer store.Close()
	tools, flooder := NewTools(store), Scope{Key: "flooder"}
	remember(t, tools, call("t", ann, `0`, ""), `1`)
	const many = 3 * shareBytes / MaxResultBytes
	large := strings.Repeat("1", MaxResultBytes)
	for i := range many {
		remember(t, tools, call("t", flooder, strconv.Itoa(i), ""), large)
	}
	wantResult(t, tools, call("t", ann, `0`, ""), `1`)
	wantRemoved(t, must(tools.Invalidate(t.Context(), call("t", flooder, strconv.Itoa(many-1), ""))), 1)
	wantRemoved(t, must(tools.Clear(t.Context(), "t", flooder)), shareBytes/MaxResultBytes-2)
}
