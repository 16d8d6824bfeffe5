package ratelimit

import (
	"context"
	"time"
)

// recheck is the longest that a queue's head goes without asking the store. A
// settle wakes it sooner, but only one made through the same Limiter.
const recheck = 100 * time.Millisecond

// waiter is one call of Admit.
type waiter struct {
	limiter *Limiter
	ticket  uint64
	// key names the caller, who takes turns with the others.
	key    string
	start  time.Time
	places []place
	// wake is made on joining the first queue.
	wake chan struct{}
	// inQueues counts its places that stand in one, and queued is what it last slept for.
	inQueues int
	queued   Queued

	// These ride along so that an admission allocates once for all three.
	firstPlaces [2]place
	hold        Hold
}

// place is where one of a waiter's claims stands.
type place struct {
	waiter *waiter
	claim  *Claim
	// queue is the one that the claim is in, if any. Only its waiter changes that.
	queue *queue
	// levels is the store's answer on the latest try, if it was asked.
	levels []level
	// due is when to try again unless woken.
	due time.Time
	// heldBy and cause say what last stood in the claim's way.
	heldBy *Scope
	cause  Cause
	// out marks a claim that is no longer waited for, and served the one that was admitted.
	out, served bool
}

func newWaiter(l *Limiter, claims []Claim) *waiter {
	w := &waiter{limiter: l, ticket: l.tickets.Add(1), start: time.Now()}
	for i := range claims[0].Scopes {
		if s := &claims[0].Scopes[i]; s.Kind == Key {
			w.key = s.Name
		}
	}
	w.places = w.firstPlaces[:0]
	for i := range claims {
		w.places = append(w.places, place{waiter: w, claim: &claims[i]})
	}
	return w
}

func (p *place) deadline() time.Time { return p.waiter.start.Add(p.claim.MaxWait) }

// try asks for each claim whose turn it is, and leaves the others queued or out.
func (w *waiter) try(ctx context.Context) (*Hold, error) {
	queues := &w.limiter.queues
	for i := range w.places {
		p := &w.places[i]
		p.levels = nil
		if p.out {
			continue
		}
		arriving := p.queue == nil
		if queues.follow(p) {
			if arriving && !p.out {
				if err := p.giveUpIfHopeless(ctx); err != nil {
					return nil, err
				}
			}
			continue
		}
		settles := queues.settles.Load()
		v, err := w.limiter.ask(ctx, p.claim)
		if err != nil {
			return nil, err
		}
		if v.lease != nil {
			return w.admitted(i, v), nil
		}
		p.levels = v.levels
		p.reportSpentBudgets()
		queues.lead(p, settles)
	}
	return nil, nil
}

func (p *place) reportSpentBudgets() {
	for i, report := 0, p.waiter.limiter.BudgetUsed; i < len(p.levels) && report != nil; i++ {
		if s := &p.claim.Scopes[i]; p.claim.obstacle(s, &p.levels[i]).cause == BudgetSpent {
			report(s, true)
		}
	}
}

// giveUpIfHopeless is the one look that a claim takes at the store before its
// turn, so that it does not queue only to be refused.
func (p *place) giveUpIfHopeless(ctx context.Context) error {
	l := p.waiter.limiter
	levels, err := l.read(ctx, p.claim.Scopes)
	if err != nil {
		return err
	}
	if p.hopeless(levels) {
		p.levels, p.out = levels, true
		l.queues.leave(p)
	}
	return nil
}

// hopeless reports whether the claim could not fit in time even if every running call ended now, having used nothing.
func (p *place) hopeless(levels []level) bool {
	timeLeft := time.Until(p.deadline())
	for i, at := range levels {
		at.tokens += at.reservedTokens
		at.inFlight, at.reserved = 0, 0
		o := p.claim.obstacle(&p.claim.Scopes[i], &at)
		if o.cause == BudgetSpent || o.wait > timeLeft {
			return true
		}
	}
	return false
}

func (w *waiter) admitted(index int, v verdict) *Hold {
	p, h := &w.places[index], &w.hold
	p.served = true
	h.Index, h.Granted, h.Left = index, v.granted, remaining(p.claim.Scopes, v.levels, 1, p.claim.Tokens)
	h.limiter, h.places, h.scopes, h.lease = w.limiter, w.places, p.claim.Scopes, v.lease
	if p.queue != nil {
		h.Waited, h.WaitedFor = time.Since(w.start), p.waitsFor()
	}
	return h
}

func (p *place) waitsFor() string { return p.heldBy.Kind.String() + " " + string(p.cause) }

// sleep waits until another try may go differently. It reports false if every claim is out.
func (w *waiter) sleep(ctx context.Context) bool {
	var due time.Time
	for i := range w.places {
		switch p := &w.places[i]; {
		case p.out:
		case due.IsZero():
			due, w.queued = p.due, Queued{i, p.waitsFor()}
		case p.due.Before(due):
			due = p.due
		}
	}
	if due.IsZero() {
		return false
	}
	timer := time.NewTimer(time.Until(due))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-w.wake:
	case <-ctx.Done():
	}
	return true
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *waiter) leave() {
	for i := range w.places {
		w.limiter.queues.leave(&w.places[i])
	}
}
