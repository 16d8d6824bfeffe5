package watch

import (
	"context"
	"fmt"
	"time"

	"drover/internal/alerts"
)

// guardQuiet is the span in which one guard raises one alert about one key.
const guardQuiet = time.Hour

type guardedKey struct{ key, guard string }

// GuardActed notes for the next check what a guard did to a key's request, as in "blocked a request".
func (w *Watcher) GuardActed(key, guard, what string) {
	if !w.wants(alerts.Guard) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.guarded == nil {
		w.guarded = map[guardedKey]string{}
	}
	w.guarded[guardedKey{key, guard}] = what
}

func (w *Watcher) checkGuards(ctx context.Context) {
	w.mu.Lock()
	guarded := w.guarded
	w.guarded = nil
	w.mu.Unlock()
	for g, what := range guarded {
		id := fmt.Sprintf("guard %d %q %q", time.Now().Truncate(guardQuiet).Unix(), g.guard, g.key)
		w.raise(ctx, id, 2*guardQuiet, alerts.Alert{
			Event: alerts.Guard, Subject: g.key, Scope: "key", Message: fmt.Sprintf("Drover: key %q: %s %s.", g.key, g.guard, what),
		})
	}
}
