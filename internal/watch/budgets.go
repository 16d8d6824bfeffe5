package watch

import (
	"context"
	"fmt"
	"maps"
	"time"

	"drover/internal/alerts"
	"drover/internal/billing"
	"drover/internal/ratelimit"
)

// thresholds are percentages of a budget.
var thresholds = [...]int{50, 80, 100}

// totalLife is how long an alert about a budget with no period is remembered.
const totalLife = 365 * 24 * time.Hour

type scopeID struct {
	kind ratelimit.Kind
	name string
}

// usedBudget has been charged, or has refused a call, since the last check.
type usedBudget struct {
	scope   ratelimit.Scope
	refused bool
}

// BudgetUsed notes a budget for the next check. Those of end users and runs are too many to tell of.
func (w *Watcher) BudgetUsed(s *ratelimit.Scope, refused bool) {
	if s.Kind > ratelimit.Key || !w.wants(alerts.Budget) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	id := scopeID{s.Kind, s.Name}
	if w.budgets[id] == nil {
		if w.budgets == nil {
			w.budgets = map[scopeID]*usedBudget{}
		}
		w.budgets[id] = new(usedBudget)
	}
	*w.budgets[id] = usedBudget{*s, refused || w.budgets[id].refused}
}

func (w *Watcher) checkBudgets(ctx context.Context) error {
	w.mu.Lock()
	used := w.budgets
	w.budgets = nil
	w.mu.Unlock()
	var scopes []ratelimit.Scope
	for u := range maps.Values(used) {
		scopes = append(scopes, u.scope)
	}
	if scopes == nil {
		return nil
	}
	states, err := w.Limiter.State(ctx, scopes)
	if err != nil {
		for u := range maps.Values(used) {
			w.BudgetUsed(&u.scope, u.refused)
		}
		return err
	}
	for i := range states {
		w.checkBudget(ctx, &states[i], used[scopeID{scopes[i].Kind, scopes[i].Name}].refused)
	}
	return nil
}

func (w *Watcher) checkBudget(ctx context.Context, state *ratelimit.State, refused bool) {
	s, life := &state.Scope, totalLife
	if !state.BudgetResets.IsZero() {
		life = time.Until(state.BudgetResets) + time.Hour
	}
	for i, percent := range thresholds {
		message := fmt.Sprintf("%s has spent %d%% of its budget", s, percent)
		reached := hasSpent(state, percent)
		// A budget stops calls just short of its end, when what is left cannot pay for one.
		if percent == 100 && (reached || refused && hasSpent(state, thresholds[i-1])) {
			message, reached = fmt.Sprintf("%s has spent its budget, so calls are refused", s), true
		}
		if !reached {
			return
		}
		// A changed budget, like a new period, is told of afresh.
		id := fmt.Sprintf("budget %d %s %s %d %s", percent, s.Budget.USD, s.Budget.Period, state.BudgetResets.Unix(), s)
		w.raise(ctx, id, life, alerts.Alert{
			Event: alerts.Budget, Subject: s.Name, Scope: s.Kind.String(), Percent: percent,
			Message: fmt.Sprintf("Drover: %s: $%s of $%s %s.", message, state.Spent, s.Budget.USD, during(s.Budget.Period)),
		})
	}
}

func hasSpent(state *ratelimit.State, percent int) bool {
	return float64(state.Spent)*100 >= float64(state.Scope.Budget.USD)*float64(percent)
}

func during(p billing.Period) string {
	if p == billing.Total {
		return "in total"
	}
	return "this " + string(p)
}
