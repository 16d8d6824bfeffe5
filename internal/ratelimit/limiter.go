// Package ratelimit admits model calls against request, token, concurrency and
// money limits. A call reserves an estimate, and settles to its real use.
package ratelimit

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"drover/internal/billing"
)

// Limiter queues callers in front of a store. It starts no lasting goroutine.
type Limiter struct {
	// BudgetUsed, if set, hears of each budget that is charged, or that is too low for a call. It must not wait.
	BudgetUsed func(s *Scope, refused bool)

	store   store
	spent   SpentFunc
	seeding singleflight.Group
	tickets atomic.Uint64
	queues  queues
}

// New returns a Limiter that keeps its state in memory.
func New(spent SpentFunc) *Limiter { return newLimiter(newLocalStore(), spent) }

func newLimiter(s store, spent SpentFunc) *Limiter {
	return &Limiter{store: s, spent: spent, queues: queues{byScope: map[scopeID]*queue{}, byKey: map[string]int{}, byCaller: map[scopeID]int{}}}
}

// Admit takes the first claim that fits now, or else waits for whichever comes
// free first. It fails with a *Refusal, ctx's error, or the ledger's,
// each inside a *WaitError if the call had queued.
func (l *Limiter) Admit(ctx context.Context, claims []Claim) (*Hold, error) {
	if len(claims) == 0 {
		return nil, errors.New("no claim to admit")
	}
	w := newWaiter(l, claims)
	defer w.leave()
	hold, err := w.admit(ctx)
	if err != nil && w.queued.WaitedFor != "" {
		return nil, &WaitError{w.queued, err}
	}
	return hold, err
}

// Queued names the first claim that a call was still waiting for, and what held it up.
type Queued struct {
	Index int
	// WaitedFor is as in Hold.
	WaitedFor string
}

// WaitError is the end of a call that queued, and was not admitted.
type WaitError struct {
	Queued
	cause error
}

func (e *WaitError) Error() string { return e.cause.Error() }
func (e *WaitError) Unwrap() error { return e.cause }

func (w *waiter) admit(ctx context.Context) (*Hold, error) {
	for ctx.Err() == nil {
		hold, err := w.try(ctx)
		if hold != nil || err != nil {
			return hold, err
		}
		if !w.sleep(ctx) {
			return nil, w.refuse(ctx)
		}
	}
	return nil, ctx.Err()
}

// Pause admits nobody to s for d, as a provider's Retry-After asks. It never shortens a pause.
func (l *Limiter) Pause(s Scope, d time.Duration) {
	l.store.pause(&s, d)
	l.queues.pause(s.id(), time.Now().Add(d))
}

// Hold is an admitted claim.
type Hold struct {
	// Index says which of the claims was taken.
	Index int
	// Granted is the money reserved. If it is below the claim's Full, the call's cap must be lowered to fit.
	Granted billing.Money
	// Waited is zero for a call that never queued.
	Waited time.Duration
	// WaitedFor is a kind and a cause, such as "key tokens". It holds no name, so it can be a metric's label.
	WaitedFor string
	Left      Remaining

	limiter *Limiter
	places  []place
	scopes  []Scope
	lease   lease
	settled atomic.Bool
}

// Obstacle says what stood in the way of a claim before the one that was taken. It holds no caller's name.
func (h *Hold) Obstacle(index int) string {
	p := &h.places[index]
	if p.heldBy == nil { // The way cleared between the store's verdict and its levels.
		return "a limit was in the way"
	}
	r := Refusal{Cause: p.cause, Scope: *p.heldBy}
	return "the " + r.Scope.Kind.String() + " " + r.state()
}

// Settle frees the hold and charges what the call really used: the rest of the
// reservation is refunded, and overuse is a debt. Only the first call counts.
// It takes no context, so that a client's hang-up cannot leak a slot.
func (h *Hold) Settle(tokens int, cost billing.Money) {
	if h.settled.Swap(true) {
		return
	}
	h.lease.settle(max(0, tokens), max(0, cost))
	h.limiter.queues.freed(h.scopes)
	for i := range h.scopes {
		if s := &h.scopes[i]; s.Budget != nil && cost > 0 && h.limiter.BudgetUsed != nil {
			h.limiter.BudgetUsed(s, false)
		}
	}
}
