package database

import (
	"runtime"
	"sync"
)

var processors sync.Mutex

// AddProcessor is for long work in SQLite, which is Go code that never waits. Where such work had all of the scheduler's
// processors, a request would wait 10 ms at each of its steps. The kernel runs a thread that wakes much sooner.
func (db *DB) AddProcessor() (remove func()) {
	if db.Shared {
		return func() {}
	}
	add := func(n int) {
		processors.Lock()
		defer processors.Unlock()
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + n)
	}
	add(1)
	return func() { add(-1) }
}
