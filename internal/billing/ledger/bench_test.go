package ledger

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
)

// BenchmarkRecord covers a record's whole way, from its id to the totals.
func BenchmarkRecord(b *testing.B) {
	const batch = 2000
	for _, traffic := range []struct {
		users    int
		replyIDs bool
	}{{1, false}, {1, true}, {100, false}, {batch, false}} {
		b.Run(fmt.Sprintf("users=%d,replyIDs=%t", traffic.users, traffic.replyIDs), func(b *testing.B) {
			l, r := openIn(b, b.TempDir()), sample()
			b.ReportAllocs()
			for i := 1; b.Loop(); i++ {
				r.ID, r.User = NewID(), strconv.Itoa(i%traffic.users)
				if traffic.replyIDs { // A provider's ids are random, so each lands on another page of their index.
					r.ReplyID = "chatcmpl-" + strconv.FormatUint(rand.Uint64(), 36)
				}
				check(l.Append(r))
				if i%batch == 0 {
					check(l.Flush(b.Context()))
				}
			}
		})
	}
}
