package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastHeadroom spaces out collections. The live heap is a few megabytes, so by
// default the collector would run every few hundred requests. A higher GOGC would do
// the same, but would also multiply the memory of thousands of open streams.
const leastHeadroom = 24 << 20

// mostHeadroom keeps garbage from doubling the memory of a gateway that is full of large requests.
const mostHeadroom = 128 << 20

// tuneHeap gives back what starting took, and then paces the collector, unless GOGC does.
func tuneHeap() {
	debug.FreeOSMemory()
	if os.Getenv("GOGC") == "" {
		pace(leastHeadroom)
	}
}

// pace lets the heap double, but grow by at least headroom, and by at most mostHeadroom
// or a quarter. It runs again after every collection.
func pace(headroom uint64) {
	const smallestHeap = 4 << 20 // The runtime scales this by the percentage too.
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(live[0].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(int(100 * max(headroom, min(heap, mostHeadroom), heap/4) / heap))
	runtime.AddCleanup(new([64]byte), pace, headroom)
}
