package app

import (
	"context"
	"time"

	"drover/internal/alerts"
	"drover/internal/evidence"
	"drover/internal/watch"
)

// lastAlerts is how long the alerts that are on their way may take at exit.
const lastAlerts = 2 * time.Second

// openAlerts has the limiter, the dispatcher and the pipeline tell a watcher what they see.
func (a *app) openAlerts(register watch.Register, learnt *evidence.Store) (*watch.Watcher, *alerts.Sender) {
	sender := &alerts.Sender{
		Hooks: func() []alerts.Hook { return a.config().Alerts }, Log: a.Log,
		Ended: func(d alerts.Delivery) { a.server.Telemetry.Alerted(d.Hook, string(d.Event), d.State) },
	}
	sending, stop := context.WithCancel(context.Background())
	dispatcher := a.server.Pipeline.Dispatcher
	watcher := &watch.Watcher{
		Config: a.config, Limiter: dispatcher.Limiter, Evidence: learnt, Register: register, Log: a.Log,
		Send: func(alert alerts.Alert) { sender.Send(sending, alert) },
	}
	dispatcher.Outages, dispatcher.Limiter.BudgetUsed = watcher, watcher.BudgetUsed
	a.server.Pipeline.GuardActed = watcher.GuardActed
	a.closers = append(a.closers, func() error {
		defer stop()
		defer time.AfterFunc(lastAlerts, stop).Stop()
		_ = watcher.Check(sending) // The last requests may have made one due. Nothing can be tried again now.
		sender.Wait()
		return nil
	})
	return watcher, sender
}
