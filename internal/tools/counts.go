package tools

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// maxCounted bounds the tools that have look-up counts, since an MCP server may keep renaming its own.
const maxCounted = 4096

// Lookups counts one tool's cache look-ups since the start.
type Lookups struct{ Hits, Misses int64 }

type counts struct {
	calls *prometheus.CounterVec

	mu      sync.Mutex
	lookups map[string]Lookups
}

func (c *counts) register(registry prometheus.Registerer) {
	c.lookups = map[string]Lookups{}
	c.calls = promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "gateway_tool_calls_total", Help: "Calls to gateway-run tools. An MCP tool that is not listed counts under its server's name.",
	}, []string{"tool", "outcome"})
}

func (c *counts) called(t *Tool, result Result) {
	outcome := "ok"
	switch {
	case result.Refused:
		outcome = "invalid"
	case result.IsError:
		outcome = "error"
	case result.Cached:
		outcome = "cached"
	}
	c.calls.WithLabelValues(t.label, outcome).Inc()
}

// Looked notes a look-up for a tool that has cache settings, in the metrics and in its own counts.
func (r *Runner) Looked(tool string, hit bool) {
	r.telemetry.Looked("tool", hit)
	r.counts.mu.Lock()
	defer r.counts.mu.Unlock()
	n, known := r.counts.lookups[tool]
	if !known && len(r.counts.lookups) >= maxCounted {
		return
	}
	if hit {
		n.Hits++
	} else {
		n.Misses++
	}
	r.counts.lookups[strings.Clone(tool)] = n // The name may be a slice of a large request.
}

// Lookups returns a tool's counts.
func (r *Runner) Lookups(tool string) Lookups {
	r.counts.mu.Lock()
	defer r.counts.mu.Unlock()
	return r.counts.lookups[tool]
}
