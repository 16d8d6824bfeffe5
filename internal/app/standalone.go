package app

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"time"

	"drover/internal/billing"
	"drover/internal/cache"
	"drover/internal/config"
	"drover/internal/evidence"
	"drover/internal/pipeline"
	"drover/internal/ratelimit"
	"drover/internal/secrets"
	"drover/internal/telemetry"
	"drover/internal/tools"
)

// Standalone returns a pipeline for one command, and what releases it. It opens no
// database, Redis or MCP server, so it can run beside a gateway that holds them.
func Standalone(errorLog io.Writer) (_ *pipeline.Pipeline, release func()) {
	observer := telemetry.New(slog.New(slog.NewTextHandler(errorLog, &slog.HandlerOptions{Level: slog.LevelError})))
	local := cache.NewLocal(cacheBytes)
	runner := tools.NewRunner(new(config.Config), cache.NewTools(local), observer)
	p := newPipeline(liveState{cache: local, limiter: ratelimit.New(noLedger{}.spent)}, noLedger{}, evidence.New(nil), runner, observer)
	secret := secrets.Secret(rand.Text())
	p.GuardSecret = func(context.Context, *config.Config) (secrets.Secret, error) { return secret, nil }
	return p, func() {
		_ = runner.Close() // It has no server to stop.
		local.Close()
	}
}

// noLedger keeps nothing, so budgets start from zero.
type noLedger struct{}

func (noLedger) Checkpoint(*billing.Record) error { return nil }
func (noLedger) DropCheckpoint(string)            {}
func (noLedger) Ready() error                     { return nil }
func (noLedger) Append(*billing.Record) error     { return nil }

func (noLedger) spent(context.Context, billing.Account, time.Time) (billing.Money, error) {
	return 0, nil
}
