package ratelimit

import (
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
}

func (r *Refusal) Error() string {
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
	}
	if r.Wait > 0 {
		state += "; try again in " + r.Wait.Round(time.Millisecond).String()
	}
	return fmt.Sprintf("%s %q %s", s.Kind, s.Name, state)
}
