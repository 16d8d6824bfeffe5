package ratelimit

import (
	"time"

	"drover/internal/billing"
)

// verb names a function of lua/verbs.lua.
type verb string

const (
	admitVerb   verb = "admit"   // The claim's Full, Reduced and Least, and 1 if it waits for calls in doubt.
	prepareVerb verb = "prepare" // The same.
	readVerb    verb = "read"
	renewVerb   verb = "renew" // The grant.
	abortVerb   verb = "abort"
	settleVerb  verb = "settle" // Dollars, nano-dollars, tokens, and the milliseconds since the call ended.
	seedVerb    verb = "seed"   // Dollars and nano-dollars.
	pauseVerb   verb = "pause"  // Milliseconds.
)

// outcome is the answer to a step that asks.
type outcome int

const (
	// notTaken is a refusal, and the answer to a read.
	notTaken outcome = iota
	// undecided takes nothing either: the answer hangs on calls that are in doubt.
	undecided
	taken
	// inDoubt is taken, and others may wait to hear whether it is kept.
	inDoubt
)

// step is one thing for Redis to do, on those of a call's scopes that lie in one partition.
type step struct {
	verb      verb
	call      *call
	partition partition
	// values are as the verb says.
	values [4]int64
	// ended is a settlement's. Its age is taken as the step is sent, however long it has waited.
	ended time.Time

	// The answer to a verb that asks. levels follows all of the call's scopes, and the step fills in its own.
	levels  []level
	outcome outcome
	granted billing.Money
}

// inDollars splits money, since a Lua number is exact only to 9 million dollars.
func inDollars(m billing.Money) (dollars, nanos int64) {
	return int64(m / billing.Dollar), int64(m % billing.Dollar)
}

// in returns a copy of s for each of some partitions.
func (s step) in(partitions []partition) []step {
	steps := make([]step, len(partitions))
	for i, p := range partitions {
		steps[i], steps[i].partition = s, p
	}
	return steps
}

// everywhere returns a copy of s for each partition that its call has a scope in.
func (r *Redis) everywhere(s step) []step { return s.in(r.layout.partitions(s.call.scopes)) }
