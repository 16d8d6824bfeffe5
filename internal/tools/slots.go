package tools

import (
	"context"
	"slices"
	"sync"
)

// slots bounds the calls in flight. A key gets another slot only while it holds fewer than are free.
// So one key has at most half, a second half of the rest, and a key that holds none is served first.
type slots struct {
	mu   sync.Mutex
	free int
	keys map[string]*keySlots
}

type keySlots struct {
	held    int
	waiting []chan struct{}
}

func newSlots(n int) *slots { return &slots{free: n, keys: map[string]*keySlots{}} }

// acquire waits for a slot, in order within the key.
func (s *slots) acquire(ctx context.Context, key string) error {
	granted := make(chan struct{})
	s.change(key, func(k *keySlots) { k.waiting = append(k.waiting, granted) })
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	s.change(key, func(k *keySlots) {
		if at := slices.Index(k.waiting, granted); at >= 0 {
			k.waiting = slices.Delete(k.waiting, at, at+1)
		} else { // It was granted meanwhile.
			k.held, s.free = k.held-1, s.free+1
		}
	})
	return ctx.Err()
}

func (s *slots) release(key string) {
	s.change(key, func(k *keySlots) { k.held, s.free = k.held-1, s.free+1 })
}

// change edits a key's state, and then grants what can be granted.
func (s *slots) change(key string, edit func(*keySlots)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	k := s.keys[key]
	if k == nil {
		k = new(keySlots)
		s.keys[key] = k
	}
	edit(k)
	for next := s.leastServed(); next != nil && next.held < s.free; next = s.leastServed() {
		close(next.waiting[0])
		next.waiting, next.held, s.free = next.waiting[1:], next.held+1, s.free-1
	}
	if k.held == 0 && len(k.waiting) == 0 {
		delete(s.keys, key)
	}
}

func (s *slots) leastServed() (least *keySlots) {
	for _, k := range s.keys {
		if len(k.waiting) > 0 && (least == nil || k.held < least.held) {
			least = k
		}
	}
	return least
}
