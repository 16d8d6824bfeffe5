package app

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/cache"
	"drover/internal/config"
	"drover/internal/ratelimit"
	"drover/internal/redisconn"
	"drover/internal/stored"
	"drover/internal/telemetry"
	"drover/internal/watch"
)

const (
	cacheBytes = 256 << 20
	// quotaBytes is the part for turn memory and cached responses. The rest is for tool results and runs.
	quotaBytes = 160 << 20
)

// liveState is what replicas share through Redis, and what a lone gateway keeps in memory.
type liveState struct {
	cache cache.Store
	// quota is nil with Redis, whose size is not known here.
	quota *cache.Quota
	// responses holds the stored responses. In memory it is a store of its own, so that they push nothing else out.
	responses cache.BulkStore
	limiter   *ratelimit.Limiter
	// alerts is nil without Redis.
	alerts watch.Register
	// refusing reports whether an outage is turning calls away. It may be nil.
	refusing func() bool
	// standby keeps the runs that have a budget while Redis is away. It is nil without Redis.
	standby cache.Store
	// holders have entries of end users.
	holders []userHolder
}

const standbyBytes = 16 << 20

type userHolder interface {
	ForgetUser(ctx context.Context, digest string) error
}

func (live liveState) forgetUser(ctx context.Context, digest string) error {
	err := live.limiter.ForgetUser(ctx, digest)
	for _, holder := range live.holders {
		err = errors.Join(err, holder.ForgetUser(ctx, digest))
	}
	return err
}

func (a *app) openLiveState(cfg config.Redis, spent ratelimit.SpentFunc, observer *telemetry.Telemetry) (liveState, error) {
	if cfg.URL == "" {
		local, responses := cache.NewLocal(cacheBytes), cache.NewLocal(2*stored.MaxBytes) // Its shares evict first.
		a.closers = append(a.closers, func() error { local.Close(); responses.Close(); return nil })
		return liveState{cache: local, quota: cache.NewQuota(quotaBytes), responses: responses, limiter: ratelimit.New(spent), holders: []userHolder{local, responses}}, nil
	}
	conn, err := redisconn.Open(cfg.URL, cfg.Authorities, a.Log)
	if err != nil {
		return liveState{}, err
	}
	limits := ratelimit.NewRedis(conn, ratelimit.RedisOptions{Lease: cfg.Lease, Refuse: cfg.Refuse, Replicas: cfg.Replicas})
	a.closers = append(a.closers, func() error { limits.Close(); return conn.Close() })
	observer.WatchUp("gateway_redis_up", "1 while limits and caches are shared through Redis, 0 during an outage.", limits.Up)
	observer.Registry.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "gateway_replicas", Help: "The replicas among which this one would share a budget while Redis is away."},
		func() float64 { return float64(limits.Sharers()) }))
	shared, standby := cache.NewRedis(conn.Client), cache.NewLocal(standbyBytes)
	a.closers = append(a.closers, func() error { standby.Close(); return nil })
	responses := cache.NewRedis(conn.Client) // Their batches are large, and must hold nothing else up.
	return liveState{
		cache: shared, responses: responses, standby: standby, holders: []userHolder{shared, standby}, alerts: watch.InRedis{Store: shared}, limiter: limits.Limiter(spent),
		refusing: func() bool { return cfg.Refuse && !limits.Up() },
	}, nil
}
