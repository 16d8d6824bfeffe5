package cache

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
)

// entryOverhead is roughly what an entry takes beyond its key and value.
const entryOverhead = 128

// Local is the Store of a single process.
type Local struct {
	entries *otter.Cache[string, localEntry]
}

type localEntry struct {
	value []byte
	ttl   time.Duration
	user  string
}

// NewLocal returns a store of about maxBytes, which drops its least useful entries when full.
func NewLocal(maxBytes int64) *Local {
	return &Local{otter.Must(&otter.Options[string, localEntry]{
		MaximumWeight: uint64(max(1, maxBytes)),
		Weigher: func(key string, e localEntry) uint32 {
			return uint32(min(int64(len(key)+cap(e.value)+entryOverhead), math.MaxUint32))
		},
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[string, localEntry]) time.Duration {
			return e.Value.ttl
		}),
	})}
}

// Close stops the goroutine that sweeps expired entries.
func (l *Local) Close() { l.entries.StopAllGoroutines() }

// Get implements Store.
func (l *Local) Get(_ context.Context, key string) ([]byte, error) {
	e, _ := l.entries.GetIfPresent(key)
	return e.value, nil
}

// GetMany implements Store.
func (l *Local) GetMany(_ context.Context, keys []string, extend time.Duration) ([][]byte, error) {
	values := make([][]byte, len(keys))
	for i, key := range keys {
		e, found := l.entries.GetIfPresent(key)
		values[i] = e.value
		if found && extend > 0 {
			l.entries.SetExpiresAfter(key, extend)
		}
	}
	return values, nil
}

// Set implements Store.
func (l *Local) Set(ctx context.Context, key string, value []byte, ttl time.Duration) error {
	if ttl <= 0 {
		return errNoTTL
	}
	// A slice of a request's body would keep all of that body alive, unweighed.
	l.entries.Set(key, localEntry{append([]byte{}, value...), ttl, UserOf(ctx)})
	return nil
}

// Add implements Store.
func (l *Local) Add(ctx context.Context, key string, value []byte, ttl time.Duration) ([]byte, error) {
	if ttl <= 0 {
		return nil, errNoTTL
	}
	if earlier, added := l.entries.SetIfAbsent(key, localEntry{append([]byte{}, value...), ttl, UserOf(ctx)}); !added {
		return earlier.value, nil
	}
	return nil, nil
}

// Delete implements Store.
func (l *Local) Delete(_ context.Context, key string) (int, error) { return l.delete(key), nil }

// DeletePrefix implements Store.
func (l *Local) DeletePrefix(_ context.Context, prefix string) (removed int, _ error) {
	for key := range l.entries.Keys() {
		if strings.HasPrefix(key, prefix) {
			removed += l.delete(key)
		}
	}
	return removed, nil
}

func (l *Local) delete(key string) int {
	if _, found := l.entries.Invalidate(key); found {
		return 1
	}
	return 0
}
