package app

import (
	"context"
	"sync"
	"time"

	"drover/internal/config"
	"drover/internal/keys"
)

// startUpkeep keeps what requests need from the database in memory, so they never wait for it.
func (a *app) startUpkeep() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { a.repeat(ctx, "refreshing the keys", a.server.Keys.Refresh) })
	running.Go(func() { a.repeat(ctx, "loading the budgets", a.budgetLoader()) })
	a.closers = append(a.closers, func() error {
		stop()
		running.Wait()
		return nil
	})
}

// budgetLoader reads each new budget's spend ahead of its first use, which may fall in an outage.
func (a *app) budgetLoader() func(context.Context) error {
	type version struct {
		config *config.Config
		keys   int64
	}
	var loaded version
	return func(ctx context.Context) (err error) {
		if current := (version{a.config.Load(), a.server.Keys.Revision()}); current != loaded {
			if _, err = a.server.Budgets(ctx); err == nil {
				loaded = current
			}
		}
		return err
	}
}

// repeat runs a task until ctx ends, and logs when it starts and stops failing.
func (a *app) repeat(ctx context.Context, name string, task func(context.Context) error) {
	for failing := false; ctx.Err() == nil; {
		err := task(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			a.Log.Error(name+" fails", "error", err)
		} else if err == nil && failing {
			a.Log.Info(name + " works again")
		}
		failing = err != nil
		select {
		case <-time.After(keys.RefreshEvery):
		case <-ctx.Done():
		}
	}
}
