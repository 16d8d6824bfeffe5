package admin

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/access"
	"drover/internal/config"
	"drover/internal/dispatch"
	"drover/internal/ratelimit"
)

// scrapeTimeout leaves a scrape time to deliver the other metrics when the budgets cannot be read.
const scrapeTimeout = 3 * time.Second

var budgetUsed = prometheus.NewDesc("gateway_budget_used_ratio",
	"The share of a budget that is spent in its current period.", []string{"scope", "name"}, nil)

// Budgets reads the budgets. As a collector it gives gateway_budget_used_ratio at each scrape.
type Budgets struct {
	Access  *access.Store
	Limiter *ratelimit.Limiter
	Log     *slog.Logger
}

// Read reports on every budget but those of end users.
func (b Budgets) Read(ctx context.Context) ([]ratelimit.State, error) {
	snapshot := b.Access.Snapshot()
	scopes := slices.Concat(outerScopes(snapshot.Config), budgetedModels(snapshot.Config))
	for entry := range snapshot.Keys() {
		if entry.Key.Budget != nil {
			scopes = append(scopes, access.KeyScope(entry.Key))
		}
	}
	for _, team := range snapshot.Teams() {
		if team.Budget != nil {
			scopes = append(scopes, access.TeamScope(team))
		}
	}
	if len(scopes) == 0 {
		return nil, nil
	}
	return b.Limiter.State(ctx, scopes)
}

func budgetedModels(cfg *config.Config) (scopes []ratelimit.Scope) {
	for _, d := range listedDeployments(cfg) {
		for _, s := range dispatch.ModelScopes(nil, d) {
			if s.Budget != nil && !slices.ContainsFunc(scopes, func(listed ratelimit.Scope) bool { return listed.Name == s.Name }) {
				scopes = append(scopes, s)
			}
		}
	}
	return scopes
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
