package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/internal/redisconn"
)

const (
	// layoutKey holds a Cluster's layout, so that replicas agree on it.
	layoutKey = keyPrefix + "layout"
	// releasedProbeKey is there while an idle replica of the first release runs. A busy one has scopes.
	releasedProbeKey = redisconn.Prefix + "probe"
	scanBatch        = 1000
)

var restoreScript = script("restore")

// findLayout learns the layout, once, and reports whether it is known. Nothing may be sent until then.
func (r *Redis) findLayout() bool {
	cluster, ok := r.conn.Client.(*redis.ClusterClient)
	switch {
	case r.layout != "":
	case !ok:
		r.layout = single
	default:
		found, err := r.clusterLayout(context.Background(), cluster)
		if err != nil {
			r.conn.Failed(fmt.Errorf("find the layout of the limits: %w", err))
			return false
		}
		if r.layout = found; found == single {
			r.conn.Log.Info("limits stay on one node of the Redis Cluster, as the first release keeps them; docs/fleet.md says how to spread them")
		}
	}
	return r.layout != ""
}

// clusterLayout spreads the limits, unless replicas that know only the single layout may be running.
func (r *Redis) clusterLayout(ctx context.Context, cluster *redis.ClusterClient) (layout, error) {
	node, err := cluster.MasterForKey(ctx, keyPrefix)
	if err != nil {
		return "", err
	}
	stored, err := cluster.Get(ctx, layoutKey).Result()
	if errors.Is(err, redis.Nil) {
		time.Sleep(othersCatchUp) // The node may have just come back empty, under replicas that are running.
		stored, err = proposeLayout(ctx, cluster, node)
	}
	switch found := layout(stored); {
	case err != nil:
		return "", err
	case found == single:
		return single, nil
	case found == spread:
		return spread, spreadKeys(ctx, cluster, node)
	}
	return "", fmt.Errorf("%s is %.40q, and must be %q or %q", layoutKey, stored, single, spread)
}

// proposeLayout returns the layout of the first replica to propose one.
func proposeLayout(ctx context.Context, cluster *redis.ClusterClient, node *redis.Client) (string, error) {
	probes, err := cluster.Exists(ctx, releasedProbeKey).Result()
	scopes, proposal := node.Scan(ctx, 0, keyPrefix+hashKey+"*", scanBatch).Iterator(), spread
	if probes > 0 {
		proposal = single
	}
	for range scopes.Vals(ctx) {
		proposal = single
		break
	}
	if err := errors.Join(err, scopes.Err()); err != nil {
		return "", err
	}
	if err := cluster.SetNX(ctx, layoutKey, string(proposal), accountIdleLife).Err(); err != nil {
		return "", err
	}
	return cluster.Get(ctx, layoutKey).Result()
}

// keepLayout keeps the layout's key from expiring, or restores it. It never undoes the owner's change.
func (r *Redis) keepLayout() bool {
	if _, ok := r.conn.Client.(*redis.ClusterClient); !ok {
		return true
	}
	ctx, pipe := context.Background(), r.conn.Client.Pipeline()
	pipe.SetNX(ctx, layoutKey, string(r.layout), accountIdleLife)
	pipe.Expire(ctx, layoutKey, accountIdleLife)
	stored := pipe.Get(ctx, layoutKey)
	_, err := pipe.Exec(ctx)
	if err == nil && layout(stored.Val()) != r.layout {
		r.conn.Log.Error("the limits in Redis have another layout than this replica's, so it does not share them; restart it", "layout", r.layout)
	}
	return err == nil
}

// spreadKeys moves the single layout's scopes, which are all on one node, to their partitions.
func spreadKeys(ctx context.Context, cluster *redis.ClusterClient, node *redis.Client) error {
	for cursor := uint64(0); ; {
		keys, next, err := node.Scan(ctx, cursor, keyPrefix+"*", scanBatch).Result()
		if err == nil {
			err = moveKeys(ctx, cluster, keys)
		}
		if cursor = next; err != nil || cursor == 0 {
			return err
		}
	}
}

// moveKeys deletes a key only once its copy is there, so any number of replicas can do it at once, or die trying.
func moveKeys(ctx context.Context, cluster *redis.ClusterClient, keys []string) error {
	type move struct {
		from, to string
		life     *redis.DurationCmd
		dump     *redis.StringCmd
	}
	var moves []move
	reads, copies, deletes := cluster.Pipeline(), cluster.Pipeline(), cluster.Pipeline()
	for _, key := range keys {
		for _, kind := range []string{hashKey, leasesKey} {
			if name, ok := strings.CutPrefix(key, keyPrefix+kind); ok {
				moves = append(moves, move{key, spreadPartition(name).prefix() + kind + name, reads.PTTL(ctx, key), reads.Dump(ctx, key)})
			}
		}
	}
	_, _ = reads.Exec(ctx) // Each reply has its own error.
	for _, m := range moves {
		if errors.Is(m.dump.Err(), redis.Nil) {
			continue
		}
		if err := errors.Join(m.life.Err(), m.dump.Err()); err != nil {
			return err
		}
		restoreScript.Eval(ctx, copies, []string{m.to}, max(m.life.Val(), idleLife).Milliseconds(), m.dump.Val())
		deletes.Unlink(ctx, m.from)
	}
	if _, err := copies.Exec(ctx); err != nil {
		return err
	}
	_, err := deletes.Exec(ctx)
	return err
}
