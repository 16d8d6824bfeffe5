package tools

import (
	"context"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
)

func TestFloodsLeaveSlotsForAnotherKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, running := newSlots(maxRunning), map[string]int{}
		var mu sync.Mutex
		ctx, stop := context.WithCancel(t.Context())
		for _, key := range []string{"a", "b", "c"} {
			for range 2 * maxRunning {
				go func() {
					if s.acquire(ctx, key) != nil {
						return
					}
					defer s.release(key)
					mu.Lock()
					running[key]++
					mu.Unlock()
					<-ctx.Done()
				}()
			}
			synctest.Wait()
		}
		if want := map[string]int{"a": 128, "b": 64, "c": 32}; !maps.Equal(running, want) {
			t.Errorf("running: %v, want %v", running, want)
		}
		if err := s.acquire(ctx, "quiet"); err != nil {
			t.Error(err)
		}
		s.release("quiet")
		stop()
		synctest.Wait()
		if s.free != maxRunning || len(s.keys) != 0 {
			t.Errorf("%d slots came back, and %d keys are left", s.free, len(s.keys))
		}
	})
}
