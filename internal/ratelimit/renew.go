package ratelimit

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	catchUpEvery = 50 * time.Millisecond
	// sendBatch is how many scripts go in one round trip: few enough to end well within the timeout.
	sendBatch = 512
)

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
			}
		case <-checks:
			if r.inOutage.Load() && r.conn.Up() {
				r.catchUp()
			}
		}
	}
}

// renew extends the leases of the running calls. It then lets Redis forget the
// calls that had settled before it began, which no renewal can now bring back.
func (r *Redis) renew() bool {
	r.mu.Lock()
	running, confirmed := slices.Collect(maps.Keys(r.running)), r.confirmed
	r.confirmed = nil
	for _, c := range running {
		c.sent = true
	}
	r.mu.Unlock()

	renewal := func(c *call) command { return r.command(renewScript, c, [3]int64{int64(c.granted)}) }
	return sendAll(r, running, renewal) == len(running) && r.forget(confirmed)
}

// forget drops ids from the settled list, and with them those that outages left there long ago.
func (r *Redis) forget(ids []any) bool {
	ctx, pipe := context.Background(), r.conn.Client.Pipeline()
	for batch := range slices.Chunk(ids, sendBatch) {
		pipe.ZRem(ctx, r.settledKey, batch...)
	}
	if len(ids) > 0 {
		pipe.ZRemRangeByScore(ctx, r.settledKey, "-inf", strconv.FormatInt(time.Now().Add(-accountIdleLife).UnixMilli(), 10))
	}
	_, err := pipe.Exec(ctx)
	return err == nil
}

// sendAll runs one script for each item, in batches, and returns how many are known to have run.
func sendAll[T any](r *Redis, items []T, commandFor func(T) command) (sent int) {
	ctx := context.Background()
	for batch := range slices.Chunk(items, sendBatch) {
		pipe := r.conn.Client.Pipeline()
		for i, item := range batch {
			c := commandFor(item)
			run := (*redis.Script).EvalSha
			if i == 0 { // The first brings the script's text, in case Redis has restarted.
				run = (*redis.Script).Eval
			}
			run(c.script, ctx, pipe, c.keys, c.args...)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			break
		}
		sent += len(batch)
	}
	return sent
}
