// Package app wires the gateway's parts together, and runs them until it is told to stop.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/internal/billing/ledger"
	"drover/internal/cache"
	"drover/internal/config"
	"drover/internal/database"
	"drover/internal/keys"
	"drover/internal/pipeline"
	"drover/internal/providers"
	"drover/internal/providers/demo"
	"drover/internal/ratelimit"
	"drover/internal/schema"
	"drover/internal/server"
	"drover/internal/telemetry"
	"drover/internal/tools"
)

const (
	cacheBytes = 256 << 20
	// lastFlush is how long the ledger may take at exit. What it leaves, the next start moves.
	lastFlush = 5 * time.Second
)

// Options is what the command line supplies.
type Options struct {
	// Load reads the configuration, at the start and on each reload.
	Load    func() (*config.Config, error)
	Reloads <-chan os.Signal
	Log     *slog.Logger
	Level   *slog.LevelVar
	// Out is for secrets that are shown once, which must stay out of the log.
	Out io.Writer
}

type app struct {
	Options
	config    atomic.Pointer[config.Config]
	reloading sync.Mutex
	server    *server.Server
	// closers run in reverse at the end.
	closers []func() error
}

// Run serves until ctx ends, and then drains.
func Run(ctx context.Context, options Options) (err error) {
	cfg, err := options.Load()
	if err != nil {
		return err
	}
	a := &app{Options: options}
	a.config.Store(cfg)
	a.Level.Set(cfg.Log.Level)
	defer func() {
		for i := len(a.closers) - 1; i >= 0; i-- {
			err = errors.Join(err, a.closers[i]())
		}
	}()
	if err := a.build(ctx, cfg); err != nil {
		return err
	}
	return a.serve(ctx, cfg)
}

func (a *app) build(ctx context.Context, cfg *config.Config) error {
	db, err := database.Open(ctx, cfg.DataDir)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, db.Close)
	books, err := a.openLedger(cfg, db)
	if err != nil {
		return err
	}
	ring, err := keys.Open(ctx, db, cfg.Keys)
	if err != nil {
		return err
	}
	store, err := a.openCache(cfg)
	if err != nil {
		return err
	}
	observer := telemetry.New(a.Log)
	runner := tools.NewRunner(cfg, cache.NewTools(store), observer)
	a.closers = append(a.closers, runner.Close)
	a.server = &server.Server{
		Config: a.config.Load, Reload: a.reload, Keys: ring, Ledger: books, ToolCache: cache.NewTools(store), Tools: runner, Telemetry: observer,
		Pipeline: &pipeline.Pipeline{
			Limiter: ratelimit.New(books.Spent), Ledger: books, Upstream: &providers.Client{Demo: demo.Server{}}, Telemetry: observer,
			Tools: runner, Schemas: schema.NewChecker(), ToolCache: cache.NewTools(store), Turns: cache.NewTurns(store), Responses: cache.NewResponses(store),
		},
	}
	return nil
}

func (a *app) openLedger(cfg *config.Config, db *database.DB) (*ledger.Ledger, error) {
	books, err := ledger.Open(cfg.DataDir, db, a.Log)
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), lastFlush)
		defer cancel()
		if err := books.Close(ctx); err != nil {
			a.Log.Warn("some records stay in the spool until the next start", "error", err)
		}
		return nil
	})
	return books, nil
}

func (a *app) openCache(cfg *config.Config) (cache.Store, error) {
	if cfg.Redis.URL == "" {
		memory := cache.NewMemory(cacheBytes)
		a.closers = append(a.closers, func() error { memory.Close(); return nil })
		return memory, nil
	}
	options, err := redis.ParseURL(cfg.Redis.URL)
	if err != nil {
		return nil, errors.New("redis.url is not a Redis URL") // The cause would quote its password.
	}
	client := redis.NewClient(options)
	a.closers = append(a.closers, client.Close)
	return cache.NewRedis(client), nil
}

// reload swaps in a new configuration. Buckets, reservations and health are not part of it, and carry over.
func (a *app) reload() error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	cfg, err := a.Load()
	if err == nil {
		err = a.server.Keys.SetFileKeys(cfg.Keys)
	}
	if err != nil {
		a.Log.Error("the configuration was not reloaded", "error", err)
		return err
	}
	a.server.Tools.Update(cfg)
	old := a.config.Swap(cfg)
	a.Level.Set(cfg.Log.Level)
	if fixed(old) != fixed(cfg) {
		a.Log.Warn("changes to listen, data_dir, redis and metrics take effect at the next start")
	}
	a.Log.Info("configuration reloaded")
	return nil
}

// fixed sums up the settings that a reload cannot change.
func fixed(cfg *config.Config) string {
	return fmt.Sprint(cfg.Listen, cfg.DataDir, cfg.Redis, cfg.MetricsListen)
}
