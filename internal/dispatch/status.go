package dispatch

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/router"
)

// leastSilence is how long a client must have waited for its hang-up to say something of the provider.
const leastSilence = time.Second

// Health is how a deployment stands with one key of its pool.
type Health struct {
	// Healthy is false from a bench, or from breakAfter failures in a row, until a call succeeds.
	Healthy bool `json:"healthy"`
	// Called is false until this process has made an attempt.
	Called bool `json:"called"`
	// Failures counts the attempts that have failed since the last success.
	Failures int `json:"failures"`
	// Cause is the latest of them, and Until the end of a bench.
	Cause string    `json:"cause,omitempty"`
	Until time.Time `json:"until,omitzero"`
	// SilentFor is how long open calls have gone without an answer to any of them.
	SilentFor billing.Millis `json:"silent_for_ms,omitempty"`
}

// history is what a target's latest attempts came to. It is only reported, so it also
// holds what must not bench a target: a 429 that says when to come back, a 404, a hang-up.
type history struct {
	calledAt time.Time
	failures int
	cause    string
	// unanswered counts the open calls that have had nothing back, and silentSince is when the last answer came or the first of them began.
	unanswered  int
	silentSince time.Time
}

func (h *history) called(now time.Time) {
	if h.unanswered == 0 {
		h.silentSince = now
	}
	h.calledAt = now
	h.unanswered++
}

func (h *history) failed(cause string) { h.failures, h.cause = h.failures+1, cause }

// showsInHistory reports whether a failure may be the provider's.
func showsInHistory(e *chat.Error) bool {
	return e.Class == chat.Transient || e.Class == chat.Account || e.Class == chat.Retired || e.Status == http.StatusNotFound
}

// answered notes that something has come back for an attempt, or that it has failed.
func (h *health) answered(t *target) {
	h.update(t.subject(), func(c *condition) {
		c.history.unanswered, c.history.silentSince = max(c.history.unanswered-1, 0), time.Now()
	})
}

// hungUp notes an attempt whose client left before anything came back.
func (h *health) hungUp(t *target, after time.Duration) {
	h.update(t.subject(), func(c *condition) {
		c.history.unanswered = max(c.history.unanswered-1, 0)
		if after >= leastSilence {
			c.history.failed(fmt.Sprintf("no answer in %s, when the client hung up", after.Round(100*time.Millisecond)))
		}
	})
}

// Health reports on a deployment, once for each key of its provider.
func (d *Dispatcher) Health(deployment *config.Deployment) []Health {
	d.health.mu.Lock()
	defer d.health.mu.Unlock()
	report := make([]Health, len(deployment.Provider.APIKeys))
	for i := range report {
		t := &target{Candidate: router.Candidate{Deployment: deployment}, keyIndex: i}
		h := d.health.conditions[t.subject()].history
		report[i] = Health{Healthy: h.failures < breakAfter, Called: !h.calledAt.IsZero(), Failures: h.failures, Cause: h.cause}
		if bench := d.health.bench(t); bench.cause != "" {
			report[i].Healthy, report[i].Cause, report[i].Until = false, bench.cause, bench.benchedUntil
		}
		if h.unanswered > 0 {
			report[i].SilentFor = billing.Millis(time.Since(h.silentSince))
		}
	}
	return report
}

// Called returns the ids of the deployments that this process has attempted, the latest first.
func (d *Dispatcher) Called() []string {
	latest := map[string]time.Time{}
	d.health.mu.Lock()
	for s, c := range d.health.conditions {
		if c.history.calledAt.After(latest[s.deployment]) {
			latest[s.deployment] = c.history.calledAt
		}
	}
	d.health.mu.Unlock()
	return slices.SortedFunc(maps.Keys(latest), func(a, b string) int { return latest[b].Compare(latest[a]) })
}
