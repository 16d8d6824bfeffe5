package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Bounded is a part of a store with a bound of its own, in which each client key has its own names and its own share.
type Bounded struct {
	store  BulkStore
	prefix string
	shares shares
}

// NewBounded returns the part of store under prefix. This process puts up to total bytes there, and up to each for one client key.
func NewBounded(store BulkStore, prefix string, each, total int) *Bounded {
	return &Bounded{store: store, prefix: prefix, shares: shares{each: each, total: total, byOwner: map[string]*share{}}}
}

// Bytes is what this process has on all accounts.
func (b *Bounded) Bytes() int { return b.shares.size() }

func (b *Bounded) keys(owner string, names ...string) []string {
	sum := sha256.Sum256([]byte(owner))
	prefix, keys := b.prefix+hex.EncodeToString(sum[:16])+":", make([]string, len(names))
	for i, name := range names {
		keys[i] = prefix + name
	}
	return keys
}

// Get returns an owner's values, with nil for each that is not there.
func (b *Bounded) Get(ctx context.Context, owner string, names ...string) ([][]byte, error) {
	return b.store.GetMany(ctx, b.keys(owner, names...), 0)
}

// Set stores values by their names. The oldest of the owner's, or of the largest owner's, make room.
func (b *Bounded) Set(ctx context.Context, owner string, ttl time.Duration, named []Pair) error {
	pairs := make([]Pair, len(named))
	for i, p := range named {
		pairs[i] = Pair{b.keys(owner, p.Key)[0], p.Value}
	}
	// A write that fails may have been made in part, so it counts too.
	var evicted []*item
	for _, p := range pairs {
		added := &item{keys: []string{p.Key}, bytes: itemOverhead + len(p.Key) + len(p.Value), expires: time.Now().Add(ttl)}
		evicted = append(evicted, b.shares.add(owner, added)...)
	}
	if err := b.store.SetMany(ctx, pairs, ttl); err != nil {
		return err
	}
	return deleteItems(ctx, b.store, evicted)
}

// Renew keeps an owner's values for ttl from now, and says which are there.
func (b *Bounded) Renew(ctx context.Context, owner string, ttl time.Duration, names []string) ([]bool, error) {
	keys := b.keys(owner, names...)
	b.shares.renew(owner, keys, time.Now().Add(ttl))
	return b.store.Renew(ctx, keys, ttl)
}

// Delete removes an owner's values.
func (b *Bounded) Delete(ctx context.Context, owner string, names ...string) error {
	for _, key := range b.keys(owner, names...) {
		if _, err := b.store.Delete(ctx, key); err != nil {
			return err
		}
		b.shares.forget(owner, key)
	}
	return nil
}
