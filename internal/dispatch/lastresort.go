package dispatch

import "slices"

// choices returns the targets that may be tried now. A last resort is one only while the others are down:
// benched, ruled out, paused for long, out of budget, or failing again and again. A busy limit or one failure is not that.
func (a *attempts) choices() []*target {
	usable := a.health.usable(a.targets)
	// The last attempt is kept for it, and timeouts allow fewer.
	failing := a.failures > 0 && a.failures >= min(breakAfter, a.Retry.MaxAttempts-1) || a.abandoned >= maxAbandoned-1
	if a.closed || failing || !slices.ContainsFunc(usable, func(t *target) bool { return !t.LastResort }) {
		return usable
	}
	return slices.DeleteFunc(usable, func(t *target) bool { return t.LastResort })
}

// turnToLastResort is for when every choice is closed for too long. It reports whether that gives more choices.
func (a *attempts) turnToLastResort() bool {
	before := len(a.choices())
	a.closed = true
	return len(a.choices()) > before
}
