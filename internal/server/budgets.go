package server

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/access"
	"drover/internal/ratelimit"
)

// scrapePatience leaves a scrape time to deliver the other metrics when the budgets cannot be read.
const scrapePatience = 3 * time.Second

var budgetUsed = prometheus.NewDesc("gateway_budget_used_ratio",
	"The share of a key's or a team's budget that is spent in its current period.", []string{"scope", "name"}, nil)

// Budgets reports on each key and team that has a budget.
func (s *Server) Budgets(ctx context.Context) ([]ratelimit.State, error) {
	cfg := s.Config()
	var scopes []ratelimit.Scope
	for _, entry := range s.Keys.List() {
		scopes = append(scopes, access.KeyScope(entry.Key))
	}
	for _, team := range cfg.Teams {
		scopes = append(scopes, access.TeamScope(team))
	}
	if scopes = slices.DeleteFunc(scopes, func(s ratelimit.Scope) bool { return s.Budget == nil }); len(scopes) == 0 {
		return nil, nil
	}
	return s.Pipeline.Dispatcher.Limiter.State(ctx, scopes)
}

// BudgetMetrics collects gateway_budget_used_ratio at each scrape.
func (s *Server) BudgetMetrics() prometheus.Collector { return budgetCollector{s} }

type budgetCollector struct{ server *Server }

func (budgetCollector) Describe(out chan<- *prometheus.Desc) { out <- budgetUsed }

func (c budgetCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapePatience)
	defer cancel()
	states, err := c.server.Budgets(ctx)
	if err != nil {
		c.server.Telemetry.Log.Warn("the budgets are missing from the metrics", "error", err)
	}
	for _, state := range states {
		used := 1.0
		if size := state.Scope.Budget.USD; size > 0 {
			used = float64(state.Spent) / float64(size)
		}
		out <- prometheus.MustNewConstMetric(budgetUsed, prometheus.GaugeValue, used, state.Scope.Kind.String(), state.Scope.Name)
	}
}
