// Package app wires the gateway's parts together, and runs them until it is told to stop.
package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/access"
	"drover/internal/billing/ledger"
	"drover/internal/cache"
	"drover/internal/config"
	"drover/internal/database"
	"drover/internal/dispatch"
	"drover/internal/evidence"
	"drover/internal/judge"
	"drover/internal/pipeline"
	"drover/internal/providers"
	"drover/internal/runs"
	"drover/internal/schema"
	"drover/internal/secrets"
	"drover/internal/server"
	"drover/internal/server/admin"
	"drover/internal/signon"
	"drover/internal/stored"
	"drover/internal/telemetry"
	"drover/internal/tools"
	"drover/internal/traces"
	"drover/internal/watch"
)

const (
	// lastFlush is how long the ledger may take at exit. What it leaves, the next start moves.
	lastFlush = 5 * time.Second
)

// Options is what the command line supplies.
type Options struct {
	Version string
	// Load reads the configuration, at the start and on each reload.
	Load       func() (*config.Config, error)
	Reloads    <-chan os.Signal
	Log        *slog.Logger
	RequestLog *telemetry.LogWriter
	Level      *slog.LevelVar
	// Out is for secrets that are shown once, which must stay out of the log.
	Out io.Writer
}

type app struct {
	Options
	// started is the configuration before any reload.
	started   *config.Config
	access    *access.Store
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
	a := &app{Options: options, started: cfg}
	a.Level.Set(cfg.Log.Level)
	defer func() {
		for i := len(a.closers) - 1; i >= 0; i-- {
			err = errors.Join(err, a.closers[i]())
		}
	}()
	if err := a.build(ctx, cfg); err != nil {
		return err
	}
	tuneHeap()
	return a.serve(ctx, cfg)
}

func (a *app) build(ctx context.Context, cfg *config.Config) error {
	tracer, err := traces.FromEnvironment(ctx, a.Version, a.Log)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, func() error { tracer.Close(); return nil })
	db, err := database.Open(ctx, cfg.DataDir, cfg.Database.URL)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, db.Close)
	records, err := a.openLedger(cfg, db)
	if err != nil {
		return err
	}
	a.access, err = access.Open(ctx, db, cfg, a.Log)
	if err != nil {
		return err
	}
	observer := telemetry.New(a.Log)
	observer.Requests, observer.Traces = a.RequestLog, tracer
	observer.WatchUp("gateway_spool_up", "1 while records can be written to data_dir, 0 while model calls are refused for that.", func() bool { return records.Ready() == nil })
	observer.WatchUp("gateway_database_up", "1 while the database takes records, 0 while they wait in the spool.", records.Storing)
	live, err := a.openLiveState(cfg.Redis, records.Spent, observer)
	if err != nil {
		return err
	}
	runner := tools.NewRunner(cfg, cache.NewTools(live.cache), observer)
	a.closers = append(a.closers, runner.Close)
	learnt := evidence.New(db)
	if err := learnt.Refresh(ctx, cfg); err != nil {
		a.Log.Warn("adaptive routes start on their baselines, since their evidence cannot be read", "error", err)
	}
	responses := stored.New(live.responses, db)
	observer.Registry.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "gateway_stored_response_bytes", Help: "What this replica has stored of responses and their inputs."},
		func() float64 { return float64(responses.Bytes()) }))
	a.server = &server.Server{
		Access: a.access, Refusing: live.refusing, Ledger: records, Tools: runner, Telemetry: observer,
		Stored: responses, Upstream: new(providers.Client), Pipeline: newPipeline(live, records, learnt, runner, observer),
	}
	issuers := signon.NewIssuers(a.Log)
	a.server.Tokens = signon.NewTokens(issuers)
	shared := secrets.New(db)
	a.shareGuardSecret(ctx, shared)
	a.server.Sessions = &signon.Sessions{DB: db, Secrets: shared, Issuers: issuers, Log: a.Log}
	judges := &judge.Queue{Pipeline: a.server.Pipeline, Ledger: records, Config: a.config}
	a.server.Pipeline.Judges = judges
	a.server.Pipeline.Runs.Ledger, a.server.Pipeline.Runs.Standby = records, live.standby
	watcher, sender := a.openAlerts(cmp.Or[watch.Register](live.alerts, watch.InDatabase{DB: db}), learnt)
	a.server.Admin = admin.API{
		Access: a.access, Ledger: records, Evidence: learnt, Log: a.Log, Dispatcher: a.server.Pipeline.Dispatcher,
		Tools: runner, Alerts: sender, Reload: a.reload, TakesAnyKey: a.server.TakesAnyKey,
	}
	a.server.Admin.PurgeForgotten = func(ctx context.Context) error { return records.PurgeForgotten(ctx, live.forgetUser) }
	budgets := admin.Budgets{Access: a.access, Limiter: live.limiter, Log: a.Log}
	observer.Registry.MustRegister(learnt, budgets)
	a.startBackground(budgets, learnt, judges, watcher)
	return nil
}

// shareGuardSecret reads the secret ahead of the first request, which an outage of the database then cannot refuse.
func (a *app) shareGuardSecret(ctx context.Context, shared *secrets.Store) {
	secret := func(ctx context.Context, cfg *config.Config) (secrets.Secret, error) {
		return shared.Get(ctx, "guards", cfg.GuardSecret)
	}
	a.server.Pipeline.GuardSecret = secret
	if cfg := a.config(); len(cfg.Guards) > 0 {
		_, _ = secret(ctx, cfg) // A request tries again, and reports the failure.
	}
}

func (a *app) config() *config.Config { return a.access.Snapshot().Config }

func newPipeline(live liveState, records pipeline.Ledger, mixes pipeline.Mixes, runner *tools.Runner, observer *telemetry.Telemetry) *pipeline.Pipeline {
	turns, responses := cache.NewTurns(live.cache), cache.NewResponses(live.cache)
	turns.Quota, responses.Quota = live.quota, live.quota
	return &pipeline.Pipeline{
		Dispatcher: &dispatch.Dispatcher{Limiter: live.limiter, Upstream: new(providers.Client), Telemetry: observer},
		Ledger:     records, Telemetry: observer, Tools: runner, Schemas: schema.NewChecker(),
		Turns: turns, Responses: responses,
		Runs: runs.NewTracker(live.cache), Mixes: mixes,
	}
}

func (a *app) openLedger(cfg *config.Config, db *database.DB) (*ledger.Ledger, error) {
	records, err := ledger.Open(cfg.DataDir, db, a.Log)
	if err != nil {
		return nil, err
	}
	records.Retain(cfg.Database.Retention)
	a.closers = append(a.closers, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), lastFlush)
		defer cancel()
		if err := records.Close(ctx); err != nil {
			a.Log.Warn("some records stay in the spool until the next start", "error", err)
		}
		return nil
	})
	return records, nil
}

// reload swaps in a new configuration. Buckets, reservations and health are not part of it, and carry over.
func (a *app) reload(ctx context.Context) error { return a.reloadFrom(ctx, a.Load) }

func (a *app) reloadFrom(ctx context.Context, load func() (*config.Config, error)) error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	cfg, err := load()
	if err == nil {
		cfg.KeepTokensOf(a.config())
		err = a.access.Reload(context.WithoutCancel(ctx), cfg, func() { a.server.Tools.Update(cfg) })
	}
	if err != nil {
		a.Log.Error("the configuration was not reloaded", "error", err)
		return err
	}
	a.server.Ledger.Retain(cfg.Database.Retention)
	a.Level.Set(cfg.Log.Level)
	if names := needRestart(a.started, cfg); names != nil {
		a.Log.Warn("a changed setting needs a restart, and keeps its old value until then", "settings", names)
	}
	a.Log.Info("configuration reloaded")
	return nil
}

// needRestart names the settings that differ from those of the start, and that a reload cannot change.
func needRestart(started, cfg *config.Config) (names []string) {
	for name, differs := range map[string]bool{
		"listen":         cfg.Listen != started.Listen,
		"data_dir":       cfg.DataDir != started.DataDir,
		"database.url":   cfg.Database.URL != started.Database.URL,
		"redis.url":      cfg.Redis.URL != started.Redis.URL,
		"redis":          cfg.Redis.Refuse != started.Redis.Refuse || cfg.Redis.Lease != started.Redis.Lease || cfg.Redis.Replicas != started.Redis.Replicas,
		"metrics.listen": cfg.MetricsListen != started.MetricsListen,
		"tls":            (cfg.Certificate == nil) != (started.Certificate == nil),
	} {
		if differs {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
