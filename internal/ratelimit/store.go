package ratelimit

import (
	"context"
	"time"

	"drover/internal/billing"
)

// store keeps the scopes' counters. Each method is one atomic step that never
// waits for capacity: queues, wait times and the ledger are the Limiter's.
type store interface {
	// admit takes all that the claim needs if Claim.fits says so, and otherwise nothing.
	admit(ctx context.Context, claim *Claim) (verdict, error)
	// read returns a level for each scope, and takes nothing.
	read(ctx context.Context, scopes []Scope) ([]level, error)
	// seed adds the ledger's amount to a budget that is unseeded for the period
	// that began at since. It does nothing otherwise, so it is safe to repeat.
	seed(ctx context.Context, scope *Scope, since time.Time, spent billing.Money) error
	// pause admits nobody to the scope for d. It never shortens a pause.
	pause(scope *Scope, d time.Duration)
	// forgetUser drops the scopes of the end user who has this digest. It alone is not one step.
	forgetUser(ctx context.Context, digest string) error
}

// verdict is a store's answer to a claim.
type verdict struct {
	// levels follows the claim's scopes, as they stood before anything was taken.
	// With a lease, only their buckets need be filled in.
	levels []level
	// lease is nil if the claim did not fit.
	lease   lease
	granted billing.Money
}

// lease is what an admitted claim holds in a store.
type lease interface {
	// settle frees the slots and replaces the reservations with real use. It is called once.
	settle(tokens int, cost billing.Money)
}

// level is how one scope stands at one moment.
type level struct {
	// What the buckets hold. A debt is negative.
	requests, tokens float64
	// reservedTokens is what the calls in flight have taken, and may give back.
	reservedTokens       float64
	inFlight, lastMinute int
	pausedFor            time.Duration
	spent, reserved      billing.Money
	// othersShare is the part of a budget that is left to the other replicas in an outage.
	othersShare billing.Money
	// unseeded marks a budget whose spent lacks the ledger's part. It admits nobody.
	unseeded bool
}
