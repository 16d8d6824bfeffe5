package cache

import (
	"context"
	"time"
)

// Quota divides a store's room for turn memory and cached responses. When that is full, the key that holds the
// most loses its least recently used entries, so a flood costs other keys nothing. A nil Quota leaves it to the store.
type Quota struct {
	shares shares
}

// NewQuota returns a quota of so many bytes for all keys together.
func NewQuota(bytes int) *Quota {
	return &Quota{shares{each: bytes, total: bytes, byOwner: map[string]*share{}}}
}

func (q *Quota) set(ctx context.Context, store Store, owner, key string, value []byte, ttl time.Duration) error {
	if err := store.Set(ctx, key, value, ttl); err != nil || q == nil {
		return err
	}
	added := &item{keys: []string{key}, bytes: itemOverhead + len(key) + len(value), expires: time.Now().Add(ttl)}
	return deleteItems(ctx, store, q.shares.add(owner, added))
}

// getMany is the store's, for entries that live for ttl from each reading.
func (q *Quota) getMany(ctx context.Context, store Store, owner string, keys []string, ttl time.Duration) ([][]byte, error) {
	if q != nil {
		q.shares.renew(owner, keys, time.Now().Add(ttl))
	}
	return store.GetMany(ctx, keys, ttl)
}
