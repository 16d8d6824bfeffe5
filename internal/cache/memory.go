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

// Memory is the Store of a single process.
type Memory struct {
	entries *otter.Cache[string, memoryEntry]
}

type memoryEntry struct {
	value []byte
	ttl   time.Duration
}

// NewMemory returns a store of about maxBytes, which drops its least useful entries when full.
func NewMemory(maxBytes int64) *Memory {
	return &Memory{otter.Must(&otter.Options[string, memoryEntry]{
		MaximumWeight: uint64(max(1, maxBytes)),
		Weigher: func(key string, e memoryEntry) uint32 {
			return uint32(min(int64(len(key)+cap(e.value)+entryOverhead), math.MaxUint32))
		},
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[string, memoryEntry]) time.Duration {
			return e.Value.ttl
		}),
	})}
}

// Close stops the goroutine that sweeps expired entries.
func (m *Memory) Close() { m.entries.StopAllGoroutines() }

// Get implements Store.
func (m *Memory) Get(_ context.Context, key string) ([]byte, error) {
	e, _ := m.entries.GetIfPresent(key)
	return e.value, nil
}

// GetMany implements Store.
func (m *Memory) GetMany(_ context.Context, keys []string, extend time.Duration) ([][]byte, error) {
	values := make([][]byte, len(keys))
	for i, key := range keys {
		e, found := m.entries.GetIfPresent(key)
		values[i] = e.value
		if found && extend > 0 {
			m.entries.SetExpiresAfter(key, extend)
		}
	}
	return values, nil
}

// Set implements Store.
func (m *Memory) Set(_ context.Context, key string, value []byte, ttl time.Duration) error {
	if ttl <= 0 {
		return errNoTTL
	}
	// A slice of a request's body would keep all of that body alive, unweighed.
	m.entries.Set(key, memoryEntry{append([]byte{}, value...), ttl})
	return nil
}

// Delete implements Store.
func (m *Memory) Delete(_ context.Context, key string) (int, error) { return m.delete(key), nil }

// DeletePrefix implements Store.
func (m *Memory) DeletePrefix(_ context.Context, prefix string) (removed int, _ error) {
	for key := range m.entries.Keys() {
		if strings.HasPrefix(key, prefix) {
			removed += m.delete(key)
		}
	}
	return removed, nil
}

func (m *Memory) delete(key string) int {
	if _, found := m.entries.Invalidate(key); found {
		return 1
	}
	return 0
}
