package ratelimit

import (
	"slices"
	"time"

	"drover/internal/billing"
)

// longestDoubt is how long a call waits to learn whether others keep what they have prepared.
const longestDoubt = time.Second

// take admits a call in Redis. It fills in levels: all of them for a call that does not fit, and otherwise the buckets.
//
// Over several partitions it is a two-phase commit. It prepares each in turn, and the last one decides.
// Narrow scopes come first, so a caller who is past their own limit never touches what others share.
func (r *Redis) take(c *call, claim *Claim, levels []level) (granted billing.Money, fits bool, err error) {
	partitions := r.layout.partitions(c.scopes)
	steps := step{verb: prepareVerb, call: c, levels: levels}.in(partitions)
	granted = claim.Full
	for i := range steps {
		s := &steps[i]
		s.values = [4]int64{int64(granted), int64(claim.Reduced), int64(claim.Least)}
		if i == len(steps)-1 {
			s.verb = admitVerb
		}
		if err := r.decide(steps[i : i+1]); err != nil {
			return 0, false, err
		}
		if s.outcome == notTaken {
			return 0, false, r.abort(c, partitions, i, levels)
		}
		granted = s.granted
	}
	return granted, true, r.commit(steps, granted)
}

// decide repeats one step until its answer no longer hangs on other calls.
func (r *Redis) decide(one []step) error {
	s := &one[0]
	for pause := time.Millisecond; ; pause = min(2*pause, longestDoubt/32) {
		s.values[3] = 0
		if time.Since(s.call.made) < longestDoubt {
			s.values[3] = 1
		}
		if err := r.run(one); err != nil || s.outcome != undecided {
			return err
		}
		time.Sleep(pause)
	}
}

// commit tells only the partitions that need to know: where the call is in doubt, or holds more than it got in the end.
func (r *Redis) commit(prepared []step, granted billing.Money) error {
	var steps []step
	for _, s := range prepared {
		if s.outcome == inDoubt || s.granted != granted {
			steps = append(steps, step{verb: renewVerb, call: s.call, partition: s.partition, values: [4]int64{int64(granted)}})
		}
	}
	return r.run(steps)
}

// abort gives back what was prepared before one partition refused, and reads all the others, to explain the refusal.
func (r *Redis) abort(c *call, partitions []partition, refusing int, levels []level) error {
	read := step{verb: readVerb, call: c, levels: levels}
	before, after := partitions[:refusing], partitions[refusing+1:]
	err := r.run(slices.Concat(step{verb: abortVerb, call: c}.in(before), read.in(before), read.in(after)))
	if err == nil && len(before) > 0 {
		r.remember(settlement{call: c, ended: time.Now()})
	}
	return err
}
