package dispatch

import (
	"maps"
	"net/http"
	"slices"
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

type condition struct {
	failures     int
	benchedUntil time.Time
	cause        string
	// output is a running average of reply lengths.
	output int
}

// health remembers how targets have fared in this process. The breaker and the
// setting aside of keys are one mechanism: a time until which a target is benched.
type health struct {
	mu         sync.Mutex
	conditions map[subject]condition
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

// begin makes an attempt on a broken target the only probe for a while.
func (h *health) begin(t *target) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c := h.conditions[t.subject()]; c.failures >= breakAfter {
		c.benchedUntil = time.Now().Add(probeEvery)
		h.conditions[t.subject()] = c
	}
}

// observe records how an attempt ended. e is nil on success.
func (h *health) observe(t *target, output int, e *chat.Error) {
	if e != nil && (e.Inconclusive || t.mayRenew(e)) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s := t.subject()
	if e != nil && revokesKey(e) {
		s = t.credential()
	}
	c, known := h.conditions[s]
	switch {
	case e == nil:
		delete(h.conditions, t.credential())
		c = condition{output: (7*c.expectedOutput() + output) / 8}
	case e.Class == chat.Account, e.Class == chat.Retired && t.Routed:
		c.benchedUntil, c.cause = time.Now().Add(setAsideFor), e.Error()
	case e.Class == chat.Transient && (e.Status != http.StatusTooManyRequests || e.RetryAfter == 0):
		c.failures++
		if c.failures >= breakAfter {
			c.benchedUntil, c.cause = time.Now().Add(probeEvery), e.Error()
		}
	default:
		return // The request was at fault, or the provider has said when to come back.
	}
	if !known {
		h.evict()
	}
	h.conditions[s] = c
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
