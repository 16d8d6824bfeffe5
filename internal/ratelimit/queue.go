package ratelimit

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// queue holds the claims that one scope keeps waiting. Keys take turns in it,
// and each key's claims keep their order. It is never empty.
type queue struct {
	id scopeID
	// lanes has one for each key, starting with the one whose turn it is.
	lanes  []*lane
	length int
	// What the head last learned, for those behind it, who do not ask the store.
	cause       Cause
	pausedUntil time.Time
}

// lane is one key's part of a queue. It is never empty, and is ordered by ticket.
type lane struct {
	key string
	// since is the ticket from which it has waited for its turn.
	since  uint64
	places []*place
}

func (q *queue) head() *waiter { return q.lanes[0].places[0].waiter }

// laneOf returns the index of a key's lane and its places. A key without one is past the end.
func (q *queue) laneOf(key string) (int, []*place) {
	for i, l := range q.lanes {
		if l.key == key {
			return i, l.places
		}
	}
	return len(q.lanes), nil
}

// holdsUp reports whether a claim must wait for this queue. One that stands in another
// yields only to older claims, or the heads of two queues could each wait for the other.
func (q *queue) holdsUp(p *place) bool {
	if q == p.queue {
		return q.head() != p.waiter
	}
	if max(q.head().ticket, q.lanes[0].since) < p.waiter.ticket {
		return true
	}
	_, own := q.laneOf(p.waiter.key)
	return countBefore(own, p) > 0
}

func (q *queue) add(p *place) {
	i, own := q.laneOf(p.waiter.key)
	if own == nil {
		for i > 0 && q.lanes[i-1].since >= p.waiter.ticket { // It keeps the place that it had in another queue.
			i--
		}
		q.lanes = slices.Insert(q.lanes, i, &lane{key: p.waiter.key, since: p.waiter.ticket})
	}
	q.lanes[i].places = slices.Insert(own, countBefore(own, p), p)
	q.length++
}

// remove takes a claim out. Its key goes to the back if it was served, or gave up at the head:
// otherwise a key could keep the head with one call after another that never fits.
func (q *queue) remove(p *place) {
	i, own := q.laneOf(p.waiter.key)
	l, at := q.lanes[i], slices.Index(own, p)
	l.places = slices.Delete(own, at, at+1)
	q.length--
	if len(l.places) == 0 {
		q.lanes = slices.Delete(q.lanes, i, i+1)
	} else if p.served || p.out && i == 0 && at == 0 {
		l.since = p.waiter.limiter.tickets.Load()
		q.lanes = append(slices.Delete(q.lanes, i, i+1), l)
	}
}

// countBefore counts the places of those who came before p's waiter.
func countBefore(places []*place, p *place) int {
	n, _ := slices.BinarySearchFunc(places, p.waiter.ticket, func(other *place, ticket uint64) int {
		return cmp.Compare(other.waiter.ticket, ticket)
	})
	return n
}

// ahead yields, in turn, the places that will be served before p. It also says
// which are a second claim of one waiter, who will take only one.
func (q *queue) ahead(p *place) iter.Seq2[*place, bool] {
	return func(yield func(*place, bool) bool) {
		ownLane, own := q.laneOf(p.waiter.key)
		ownRound := countBefore(own, p)
		lanes := slices.Clone(q.lanes)
		for round := 0; round < ownRound; round++ {
			lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return len(l.places) <= round })
			for _, l := range lanes {
				if !yield(l.places[round], l.repeats(round)) {
					return
				}
			}
		}
		for _, l := range q.lanes[:ownLane] {
			if ownRound < len(l.places) && !yield(l.places[ownRound], l.repeats(ownRound)) {
				return
			}
		}
	}
}

func (l *lane) repeats(i int) bool { return i > 0 && l.places[i].waiter == l.places[i-1].waiter }

// waiters counts the calls in the queue.
func (q *queue) waiters() (n int) {
	for _, l := range q.lanes {
		for i := range l.places {
			if !l.repeats(i) {
				n++
			}
		}
	}
	return n
}

// pause wakes those whom the pause outlasts, so that they give up at once.
func (q *queue) pause(until time.Time) {
	if !until.After(q.pausedUntil) {
		return
	}
	q.pausedUntil = until
	for _, l := range q.lanes {
		for _, p := range l.places {
			if until.After(p.deadline()) {
				p.waiter.signal()
			}
		}
	}
}
