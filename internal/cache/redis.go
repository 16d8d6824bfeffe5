package cache

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// scanBatch is how many keys Redis looks at in one step of a scan.
const scanBatch = 1000

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

// Redis is a Store that replicas share. Each command names one key, since
// Cluster refuses a command whose keys lie in different slots.
type Redis struct {
	client redis.UniversalClient
}

// NewRedis returns a store on client, which stays the caller's to close.
func NewRedis(client redis.UniversalClient) *Redis { return &Redis{client} }

// Get implements Store.
func (r *Redis) Get(ctx context.Context, key string) ([]byte, error) {
	return valueOf(r.client.Get(ctx, key))
}

// GetMany implements Store.
func (r *Redis) GetMany(ctx context.Context, keys []string, extend time.Duration) ([][]byte, error) {
	pipe, replies := r.pipeline(ctx, listRenewed, extend, keys...), make([]*redis.StringCmd, len(keys))
	for i, key := range keys {
		if extend > 0 {
			replies[i] = pipe.GetEx(ctx, key, max(extend, time.Millisecond))
		} else {
			replies[i] = pipe.Get(ctx, key)
		}
	}
	_, err := pipe.Exec(ctx)
	if err != nil && !errors.Is(err, redis.Nil) {
		return nil, err
	}
	values := make([][]byte, len(keys))
	for i, reply := range replies {
		if values[i], err = valueOf(reply); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func valueOf(reply *redis.StringCmd) ([]byte, error) {
	value, err := reply.Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []byte(value), nil
}

// Set implements Store.
func (r *Redis) Set(ctx context.Context, key string, value []byte, ttl time.Duration) error {
	if ttl <= 0 {
		return errNoTTL
	}
	return r.SetMany(ctx, []Pair{{key, value}}, ttl)
}

// Add implements Store. SET takes NX together with GET only from Redis 7.
func (r *Redis) Add(ctx context.Context, key string, value []byte, ttl time.Duration) ([]byte, error) {
	if ttl <= 0 {
		return nil, errNoTTL
	}
	pipe := r.pipeline(ctx, listWritten, ttl, key)
	added := pipe.SetNX(ctx, key, value, max(ttl, time.Millisecond))
	if _, err := pipe.Exec(ctx); added.Val() || err != nil {
		return nil, err
	}
	return r.Get(ctx, key)
}

// Delete implements Store.
func (r *Redis) Delete(ctx context.Context, key string) (int, error) {
	removed, err := r.client.Unlink(ctx, key).Result()
	return int(removed), err
}

// DeletePrefix implements Store.
func (r *Redis) DeletePrefix(ctx context.Context, prefix string) (int, error) {
	pattern := globEscaper.Replace(prefix) + "*"
	cluster, ok := r.client.(*redis.ClusterClient)
	if !ok {
		return r.deleteMatches(ctx, r.client, pattern)
	}
	// A scan sees only the node that it runs on.
	var removed atomic.Int64
	err := cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		n, err := r.deleteMatches(ctx, node, pattern)
		removed.Add(int64(n))
		return err
	})
	return int(removed.Load()), err
}

func (r *Redis) deleteMatches(ctx context.Context, node redis.Cmdable, pattern string) (removed int, err error) {
	for cursor := uint64(0); ; {
		var keys []string
		if keys, cursor, err = node.Scan(ctx, cursor, pattern, scanBatch).Result(); err != nil {
			return removed, err
		}
		pipe, replies := r.client.Pipeline(), make([]*redis.IntCmd, len(keys))
		for i, key := range keys {
			replies[i] = pipe.Unlink(ctx, key)
		}
		_, err = pipe.Exec(ctx)
		for _, reply := range replies {
			removed += int(reply.Val())
		}
		if err != nil || cursor == 0 {
			return removed, err
		}
	}
}
