package admin

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/access"
	"drover/internal/ratelimit"
)

// scrapeTimeout leaves a scrape time to deliver the other metrics when the budgets cannot be read.
const scrapeTimeout = 3 * time.Second

var budgetUsed = prometheus.NewDesc("gateway_budget_used_ratio",
	"The share of a key's or a team's budget that is spent in its current period.", []string{"scope", "name"}, nil)

// Budgets reads the keys' and teams' budgets. As a collector it gives gateway_budget_used_ratio at each scrape.
type Budgets struct {
	Access  *access.Store
	Limiter *ratelimit.Limiter
	Log     *slog.Logger
}

// Read reports on each key and team that has a budget.
func (b Budgets) Read(ctx context.Context) ([]ratelimit.State, error) {
	snapshot := b.Access.Snapshot()
	var scopes []ratelimit.Scope
	for entry := range snapshot.Keys() {
		if entry.Key.Budget != nil {
			scopes = append(scopes, access.KeyScope(entry.Key))
		}
	}
	for _, team := range snapshot.Config.Teams {
		if team.Budget != nil {
			scopes = append(scopes, access.TeamScope(team))
		}
	}
	if len(scopes) == 0 {
		return nil, nil
	}
	return b.Limiter.State(ctx, scopes)
}

// Describe implements prometheus.Collector.
func (Budgets) Describe(out chan<- *prometheus.Desc) { out <- budgetUsed }

// Collect implements prometheus.Collector.
func (b Budgets) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	states, err := b.Read(ctx)
	if err != nil {
		b.Log.Warn("the budgets are missing from the metrics", "error", err)
	}
	for _, state := range states {
		used := 1.0
		if size := state.Scope.Budget.USD; size > 0 {
			used = float64(state.Spent) / float64(size)
		}
		out <- prometheus.MustNewConstMetric(budgetUsed, prometheus.GaugeValue, used, state.Scope.Kind.String(), state.Scope.Name)
	}
}
