package ledger

import (
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"

	"drover/internal/billing"
)

func FuzzDamageToOneFrameLosesNoOther(f *testing.F) {
	f.Add("ann", uint16(5), []byte{})
	f.Add("\"\\\x00"+frameMark, uint16(40), []byte(frameMark+"\xff\xff\xff\x7f\x00\x00\x00\x00"))
	f.Add("é", uint16(0), make([]byte, 64))
	f.Fuzz(func(t *testing.T, user string, cut uint16, junk []byte) {
		var e encoder
		first, torn, last := sample(), sample(), sample()
		first.User, last.User = user, user
		frame := slices.Clone(e.encode(torn, torn.Tags))
		spool := slices.Concat(slices.Clone(e.encode(first, first.Tags)), frame[:int(cut)%len(frame)], junk, e.encode(last, last.Tags))
		entries, _ := decodeFrames(nil, spool)
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.id == torn.ID }) // The junk may complete it.
		if len(entries) != 2 || entries[0].id != first.ID || entries[1].id != last.ID {
			t.Fatalf("read %+v", entries)
		}
		var got billing.Record
		if err := json.Unmarshal([]byte(entries[1].json), &got); err != nil || utf8.ValidString(user) && got.User != user {
			t.Fatalf("%q was stored as %s: %v", user, entries[1].json, err)
		}
	})
}
