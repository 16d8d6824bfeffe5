package ratelimit

import (
	"context"
	"slices"
	"time"

	"drover/internal/billing"
)

const (
	// maxSpendParts is how many parts one budget's outage spend is kept in.
	maxSpendParts = 16
	// othersCatchUp is how long a replica goes on refusing once it has caught up. The others
	// may not have probed yet, and until they have, a budget lacks what Redis lost of theirs.
	othersCatchUp = 1500 * time.Millisecond
)

// settlement is what a call used. It is safe to send any number of times.
type settlement struct {
	call   *call
	tokens int
	cost   billing.Money
	// ended is the call's end, and confirmed is when Redis last took the settlement.
	ended, confirmed time.Time
	// repeated says that an earlier copy may still be on its way, so Redis is never told to forget it.
	repeated bool
}

func (s settlement) step() step {
	dollars, nanos := inDollars(s.cost)
	return step{verb: settleVerb, call: s.call, values: [4]int64{dollars, nanos, int64(s.tokens)}, ended: s.ended}
}

// fallBack leaves Redis until it has caught up, and notes the settlements that it may have missed.
func (r *Redis) fallBack(unconfirmed ...settlement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unconfirmed = append(r.unconfirmed, unconfirmed...)
	if r.inOutage.Load() {
		return
	}
	r.local.forgetSpend() // What an earlier outage left lacks all that has been spent since.
	for c := range r.running {
		r.adopt(c)
	}
	r.inOutage.Store(true)
}

// adopt makes a call that Redis admitted count against the local limits too.
func (r *Redis) adopt(c *call) {
	if c.local == nil {
		c.local = r.local.adopt(c.scopes, c.tokens, c.granted, c.made)
	}
}

// catchUp tells Redis what it missed or may have lost, and goes back to it.
func (r *Redis) catchUp(ctx context.Context) {
	if !r.findLayout() || !r.resendRecent() || !r.sendMissed() || !r.renew() {
		return
	}
	if r.Refuse && r.Sharers() > 1 {
		select {
		case <-ctx.Done():
		case <-time.After(othersCatchUp):
		}
		if !r.renew() {
			return
		}
	}
	r.mu.Lock()
	r.inOutage.Store(false)
	r.mu.Unlock()
	r.sendMissed() // Calls have ended meanwhile.
}

// sendMissed sends all that Redis has missed. The outage's spend joins it only once the rest has gone
// through, so that failing again and again cannot make it grow.
func (r *Redis) sendMissed() bool {
	if !r.sendUnconfirmed() {
		return false
	}
	r.mu.Lock()
	for _, parts := range r.outageSpend {
		for _, due := range parts {
			r.unconfirmed = append(r.unconfirmed, settlement{call: r.newCall([]Scope{due.scope}, 0, due.made), cost: due.cost, ended: due.ended})
		}
	}
	clear(r.outageSpend)
	r.mu.Unlock()
	return r.sendUnconfirmed()
}

func (r *Redis) sendUnconfirmed() bool {
	r.mu.Lock()
	pending := r.unconfirmed
	r.unconfirmed = nil
	r.mu.Unlock()
	for i := range pending {
		pending[i].repeated = true
	}
	sent := runAll(r, pending, settlement.step)
	r.remember(pending[:sent]...)
	if sent < len(pending) {
		r.fallBack(pending[sent:]...)
	}
	return sent == len(pending)
}

// outageSpend is the spend of an outage, by budget. The latest seconds are kept
// apart, because a tally that another replica has just rebuilt from the ledger lacks only those.
type outageSpend map[scopeID][]spendPart

type spendPart struct {
	scope Scope
	cost  billing.Money
	// opened is the end of its first call, and ended that of its last.
	made, opened, ended time.Time
}

func (a outageSpend) add(s settlement) {
	for _, scope := range s.call.scopes {
		due, known := a[scope.id()]
		if scope.Budget == nil || s.cost == 0 || !known && scope.Kind >= User && len(a) >= maxScopes {
			continue
		}
		// Only the newest period matters to a budget.
		start, end := scope.Budget.Period.Span(s.call.made)
		if known && !end.IsZero() && !due[0].made.Before(end) {
			continue
		}
		due = slices.DeleteFunc(due, func(old spendPart) bool { return old.made.Before(start) })
		if last := len(due) - 1; last >= 0 && s.ended.Sub(due[last].opened) < time.Second {
			// A tally that was rebuilt within this second counts some twice, rather than miss the rest.
			due[last].cost, due[last].ended = due[last].cost+s.cost, s.ended
		} else {
			due = append(due, spendPart{scope, s.cost, s.call.made, s.ended, s.ended})
		}
		if len(due) > maxSpendParts {
			due[1].cost += due[0].cost
			due = slices.Delete(due, 0, 1)
		}
		a[scope.id()] = due
	}
}
