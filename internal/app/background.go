package app

import (
	"context"
	"sync"
	"time"

	"drover/internal/access"
	"drover/internal/billing/ledger"
	"drover/internal/evidence"
	"drover/internal/judge"
	"drover/internal/server/admin"
	"drover/internal/stored"
	"drover/internal/watch"
)

// startBackground keeps what requests need from the database in memory, so they never wait for it, and has runs judged.
func (a *app) startBackground(budgets admin.Budgets, learnt *evidence.Store, judges *judge.Queue, watcher *watch.Watcher) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { a.repeat(ctx, "refreshing the keys", access.RefreshEvery, a.access.Refresh) })
	running.Go(func() { a.repeat(ctx, "loading the budgets", access.RefreshEvery, budgetLoader(budgets)) })
	running.Go(func() {
		a.repeat(ctx, "learning from runs", evidence.RefreshEvery, func(ctx context.Context) error { return learnt.Refresh(ctx, a.config()) })
	})
	running.Go(func() {
		a.repeat(ctx, "recording the owners of responses", stored.MaintainEvery, a.server.Stored.Owners.Maintain)
	})
	running.Go(func() { a.repeat(ctx, "watching for alerts", watch.Every, watcher.Check) })
	running.Go(func() { a.repeat(ctx, "watching the secrets' files", watchFilesEvery, a.fileWatcher()) })
	running.Go(func() { a.repeat(ctx, "forgetting end users", ledger.PurgeEvery, a.server.Admin.PurgeForgotten) })
	running.Go(func() { judges.Serve(ctx) })
	a.closers = append(a.closers, func() error {
		stop()
		running.Wait()
		return nil
	})
}

// budgetLoader reads each new budget's spend ahead of its first use, which may fall in an outage.
func budgetLoader(budgets admin.Budgets) func(context.Context) error {
	var loaded *access.Snapshot
	return func(ctx context.Context) error {
		current := budgets.Access.Snapshot()
		if current == loaded {
			return nil
		}
		_, err := budgets.Read(ctx)
		if err == nil {
			loaded = current
		}
		return err
	}
}

// repeat runs a task until ctx ends, and logs when it starts and stops failing.
func (a *app) repeat(ctx context.Context, name string, every time.Duration, task func(context.Context) error) {
	for failing := false; ctx.Err() == nil; {
		err := task(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			a.Log.Error(name+" fails", "error", err)
		} else if err == nil && failing {
			a.Log.Info(name + " works again")
		}
		failing = err != nil
		select {
		case <-time.After(every):
		case <-ctx.Done():
		}
	}
}
