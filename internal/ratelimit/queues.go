package ratelimit

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxQueue is the length at which one scope's queue turns newcomers away, but for keys with fewer than leastLane in it.
	maxQueue  = 4096
	leastLane = 64
	// maxQueued bounds all queues together. A key may hold as much of it as is still free.
	maxQueued = 65536
)

// queues holds a queue for each scope that is keeping a claim waiting. A claim
// stands in that one queue alone, so it holds up nobody on its other scopes.
type queues struct {
	mu      sync.Mutex
	byScope map[scopeID]*queue
	byKey   map[string]int
	// byCaller counts the waiting calls of each team, key and end user, in whichever queue they stand.
	byCaller map[scopeID]int
	// queued lets admissions and settles skip the lock while nobody waits.
	queued  atomic.Int64
	settles atomic.Uint64
}

// follow puts p behind another waiter on one of its scopes, and reports whether there is one.
func (qs *queues) follow(p *place) bool {
	if qs.queued.Load() == 0 {
		return false
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	var narrowest *Scope
	var pausedUntil time.Time
	for i := range p.claim.Scopes {
		s := &p.claim.Scopes[i]
		q := qs.byScope[s.id()]
		if q == nil || !q.holdsUp(p) {
			continue
		}
		if narrowest == nil || s.Kind > narrowest.Kind {
			narrowest, p.cause = s, q.cause
		}
		if q.pausedUntil.After(pausedUntil) {
			pausedUntil = q.pausedUntil
		}
	}
	if narrowest == nil {
		return false
	}
	p.heldBy, p.due = narrowest, p.deadline()
	qs.join(p, pausedUntil)
	return true
}

// lead queues a claim that the store has just turned down. settles is the count from before it asked.
func (qs *queues) lead(p *place, settles uint64) {
	now := time.Now()
	at, wait, pausedFor := p.findBlocker()
	p.due = now.Add(min(wait, recheck))
	if p.due.After(p.deadline()) {
		p.due = p.deadline()
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if p.hopeless(p.levels) {
		p.out = true
		qs.remove(p)
		return
	}
	before := p.queue
	qs.join(p, now.Add(pausedFor))
	if p.out {
		return
	}
	p.queue.cause = p.cause
	if at.pausedFor > 0 {
		p.queue.pause(now.Add(at.pausedFor))
	}
	// A settle between the store's answer and the join found nobody to wake.
	if p.queue != before && qs.settles.Load() != settles {
		p.waiter.signal()
	}
}

// findBlocker chooses the scope to queue on: the narrowest that is in the way,
// where the claim holds up the fewest. It returns that scope's level and wait,
// and the longest pause on any scope.
func (p *place) findBlocker() (at *level, wait, pausedFor time.Duration) {
	for i := range p.claim.Scopes {
		s := &p.claim.Scopes[i]
		pausedFor = max(pausedFor, p.levels[i].pausedFor)
		o := p.claim.obstacle(s, &p.levels[i])
		if o.cause == BudgetSpent || o.cause != "" && (at == nil || s.Kind > p.heldBy.Kind) {
			p.heldBy, p.cause, at, wait = s, o.cause, &p.levels[i], o.wait
		}
		if o.cause == BudgetSpent {
			break
		}
	}
	return at, wait, pausedFor
}

// join moves p to the queue of the scope that holds it, or puts it out if it cannot wait.
func (qs *queues) join(p *place, pausedUntil time.Time) {
	id, deadline := p.heldBy.id(), p.deadline()
	q := qs.byScope[id]
	switch {
	case !time.Now().Before(deadline), pausedUntil.After(deadline):
		p.out = true
		qs.remove(p)
	case p.queue == nil && qs.full(q, p.waiter.key):
		p.cause, p.out = QueueFull, true
	case q == nil || q != p.queue:
		qs.remove(p)
		qs.insert(p, id)
	}
}

func (qs *queues) insert(p *place, id scopeID) {
	if p.waiter.wake == nil {
		p.waiter.wake = make(chan struct{}, 1)
	}
	p.queue = qs.byScope[id]
	if p.queue == nil {
		p.queue = &queue{id: id}
		qs.byScope[id] = p.queue
	}
	p.queue.add(p)
	qs.count(p, 1)
}

// remove takes p out of its queue, and wakes whoever that makes the head.
func (qs *queues) remove(p *place) {
	q := p.queue
	if q == nil {
		return
	}
	head := q.head()
	p.queue = nil
	q.remove(p)
	qs.count(p, -1)
	if q.length == 0 {
		delete(qs.byScope, q.id)
	} else if q.head() != head {
		q.head().signal()
	}
}

func (qs *queues) count(p *place, change int) {
	qs.queued.Add(int64(change))
	qs.byKey[p.waiter.key] += change
	if qs.byKey[p.waiter.key] == 0 {
		delete(qs.byKey, p.waiter.key)
	}
	w := p.waiter
	wasWaiting := w.inQueues > 0
	w.inQueues += change
	if wasWaiting == (w.inQueues > 0) {
		return
	}
	for _, s := range w.places[0].claim.Scopes {
		if s.Kind.isCaller() {
			if qs.byCaller[s.id()] += change; qs.byCaller[s.id()] == 0 {
				delete(qs.byCaller, s.id())
			}
		}
	}
}

// full reports whether a newcomer is turned away. A key that fills the queues leaves room for the others.
func (qs *queues) full(q *queue, key string) bool {
	if qs.byKey[key] >= maxQueued-int(qs.queued.Load()) {
		return true
	}
	if q == nil || q.length < maxQueue {
		return false
	}
	_, own := q.laneOf(key)
	return len(own) >= leastLane
}

func (qs *queues) leave(p *place) {
	if p.queue == nil {
		return
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	p.out = true
	qs.remove(p)
}

// freed wakes the heads that a settle may have made room for.
func (qs *queues) freed(scopes []Scope) {
	qs.settles.Add(1)
	if qs.queued.Load() == 0 {
		return
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for i := range scopes {
		if q := qs.byScope[scopes[i].id()]; q != nil {
			q.head().signal()
		}
	}
}

func (qs *queues) pause(id scopeID, until time.Time) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if q := qs.byScope[id]; q != nil {
		q.pause(until)
	}
}

// waiting counts a caller's calls that wait anywhere, or those that any other scope holds up.
func (qs *queues) waiting(id scopeID) int {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if id.kind.isCaller() {
		return qs.byCaller[id]
	}
	if q := qs.byScope[id]; q != nil {
		return q.waiters()
	}
	return 0
}
