package recycle

import (
	"bytes"
	"testing"
)

func TestAReleasedBufferIsOverwritten(t *testing.T) {
	overwriting = "on"
	var pool Pool[struct{}]
	for _, size := range []int{100, 1<<largestClass + 1} {
		buffer := pool.Get(size)
		kept := buffer.Bytes[:size]
		copy(kept, bytes.Repeat([]byte("a"), size))
		buffer.Release()
		if bytes.Contains(kept, []byte("a")) {
			t.Errorf("%d bytes: a kept slice can still be read", size)
		}
	}
}
