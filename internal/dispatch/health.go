package dispatch

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"drover/internal/chat"
	"drover/internal/providers"
)

const (
	// breakAfter transient failures in a row bench a target. It gets one probe every probeEvery.
	breakAfter = 3
	probeEvery = 10 * time.Second
	// setAsideFor benches a target whose account or model the provider refused.
	setAsideFor = time.Minute
	// maxSubjects bounds the table, which clients can add to by inventing model names.
	maxSubjects = 4096
	// firstOutputGuess is reserved for a reply until a target's own average is known.
	firstOutputGuess = 256
)

// subject is a provider's key, or with a deployment, one target.
type subject struct {
	provider, deployment string
	key                  uint64
	cloud                providers.CloudCredential
}

// caller is a key and its end user.
type caller struct{ owner, user string }

func (c *Call) caller() caller { return caller{c.Caller.Key.Owner(), c.User} }

type condition struct {
	failures     int
	benchedUntil time.Time
	cause        string
	// status is that of the cause, and caller is whose request met it.
	status int
	caller caller
	// output is a running average of reply lengths.
	output  int
	history history
}

// health remembers how targets have fared in this process. The breaker and the
// setting aside of keys are one mechanism: a time until which a target is benched.
type health struct {
	mu         sync.Mutex
	conditions map[subject]condition
	changing   condition
}

// usable returns the remaining targets that are not benched. If all are, it returns them
// all, since a call that may fail is better than a certain refusal.
func (h *health) usable(targets []*target) []*target {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	healthy := slices.DeleteFunc(remaining(targets), func(t *target) bool { return h.bench(t).benchedUntil.After(now) })
	if len(healthy) == 0 {
		return remaining(targets)
	}
	return healthy
}

// bench returns the target's condition or its key's, whichever is benched longer.
func (h *health) bench(t *target) condition {
	own, key := h.conditions[t.subject()], h.conditions[t.credential()]
	if key.benchedUntil.After(own.benchedUntil) {
		return key
	}
	return own
}

// benchedFor returns the failure that the target is benched for now, if any.
// A provider's message may quote the request that failed, so another caller gets only its status.
func (h *health) benchedFor(t *target, asker caller) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch c := h.bench(t); {
	case !c.benchedUntil.After(time.Now()):
		return ""
	case c.caller != asker:
		return "status " + strconv.Itoa(c.status) + ", for another caller"
	default:
		return c.cause
	}
}

// begin notes an attempt. On a broken target it is the only probe for a while.
func (h *health) begin(t *target) {
	now := time.Now()
	h.update(t.subject(), func(c *condition) {
		c.history.called(now)
		if c.failures >= breakAfter {
			c.benchedUntil = now.Add(probeEvery)
		}
	})
}

// succeeded clears all that was held against a target and its key.
func (h *health) succeeded(t *target, output int) {
	h.update(t.subject(), func(c *condition) {
		delete(h.conditions, t.credential())
		c.history.failures, c.history.cause = 0, ""
		*c = condition{output: (7*c.expectedOutput() + output) / 8, history: c.history}
	})
}

// failed benches a target whose failure calls for it. Not so if the request was at fault, or the provider has said when to come back.
func (h *health) failed(t *target, e *chat.Error, of caller) {
	if e.Inconclusive || t.mayRenew(e) || !showsInHistory(e) {
		return
	}
	bench := func(c *condition, span time.Duration) {
		c.benchedUntil, c.cause, c.status, c.caller = time.Now().Add(span), e.Error(), e.Status, of
	}
	setAside := func(c *condition) { bench(c, setAsideFor) }
	if revokesKey(e) {
		h.update(t.credential(), setAside)
		return
	}
	h.update(t.subject(), func(c *condition) {
		c.history.failed(e.Error())
		switch {
		case e.Class == chat.Account, e.Class == chat.Retired && t.Routed:
			setAside(c)
		case e.Class == chat.Transient && (e.Status != http.StatusTooManyRequests || e.RetryAfter == 0):
			c.failures++
			if c.failures >= breakAfter {
				bench(c, probeEvery)
			}
		}
	})
}

// update changes a subject's condition under the lock.
func (h *health) update(s subject, change func(*condition)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, known := h.conditions[s]; !known {
		h.evict()
	}
	// The copy is kept in h, since one on the stack would escape through change.
	h.changing = h.conditions[s]
	change(&h.changing)
	h.conditions[s] = h.changing
}

func (h *health) evict() {
	if len(h.conditions) >= maxSubjects {
		maps.DeleteFunc(h.conditions, func(subject, condition) bool { return len(h.conditions) > maxSubjects/2 })
	}
	if h.conditions == nil {
		h.conditions = map[subject]condition{}
	}
}

// revokesKey reports a failure that holds for all of a provider's models. A 403 or a quota may be one model's.
func revokesKey(e *chat.Error) bool {
	return e.Class == chat.Account && e.Status != http.StatusForbidden && e.Status != http.StatusTooManyRequests
}

func (c condition) expectedOutput() int {
	if c.output == 0 {
		return firstOutputGuess
	}
	return c.output
}

func (h *health) expectedOutput(t *target) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.conditions[t.subject()].expectedOutput()
}
