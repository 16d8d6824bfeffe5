package pipeline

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
func (p *Pipeline) Health(d *config.Deployment) []Health {
	p.health.mu.Lock()
	defer p.health.mu.Unlock()
	report := make([]Health, len(d.Provider.APIKeys))
	for i := range report {
		c := p.health.bench(&target{Candidate: router.Candidate{Deployment: d}, keyIndex: i})
		if report[i].Healthy = c.cause == ""; !report[i].Healthy {
			report[i].Cause, report[i].Until = c.cause, c.benchedUntil
		}
	}
	return report
}
