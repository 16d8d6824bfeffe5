package watch

import (
	"context"
	"fmt"
	"time"

	"drover/internal/alerts"
)

const lowQualityLife = 30 * 24 * time.Hour

// checkQuality waits until a task's whole interval is below the route's quality. The
// estimate alone would not do: a route that just keeps its promise is below it half of the time.
func (w *Watcher) checkQuality(ctx context.Context) {
	if !w.wants(alerts.Quality) {
		return
	}
	for task := range w.Evidence.Tasks() {
		route, kept := w.Config().Route(task.Route), task.Summary.QualityKept
		if route == nil || kept == nil {
			continue
		}
		id := fmt.Sprintf("quality %q %q", task.Route, task.Name)
		alert := func(state string) alerts.Alert {
			return alerts.Alert{Event: alerts.Quality, Subject: route.Name, Scope: "route", Message: fmt.Sprintf(
				"Drover: route %q is %s its quality of %.0f%% on the task %q: it keeps %.1f%% (%.1f to %.1f%%).",
				route.Name, state, 100*route.Quality, task.Name, 100*kept.Estimate, 100*kept.Low, 100*kept.High)}
		}
		if kept.High < route.Quality {
			w.raise(ctx, id, lowQualityLife, alert("below"))
		} else if kept.Estimate >= route.Quality {
			w.resolve(ctx, id, alert("back at"))
		}
	}
}
