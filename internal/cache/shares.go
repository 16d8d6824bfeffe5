package cache

import (
	"container/list"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// shareBytes bounds what one client key has put in the tool cache through this process: a quarter of a lone gateway's store.
	shareBytes = 64 << 20
	// itemOverhead is roughly what an item takes here and in the store, beyond its keys and values.
	itemOverhead = 512
	sweepEvery   = time.Minute
)

// write stores pairs in their order on a client key's account, and removes those without a value. If the account
// is over its share, its own oldest items go, so that it cannot push out another's entries, or turn memory.
func (t *Tools) write(ctx context.Context, owner string, ttl time.Duration, pairs ...Pair) (err error) {
	written := &item{bytes: itemOverhead, expires: time.Now().Add(ttl)}
	for _, p := range pairs {
		if p.Value == nil {
			_, err = t.store.Delete(ctx, p.Key)
		} else {
			err = t.store.Set(ctx, p.Key, p.Value, ttl)
		}
		if err != nil {
			return err
		}
		written.keys, written.bytes = append(written.keys, p.Key), written.bytes+len(p.Key)+len(p.Value)
	}
	return deleteItems(ctx, t.store, t.shares.add(owner, written))
}

func deleteItems(ctx context.Context, store Store, items []*item) error {
	for _, old := range items {
		for _, key := range slices.Backward(old.keys) {
			if _, err := store.Delete(ctx, key); err != nil {
				return err
			}
		}
	}
	return nil
}

// item is the keys of one write. The first names it.
type item struct {
	keys    []string
	bytes   int
	expires time.Time
}

// shares knows what each client key has written.
type shares struct {
	// each bounds one share, and total all of them, unless it is zero.
	each, total int

	mu      sync.Mutex
	byOwner map[string]*share
	bytes   int
	swept   time.Time
}

type share struct {
	all         *shares
	bytes       int
	oldestFirst list.List
	byName      map[string]*list.Element
}

// add returns the items that have to go for the new one.
func (s *shares) add(owner string, added *item) (evicted []*item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); now.Sub(s.swept) > sweepEvery {
		s.sweep(now)
	}
	own := s.byOwner[owner]
	if own == nil {
		own = &share{all: s, byName: map[string]*list.Element{}}
		s.byOwner[owner] = own
	}
	own.remove(own.byName[added.keys[0]])
	own.byName[added.keys[0]] = own.oldestFirst.PushBack(added)
	own.bytes += added.bytes
	s.bytes += added.bytes
	for own.bytes > s.each {
		evicted = append(evicted, own.remove(own.oldestFirst.Front()))
	}
	for s.total > 0 && s.bytes > s.total {
		largest := slices.MaxFunc(slices.Collect(maps.Values(s.byOwner)), func(a, b *share) int { return a.bytes - b.bytes })
		evicted = append(evicted, largest.remove(largest.oldestFirst.Front()))
	}
	return evicted
}

// renew makes items their owner's newest.
func (s *shares) renew(owner string, names []string, expires time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.byOwner[owner]
	if own == nil {
		return
	}
	for _, name := range names {
		if e := own.byName[name]; e != nil {
			held, _ := e.Value.(*item)
			held.expires = expires
			own.oldestFirst.MoveToBack(e)
		}
	}
}

func (s *shares) size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep(time.Now())
	return s.bytes
}

// forget returns an item's room to its owner.
func (s *shares) forget(owner, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if own := s.byOwner[owner]; own != nil {
		own.remove(own.byName[name])
	}
}

func (s *shares) sweep(now time.Time) {
	s.swept = now
	for owner, own := range s.byOwner {
		for _, e := range own.byName {
			if held, _ := e.Value.(*item); held.expires.Before(now) {
				own.remove(e)
			}
		}
		if len(own.byName) == 0 {
			delete(s.byOwner, owner)
		}
	}
}

func (s *share) remove(e *list.Element) *item {
	if e == nil {
		return nil
	}
	removed, _ := s.oldestFirst.Remove(e).(*item)
	delete(s.byName, removed.keys[0])
	s.bytes -= removed.bytes
	s.all.bytes -= removed.bytes
	return removed
}
