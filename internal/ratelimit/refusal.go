package ratelimit

import (
	"context"
	"fmt"
	"time"
)

// Cause says which limit stood in the way. It is fit to be a metric's label.
type Cause string

// The causes.
const (
	Requests    Cause = "requests"
	Tokens      Cause = "tokens"
	Concurrency Cause = "concurrency"
	Paused      Cause = "paused"
	// Reservations means that calls in flight hold the money that the claim needs.
	Reservations Cause = "reservations"
	// BudgetSpent is the one cause that a short wait does not cure.
	BudgetSpent Cause = "budget_spent"
	QueueFull   Cause = "queue_full"
)

// Refusal is the error for a call that was not admitted.
type Refusal struct {
	Cause Cause
	Scope Scope
	// Wait is the time until the claim would fit, counting the waiters ahead of it, or
	// 1 s if that cannot be known. For BudgetSpent it runs to the period's end, if any.
	Wait time.Duration
	Left Remaining
	// shared says that the budget is spent only as far as this replica may spend it.
	shared bool
}

func (r *Refusal) Error() string { return r.Scope.String() + " " + r.state() }

func (r *Refusal) state() string {
	s, state := &r.Scope, ""
	switch r.Cause {
	case Requests:
		state = fmt.Sprintf("is at its limit of %d requests a minute", s.RPM)
	case Tokens:
		state = fmt.Sprintf("is at its limit of %d tokens a minute", s.TPM)
	case Concurrency:
		state = fmt.Sprintf("is at its limit of %d calls at once", s.Concurrency)
	case Paused:
		state = "is paused at its provider's request"
	case Reservations:
		state = "has the rest of its budget reserved by calls in flight"
	case QueueFull:
		state = "has too many calls waiting"
	case BudgetSpent:
		state = "has too little of its budget left for this call"
		if s.Budget != nil {
			state += fmt.Sprintf(" (%s USD, period: %s)", s.Budget.USD, s.Budget.Period)
		}
		if r.shared {
			state += ", counting only this replica's share while Redis is away"
		}
	}
	if r.Wait > 0 {
		state += "; try again in " + r.Wait.Round(time.Millisecond).String()
	}
	return state
}

// refuse explains the claim that will fit soonest. A spent budget is the answer
// only if it stops every claim, as it tells the client not to retry.
func (w *waiter) refuse(ctx context.Context) (err error) {
	var best *Refusal
	for i := range w.places {
		p := &w.places[i]
		if p.levels == nil {
			if p.levels, err = w.limiter.read(ctx, p.claim.Scopes); err != nil {
				return err
			}
		}
		r := p.refusal()
		if best == nil || r.Cause != BudgetSpent && (best.Cause == BudgetSpent || r.Wait < best.Wait) {
			best = r
		}
	}
	return best
}

func (p *place) refusal() *Refusal {
	scopes := p.claim.Scopes
	r := &Refusal{Left: remaining(scopes, p.levels, 0, 0)}
	for i := range scopes {
		s := &scopes[i]
		o := p.claim.obstacle(s, &p.levels[i])
		if o.cause == BudgetSpent {
			r.Cause, r.Scope, r.Wait, r.shared = BudgetSpent, *s, 0, p.levels[i].othersShare > 0
			if _, end := s.Budget.Period.Span(time.Now()); !end.IsZero() {
				r.Wait = time.Until(end)
			}
			return r
		}
		ahead := p.waiter.limiter.queues.behind(p, s, p.levels[i])
		o = o.orLonger(ahead.cause, ahead.wait)
		if o.wait > r.Wait {
			r.Cause, r.Scope, r.Wait = o.cause, *s, o.wait
		}
	}
	// With no cause, the way cleared just after the claim's time ran out.
	if r.Cause == "" || p.cause == QueueFull {
		r.Cause, r.Scope, r.Wait = p.cause, *p.heldBy, max(r.Wait, time.Millisecond)
	}
	return r
}

// behind returns p's obstacle on s once those ahead of it have had their turns.
func (qs *queues) behind(p *place, s *Scope, at level) (o obstacle) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byScope[s.id()]
	if q == nil {
		return o
	}
	now := time.Now()
	for other, repeated := range q.ahead(p) {
		turn, timeLeft := other.claim.obstacle(s, &at), other.deadline().Sub(now)
		o = o.orLonger(turn.cause, min(turn.wait, timeLeft))
		// One who will give up first takes nothing.
		if turn.wait <= timeLeft && !repeated {
			at.requests--
			at.tokens -= float64(s.share(other.claim.Tokens))
			at.inFlight++
		}
	}
	own := p.claim.obstacle(s, &at)
	return own.orLonger(o.cause, o.wait)
}
