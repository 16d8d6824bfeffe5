package cache

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/internal/redisconn"
)

const (
	// scanBatch is how many keys Redis looks at in one step of a scan.
	scanBatch = 1000
	// maxBatch bounds what requests send in one round trip. A command counts as one, and so does each KiB that it writes.
	maxBatch = 512
)

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

// Redis is a Store that replicas share. Each command names one key, since
// Cluster refuses a command whose keys lie in different slots.
type Redis struct {
	client  redis.UniversalClient
	batches redisconn.Batcher[redis.Cmder]
}

// NewRedis returns a store on client, which stays the caller's to close.
func NewRedis(client redis.UniversalClient) *Redis {
	send := func(cmds []redis.Cmder) error {
		ctx, pipe := context.Background(), client.Pipeline()
		_ = pipe.BatchProcess(ctx, cmds...) // It only queues them.
		_, _ = pipe.Exec(ctx)               // Each command has its own error.
		return nil
	}
	return &Redis{client, redisconn.Batcher[redis.Cmder]{Send: send, MaxSize: maxBatch}}
}

// exec sends a pipeline's commands together with other requests'. A miss is no error.
func (r *Redis) exec(pipe redis.Pipeliner, bytesWritten int) error {
	cmds := pipe.Cmds()
	if err := r.batches.Do(len(cmds)+bytesWritten>>10, cmds...); err != nil {
		return err
	}
	for _, cmd := range cmds {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
	}
	return nil
}

// Get implements Store.
func (r *Redis) Get(ctx context.Context, key string) ([]byte, error) {
	values, err := r.GetMany(ctx, []string{key}, 0)
	if err != nil {
		return nil, err
	}
	return values[0], nil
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
	if err := r.exec(pipe, 0); err != nil {
		return nil, err
	}
	values := make([][]byte, len(keys))
	for i, reply := range replies {
		if reply.Err() == nil {
			values[i] = []byte(reply.Val())
		}
	}
	return values, nil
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
	if err := r.exec(pipe, len(value)); added.Val() || err != nil {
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
	var removed atomic.Int64
	err := redisconn.EachMaster(ctx, r.client, func(ctx context.Context, node redis.Cmdable) error {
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
