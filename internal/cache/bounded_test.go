package cache

import (
	"strconv"
	"testing"
	"time"
)

func TestTheLargestShareMakesRoomUnderTheTotal(t *testing.T) {
	const size = 10_000
	local := NewLocal(1 << 20)
	defer local.Close()
	b := NewBounded(local, "p:", 10*size, 6*size)
	for i, owner := range []string{"small", "large", "large", "large", "large", "other"} {
		if err := b.Set(t.Context(), owner, time.Hour, []Pair{{strconv.Itoa(i), make([]byte, size)}}); err != nil {
			t.Fatal(err)
		}
	}
	small, _ := b.Get(t.Context(), "small", "0")
	large, _ := b.Get(t.Context(), "large", "0", "1", "2")
	if small[0] == nil || large[0] != nil || large[1] != nil || large[2] == nil || b.Bytes() > 6*size {
		t.Errorf("the wrong entries stayed, and take %d bytes", b.Bytes())
	}
}
