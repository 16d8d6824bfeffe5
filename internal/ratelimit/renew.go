package ratelimit

import (
	"context"
	"maps"
	"slices"
	"time"
)

const catchUpEvery = 50 * time.Millisecond

// keep renews the leases, early enough to miss a turn, counts the replicas, and ends outages.
func (r *Redis) keep(ctx context.Context) {
	renewals, checks, counts := time.Tick(r.Lease/3), time.Tick(catchUpEvery), time.Tick(countEvery)
	for {
		select {
		case <-ctx.Done():
			return
		case <-renewals:
			if !r.inOutage.Load() && !r.renew() {
				r.fallBack()
			}
		case <-counts:
			if !r.inOutage.Load() {
				r.countReplicas()
				if !r.forgetSettled(time.Now().Add(-recentFor)) {
					r.fallBack()
				}
			}
		case <-checks:
			if !r.conn.Up() {
				r.fallBack() // An idle replica too has settlements that a failover may lose.
			} else if r.inOutage.Load() {
				r.catchUp(ctx)
			}
		}
	}
}

// renew extends the leases of the running calls.
func (r *Redis) renew() bool {
	r.mu.Lock()
	running := slices.Collect(maps.Keys(r.running))
	for _, c := range running {
		c.sent = true
	}
	r.mu.Unlock()

	renewal := func(c *call) step { return step{verb: renewVerb, call: c, values: [4]int64{int64(c.granted)}} }
	return runAll(r, running, renewal) == len(running) && r.keepLayout()
}
