package ratelimit

import (
	"time"

	"drover/internal/billing"
)

// tally is an account's spend in its current period: the ledger's amount at
// seeding, plus what has been settled since just before the ledger was read.
type tally struct {
	account           billing.Account
	period            billing.Period
	start, end        time.Time
	spent, fromLedger billing.Money
	seeded            bool
}

func (t *tally) counts(s *Scope) bool { return t.period == s.Budget.Period && t.account == s.Account }

// follow starts afresh for a new kind of budget or a new period. A tally goes
// on counting when its budget is removed, so it is still right if that returns.
func (t *tally) follow(now time.Time, s *Scope) {
	switch {
	case s.Budget != nil && !t.counts(s):
		*t = tally{account: s.Account, period: s.Budget.Period}
	case !t.end.IsZero() && !now.Before(t.end):
		t.spent, t.fromLedger = 0, 0 // All of the new period has been watched, so the ledger is not needed.
	default:
		return
	}
	t.start, t.end = t.period.Span(now)
}

// charge counts a cost in the period in which it was reserved.
func (t *tally) charge(reservedAt time.Time, cost billing.Money) {
	if !reservedAt.Before(t.start) {
		t.spent += cost
	}
}
