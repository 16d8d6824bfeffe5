// Package cache keeps tool results, and whatever else may be lost without harm,
// in this process or in Redis.
package cache

import (
	"context"
	"errors"
	"time"
)

// Store holds bytes for a time, and may drop them sooner to make room. Callers
// must not change a value that they get back.
type Store interface {
	// Get returns a key's value, or nil if there is none. An empty value is not nil.
	Get(ctx context.Context, key string) ([]byte, error)
	// GetMany is Get for each key, in one round trip. If extend is positive, each
	// value that it finds is then kept for that long from now.
	GetMany(ctx context.Context, keys []string, extend time.Duration) ([][]byte, error)
	// Set keeps value for ttl, which must be positive.
	Set(ctx context.Context, key string, value []byte, ttl time.Duration) error
	// Add is Set, unless the key has a value, which it then returns.
	Add(ctx context.Context, key string, value []byte, ttl time.Duration) (earlier []byte, err error)
	// Delete removes a key, and counts it if it was there.
	Delete(ctx context.Context, key string) (removed int, err error)
	// DeletePrefix removes the keys that start with prefix, taken literally. It
	// walks the whole store, and may miss a key that is set meanwhile.
	DeletePrefix(ctx context.Context, prefix string) (removed int, err error)
}

var errNoTTL = errors.New("a cache entry needs a positive time to live")
