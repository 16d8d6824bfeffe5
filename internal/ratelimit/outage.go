package ratelimit

import (
	"slices"
	"time"

	"drover/internal/billing"
)

// maxInstalments is how many parts one budget's arrears are kept in.
const maxInstalments = 16

// settling is what a call used. It is safe to send any number of times.
type settling struct {
	call   *call
	tokens int
	cost   billing.Money
	ended  time.Time
}

func (s settling) command() command {
	return s.call.store.command(settleScript, s.call, [3]int64{int64(s.tokens), int64(s.cost), time.Since(s.ended).Milliseconds()})
}

// fallBack leaves Redis until it has caught up, and notes the settlings that it may have missed.
func (r *Redis) fallBack(unconfirmed ...settling) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.owed = append(r.owed, unconfirmed...)
	if r.away.Load() {
		return
	}
	r.local.forgetSpend() // What an earlier outage left lacks all that has been spent since.
	for c := range r.running {
		r.adopt(c)
	}
	r.away.Store(true)
}

// adopt makes a call that Redis admitted count against the local limits too.
func (r *Redis) adopt(c *call) {
	if c.local == nil {
		c.local = r.local.adopt(c.scopes, c.tokens, c.granted, c.made)
	}
}

// catchUp tells Redis what it missed, and goes back to it.
func (r *Redis) catchUp() {
	if r.repay() && r.renew() {
		r.mu.Lock()
		r.away.Store(false)
		r.mu.Unlock()
		r.repay() // Calls have ended meanwhile.
	}
}

// repay sends all that is owed. Arrears join it only once the rest has gone
// through, so that failing again and again cannot make it grow.
func (r *Redis) repay() bool {
	if !r.sendOwed() {
		return false
	}
	r.mu.Lock()
	for _, instalments := range r.arrears {
		for _, due := range instalments {
			r.owed = append(r.owed, settling{call: r.newCall([]Scope{due.scope}, 0, due.made), cost: due.cost, ended: due.ended})
		}
	}
	clear(r.arrears)
	r.mu.Unlock()
	return r.sendOwed()
}

func (r *Redis) sendOwed() bool {
	r.mu.Lock()
	owed := r.owed
	r.owed = nil
	r.mu.Unlock()
	// Their ids are not confirmed, since an earlier copy may still be on its way.
	sent := sendAll(r, owed, settling.command)
	if sent < len(owed) {
		r.fallBack(owed[sent:]...)
	}
	return sent == len(owed)
}

// arrears is the spend of an outage, by budget. The latest seconds are kept
// apart, because a tally that another replica has just rebuilt from the ledger lacks only those.
type arrears map[scopeID][]instalment

type instalment struct {
	scope       Scope
	cost        billing.Money
	made, ended time.Time
}

func (a arrears) add(s settling) {
	for _, scope := range s.call.scopes {
		due, known := a[scope.id()]
		if scope.Budget == nil || s.cost == 0 || !known && scope.Kind == User && len(a) >= maxScopes {
			continue
		}
		// Only the newest period matters to a budget.
		start, end := scope.Budget.Period.Span(s.call.made)
		if known && !end.IsZero() && !due[0].made.Before(end) {
			continue
		}
		due = slices.DeleteFunc(due, func(old instalment) bool { return old.made.Before(start) })
		if last := len(due) - 1; last >= 0 && s.ended.Sub(due[last].ended) < time.Second {
			due[last].cost += s.cost
		} else {
			due = append(due, instalment{scope, s.cost, s.call.made, s.ended})
		}
		if len(due) > maxInstalments {
			due[1].cost += due[0].cost
			due = slices.Delete(due, 0, 1)
		}
		a[scope.id()] = due
	}
}
