package app

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheHeapGrowsByItsHeadroomUntilDoublingIsMore(t *testing.T) {
	const megabyte = 1 << 20
	pace(leastHeadroom)
	for _, step := range []struct{ held, goalFrom, goalTo uint64 }{{0, 20, 32}, {10, 32, 42}, {100, 200, 220}, {0, 20, 32}} {
		held := make([]byte, step.held*megabyte)
		goal := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
		// The pace is set some time after a collection.
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
			runtime.GC()
			metrics.Read(goal)
			got := goal[0].Value.Uint64() / megabyte
			if got >= step.goalFrom && got <= step.goalTo {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("with %d MiB live, the next collection is at %d MiB, want %d to %d", step.held, got, step.goalFrom, step.goalTo)
			}
		}
		runtime.KeepAlive(held)
	}
}
