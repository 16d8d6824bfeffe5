package dispatch

import (
	"time"

	"drover/internal/config"
	"drover/internal/router"
)

// Health is how a deployment stands with one key of its pool.
type Health struct {
	// Healthy stays false after the bench ends, until a call succeeds.
	Healthy bool `json:"healthy"`
	// Cause is the failure that benched it, and Until the time of its next chance.
	Cause string    `json:"cause,omitempty"`
	Until time.Time `json:"until,omitzero"`
}

// Health reports on a deployment, once for each key of its provider.
func (d *Dispatcher) Health(deployment *config.Deployment) []Health {
	d.health.mu.Lock()
	defer d.health.mu.Unlock()
	report := make([]Health, len(deployment.Provider.APIKeys))
	for i := range report {
		c := d.health.bench(&target{Candidate: router.Candidate{Deployment: deployment}, keyIndex: i})
		report[i] = Health{Healthy: true}
		if c.cause != "" {
			report[i] = Health{Cause: c.cause, Until: c.benchedUntil}
		}
	}
	return report
}
