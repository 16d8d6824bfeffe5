package cache

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// Pair is a key with its value.
type Pair struct {
	Key   string
	Value []byte
}

// BulkStore is a Store that also writes and renews many keys in one round trip. A ttl must be positive.
type BulkStore interface {
	Store
	SetMany(ctx context.Context, pairs []Pair, ttl time.Duration) error
	// Renew keeps each key for ttl from now, and says which are there. It fetches no value.
	Renew(ctx context.Context, keys []string, ttl time.Duration) (found []bool, err error)
}

// SetMany implements BulkStore.
func (l *Local) SetMany(ctx context.Context, pairs []Pair, ttl time.Duration) error {
	for _, p := range pairs {
		if err := l.Set(ctx, p.Key, p.Value, ttl); err != nil {
			return err
		}
	}
	return nil
}

// Renew implements BulkStore.
func (l *Local) Renew(ctx context.Context, keys []string, ttl time.Duration) ([]bool, error) {
	values, err := l.GetMany(ctx, keys, ttl)
	found := make([]bool, len(keys))
	for i, value := range values {
		found[i] = value != nil
	}
	return found, err
}

// SetMany implements BulkStore.
func (r *Redis) SetMany(ctx context.Context, pairs []Pair, ttl time.Duration) error {
	keys, bytes := make([]string, len(pairs)), 0
	for i, p := range pairs {
		keys[i], bytes = p.Key, bytes+len(p.Value)
	}
	pipe := r.pipeline(ctx, listWritten, ttl, keys...)
	for _, p := range pairs {
		pipe.Set(ctx, p.Key, p.Value, max(ttl, time.Millisecond))
	}
	return r.exec(pipe, bytes)
}

// Renew implements BulkStore.
func (r *Redis) Renew(ctx context.Context, keys []string, ttl time.Duration) ([]bool, error) {
	pipe, replies := r.pipeline(ctx, listRenewed, ttl, keys...), make([]*redis.BoolCmd, len(keys))
	for i, key := range keys {
		replies[i] = pipe.PExpire(ctx, key, max(ttl, time.Millisecond))
	}
	err := r.exec(pipe, 0)
	found := make([]bool, len(keys))
	for i, reply := range replies {
		found[i] = reply.Val()
	}
	return found, err
}
