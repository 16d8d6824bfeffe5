package ledger

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"time"
)

// NewID makes a request's id. Ids sort by the time at which they were made, so
// the ledger's index only ever grows at its end.
func NewID() string { return formatID(time.Now().UnixNano(), rand.Uint64()) }

// firstID is the lowest id that can be made at t.
func firstID(t time.Time) string {
	// Sub stops at the ends of its range, where UnixNano would wrap around.
	return formatID(max(int64(t.Sub(time.Unix(0, 0))), 0), 0)
}

// firstRunID is the lowest id of a run that starts at t. A run has the digits of its first request.
func firstRunID(t time.Time) string { return "run_" + firstID(t)[len("req_"):] }

func formatID(nanos int64, random uint64) string {
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:], uint64(nanos))
	binary.BigEndian.PutUint64(raw[8:], random)
	id := append(make([]byte, 0, 36), "req_"...)
	return string(hex.AppendEncode(id, raw[:]))
}
