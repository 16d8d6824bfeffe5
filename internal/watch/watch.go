// Package watch decides when an alert is due, and sees that one replica alone sends it.
// Requests only leave it notes in memory, which it looks at every second.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"drover/internal/alerts"
	"drover/internal/config"
	"drover/internal/evidence"
	"drover/internal/ratelimit"
)

// Every is how often Check should run.
const Every = time.Second

const (
	// maxKnown bounds what is remembered of raised alerts. Forgetting costs only a question to the register.
	maxKnown        = 100_000
	registerTimeout = time.Second
)

// Watcher is safe for concurrent use, but for Check, which has one caller.
type Watcher struct {
	Config   func() *config.Config
	Limiter  *ratelimit.Limiter
	Evidence *evidence.Store
	Register Register
	// Send must not wait.
	Send func(alerts.Alert)
	Log  *slog.Logger

	mu        sync.Mutex
	budgets   map[scopeID]*usedBudget
	providers map[string]*providerState
	guarded   map[guardedKey]string

	// raised says whether each alert stood when this replica last raised or resolved it.
	raised map[string]bool
}

// Check sends the alerts that have become due.
func (w *Watcher) Check(ctx context.Context) error {
	w.checkProviders(ctx)
	w.checkQuality(ctx)
	w.checkGuards(ctx)
	return w.checkBudgets(ctx)
}

func (w *Watcher) wants(event alerts.Event) bool {
	return slices.ContainsFunc(w.Config().Alerts, func(h alerts.Hook) bool { return slices.Contains(h.Events, event) })
}

// raise sends an alert, unless some replica has raised one with this id within its life.
// If the register cannot say, it sends: two alerts are better than none.
func (w *Watcher) raise(ctx context.Context, id string, life time.Duration, alert alerts.Alert) {
	if w.raised[id] {
		return
	}
	w.remember(id, true)
	ctx, cancel := context.WithTimeout(ctx, registerTimeout)
	defer cancel()
	first, err := w.Register.Enter(ctx, id, life)
	w.sendIf(first || err != nil, alert, err)
}

// resolve sends an alert if one with this id stands, and lets that be raised again.
func (w *Watcher) resolve(ctx context.Context, id string, alert alerts.Alert) {
	stood, known := w.raised[id]
	if known && !stood {
		return
	}
	w.remember(id, false)
	ctx, cancel := context.WithTimeout(ctx, registerTimeout)
	defer cancel()
	removed, err := w.Register.Remove(ctx, id)
	alert.Resolved = true
	w.sendIf(removed || err != nil && stood, alert, err)
}

func (w *Watcher) remember(id string, stands bool) {
	if w.raised == nil || len(w.raised) >= maxKnown {
		w.raised = map[string]bool{}
	}
	w.raised[id] = stands
}

func (w *Watcher) sendIf(due bool, alert alerts.Alert, doubt error) {
	if !due || errors.Is(doubt, context.Canceled) {
		return
	}
	if doubt != nil {
		w.Log.Warn("another replica may send the same alert", "error", doubt)
	}
	alert.At = time.Now().UTC()
	w.Send(alert)
}
