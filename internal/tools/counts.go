package tools

import (
	"maps"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/telemetry"
)

// Clients and MCP servers choose the names that the configuration does not. Past
// these bounds, such a tool is counted under the glob or the server that covers it.
const (
	maxNames       = 2048
	maxNamesPerKey = 256
	// leastNamesPerKey is what a key gets even after others have used up maxNames.
	leastNamesPerKey = 16
	maxNameBytes     = 128
)

// Tally is what has come of a tool's calls since the start.
type Tally struct {
	Calls  int64 `json:"calls"`
	Hits   int64 `json:"hits"`
	Misses int64 `json:"misses"`
	// Verified counts the would-be hits that were compared with the tool's own result, and Disagreed those that differed.
	Verified  int64 `json:"verified"`
	Disagreed int64 `json:"disagreed"`
	// SecondsSaved is the time that the tool had taken over the results that were served.
	SecondsSaved float64 `json:"seconds_saved"`
	// SecondsSavable is what the verified calls that agreed would have saved as hits.
	SecondsSavable float64 `json:"seconds_savable"`
}

// Counts keeps each tool's Tally, and gives them as metrics.
type Counts struct {
	telemetry *telemetry.Telemetry

	mu      sync.Mutex
	tallies map[string]Tally
	// named counts the names that each key has brought.
	named map[string]int
}

func newCounts(observer *telemetry.Telemetry) *Counts {
	c := &Counts{telemetry: observer, tallies: map[string]Tally{}, named: map[string]int{}}
	observer.Registry.MustRegister(c)
	return c
}

// Add counts what came of a call. A tool that the configuration does not cover has no tally.
func (c *Counts) Add(use Use, more Tally) {
	if more.Hits+more.Misses > 0 {
		c.telemetry.Looked("tool", more.Hits > 0)
	}
	if use.listedAs == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	name := c.nameFor(use)
	t := c.tallies[name]
	c.tallies[name] = Tally{
		t.Calls + more.Calls, t.Hits + more.Hits, t.Misses + more.Misses, t.Verified + more.Verified, t.Disagreed + more.Disagreed,
		t.SecondsSaved + more.SecondsSaved, t.SecondsSavable + more.SecondsSavable,
	}
}

func (c *Counts) nameFor(use Use) string {
	if _, known := c.tallies[use.Tool]; !known && use.Tool != use.listedAs {
		named := c.named[use.Caller.Key]
		hasRoom := named < leastNamesPerKey || named < maxNamesPerKey && len(c.tallies) < maxNames
		if !hasRoom || len(use.Tool) > maxNameBytes || !utf8.ValidString(use.Tool) {
			return use.listedAs
		}
		c.named[use.Caller.Key]++
	}
	return strings.Clone(use.Tool) // The name may be a slice of a large request.
}

// All returns the tallies by name.
func (c *Counts) All() map[string]Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.tallies)
}

func tallyMetric(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("gateway_tool_cache_"+name+"_total", help, []string{"tool"}, nil)
}

var tallyMetrics = map[*prometheus.Desc]func(Tally) float64{
	tallyMetric("calls", "Calls to a listed or gateway-run tool, whoever ran it."):            func(t Tally) float64 { return float64(t.Calls) },
	tallyMetric("hits", "Calls that the cache answered."):                                     func(t Tally) float64 { return float64(t.Hits) },
	tallyMetric("misses", "Calls that found no entry."):                                       func(t Tally) float64 { return float64(t.Misses) },
	tallyMetric("verified", "Would-be hits that were compared with the tool's own result."):   func(t Tally) float64 { return float64(t.Verified) },
	tallyMetric("disagreed", "Verified calls whose result differed from the entry."):          func(t Tally) float64 { return float64(t.Disagreed) },
	tallyMetric("saved_seconds", "Time that the tool had taken over the results served."):     func(t Tally) float64 { return t.SecondsSaved },
	tallyMetric("savable_seconds", "Time that verified calls which agreed would have saved."): func(t Tally) float64 { return t.SecondsSavable },
}

// Describe implements prometheus.Collector.
func (c *Counts) Describe(out chan<- *prometheus.Desc) {
	for desc := range tallyMetrics {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (c *Counts) Collect(out chan<- prometheus.Metric) {
	for name, tally := range c.All() {
		for desc, value := range tallyMetrics {
			out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value(tally), name)
		}
	}
}
