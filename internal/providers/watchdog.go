package providers

import (
	"sync/atomic"
	"time"
)

// watchdog ends a call whose upstream has been silent for too long. Time spent on
// a slow client does not count. A stream's events only note the time, which is
// far cheaper than moving a timer for each.
type watchdog struct {
	limit  time.Duration
	expire func()
	start  time.Time
	timer  *time.Timer
	// deadline counts from start. It is 0 while nobody waits for the upstream, and -1 after stop.
	deadline atomic.Int64
}

func (w *watchdog) watch(limit time.Duration, expire func()) {
	w.limit, w.expire, w.start = limit, expire, time.Now()
	w.timer = time.AfterFunc(never, w.check) // check needs w.timer, so the timer starts only once that is set.
	w.allow(limit)
}

const never = 1<<63 - 1

// allow gives the upstream so long from now, however long it had.
func (w *watchdog) allow(d time.Duration) {
	w.deadline.Store(int64(time.Since(w.start) + d))
	w.timer.Reset(d)
}

func (w *watchdog) waiting() { w.deadline.Store(int64(time.Since(w.start) + w.limit)) }

func (w *watchdog) busy() { w.deadline.Store(0) }

func (w *watchdog) stop() {
	w.deadline.Store(-1)
	w.timer.Stop()
}

func (w *watchdog) check() {
	deadline := time.Duration(w.deadline.Load())
	switch left := deadline - time.Since(w.start); {
	case deadline < 0:
	case deadline == 0:
		w.timer.Reset(w.limit)
	case left > 0:
		w.timer.Reset(left)
	default:
		w.expire()
	}
}
