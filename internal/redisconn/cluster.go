package redisconn

import (
	"context"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// sampledSlots is how many are looked up to find the masters that serve.
const sampledSlots = 512

// EachMaster calls visit for the one server, or for all of a Cluster's masters at once. A scan sees only its own node.
func EachMaster(ctx context.Context, client redis.UniversalClient, visit func(context.Context, redis.Cmdable) error) error {
	cluster, ok := client.(*redis.ClusterClient)
	if !ok {
		return visit(ctx, client)
	}
	return cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		err := visit(ctx, node)
		if err != nil {
			if serving, lookup := servingMasters(ctx, cluster); lookup == nil && !serving[node] {
				return nil
			}
		}
		return err
	})
}

// servingMasters leaves out a dead master that has been replaced, which a Cluster goes on listing.
func servingMasters(ctx context.Context, cluster *redis.ClusterClient) (map[*redis.Client]bool, error) {
	serving := map[*redis.Client]bool{}
	for key := range sampledSlots {
		node, err := cluster.MasterForKey(ctx, strconv.Itoa(key))
		if err != nil {
			return nil, err
		}
		serving[node] = true
	}
	return serving, nil
}

// pingMasters makes a Cluster count as down while any of its masters is.
func (c *Conn) pingMasters(ctx context.Context) error {
	cluster, ok := c.Client.(*redis.ClusterClient)
	if !ok {
		return nil
	}
	// Unlike ReloadState, this waits to hear who the masters are now. Asking
	// while all is well would let a frozen replica start an outage.
	if !c.Up() {
		if err := cluster.ForEachMaster(ctx, func(context.Context, *redis.Client) error { return nil }); err != nil {
			return err
		}
	}
	serving, err := servingMasters(ctx, cluster)
	for node := range serving {
		if err := node.Ping(ctx).Err(); err != nil {
			return err
		}
	}
	return err
}
