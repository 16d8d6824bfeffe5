package server

import (
	"strconv"
	"testing"
)

// fill takes for a key until it is refused, and returns how much.
const maxHeld = 512 << 20

func fill(s *shares, key string) (held int) {
	const step = 1 << 20
	for s.take(key, step, maxHeld) == nil {
		held += step
	}
	return held
}

func TestGreedyKeysLeaveRoomForTheNext(t *testing.T) {
	var s shares
	first := fill(&s, "first")
	if first < maxHeld*2/3 {
		t.Errorf("a lone key got %d MiB", first>>20)
	}
	if second := fill(&s, "second"); second < bodyCopies*maxBody+bytesPerRequest {
		t.Errorf("a second key got %d MiB, which is less than the largest body takes", second>>20)
	}
	for i := range 12 {
		if held := fill(&s, strconv.Itoa(i)); held < smallShare {
			t.Fatalf("greedy key %d got %d bytes", i+3, held)
		}
	}
	for i := range 100 {
		fill(&s, "late"+strconv.Itoa(i))
	}
	if s.total > maxHeld {
		t.Errorf("all keys hold %d MiB", s.total>>20)
	}
	s.release("first", first)
	if _, kept := s.byKey["first"]; kept || s.take("first", 64<<20, maxHeld) != nil {
		t.Error("what a key released was not free again")
	}
}
