package ratelimit

import (
	"math"
	"time"

	"drover/internal/billing"
)

const (
	// unknownWait is reported for what frees when a call ends, which nobody can foresee.
	unknownWait = time.Second
	// slack absorbs the rounding of a bucket's floats, so a token is there when it is due.
	slack = 1e-6
	// longestRefill keeps the wait for an absurd debt within a Duration.
	longestRefill = 365 * 24 * time.Hour
)

// obstacle is why one scope cannot take a claim now. The zero value is none.
type obstacle struct {
	cause Cause
	wait  time.Duration
}

// orLonger returns whichever obstacle lasts longer.
func (o obstacle) orLonger(cause Cause, wait time.Duration) obstacle {
	if wait > o.wait {
		return obstacle{cause, wait}
	}
	return o
}

// fits is the rule of admission. It returns the money to reserve.
func (c *Claim) fits(levels []level) (billing.Money, bool) {
	free := billing.Money(math.MaxInt64)
	for i := range c.Scopes {
		s, at := &c.Scopes[i], &levels[i]
		if at.unseeded || c.obstacle(s, at).cause != "" {
			return 0, false
		}
		if s.Budget != nil {
			free = min(free, at.free(s.Budget))
		}
	}
	if c.Full <= free {
		return c.Full, true
	}
	return min(c.Reduced, free), true
}

// obstacle returns the longest-lasting reason why s cannot take c.
func (c *Claim) obstacle(s *Scope, at *level) (o obstacle) {
	if s.Budget != nil && at.free(s.Budget) < c.Reduced {
		if s.Budget.USD-at.spent-at.othersShare < max(c.Least, 1) {
			return obstacle{cause: BudgetSpent}
		}
		if at.reserved > 0 {
			o = obstacle{Reservations, unknownWait}
		}
	}
	if s.Concurrency > 0 && at.inFlight >= s.Concurrency {
		o = obstacle{Concurrency, unknownWait}
	}
	return o.orLonger(Paused, at.pausedFor).
		orLonger(Requests, refillTime(float64(s.requests())-at.requests, s.RPM)).
		orLonger(Tokens, refillTime(float64(s.share(c.Tokens))-at.tokens, s.TPM))
}

func (at *level) free(b *billing.Budget) billing.Money {
	return max(0, b.USD-at.spent-at.othersShare-at.reserved)
}

// refillTime is how long a bucket takes to gain what is missing, rounded up to a millisecond.
func refillTime(missing float64, perMinute int) time.Duration {
	if perMinute <= 0 || missing <= slack {
		return 0
	}
	millis := math.Ceil((missing - slack) / float64(perMinute) * 60_000)
	return time.Duration(min(millis, float64(longestRefill.Milliseconds()))) * time.Millisecond
}
