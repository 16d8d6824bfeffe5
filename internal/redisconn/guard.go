package redisconn

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// ErrDown is the error of a command that was not sent, because Redis is unavailable.
var ErrDown = errors.New("redis is unavailable")

// guard is the hook that every command passes.
type guard struct{ conn *Conn }

// skipGuard marks the probe, and the handshakes that go-redis makes on behalf of a guarded command.
type skipGuard struct{}

// guarded drops the caller's cancellation, so that a hang-up is never taken for an outage.
func (c *Conn) guarded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), skipGuard{}, true), c.timeout)
}

func (guard) DialHook(next redis.DialHook) redis.DialHook { return next }

func (g guard) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return g.send(ctx, []redis.Cmder{cmd}, func(ctx context.Context, _ []redis.Cmder) error { return next(ctx, cmd) })
	}
}

func (g guard) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error { return g.send(ctx, cmds, next) }
}

func (g guard) send(ctx context.Context, cmds []redis.Cmder, next redis.ProcessPipelineHook) error {
	if ctx.Value(skipGuard{}) != nil {
		return next(ctx, cmds)
	}
	if !g.conn.Up() {
		for _, cmd := range cmds {
			cmd.SetErr(ErrDown)
		}
		return ErrDown
	}
	ctx, cancel := g.conn.guarded(ctx)
	defer cancel()
	err := next(ctx, cmds)
	if err == nil || errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "NOSCRIPT") {
		g.conn.answered.Store(true)
	} else {
		g.conn.Failed(err)
	}
	return err
}
