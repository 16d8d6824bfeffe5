package ratelimit

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
)

// A failover loses Redis's latest writes. So a replica keeps its latest settlements, and sends them
// again after any outage. Redis loses a charge together with its note of it, so each still counts once.
const (
	recentFor = 10 * time.Second
	maxRecent = 16384
)

// scopeLists lets calls with equal scopes share one list. Thousands of recent calls are kept, and the
// collector would scan a list for each.
type scopeLists [1024]atomic.Pointer[[]Scope]

func (l *scopeLists) shared(scopes []Scope) []Scope {
	var hash uint64
	for i := range scopes {
		hash = 31*hash + xxhash.Sum64String(scopes[i].Name)
	}
	slot := &l[hash%uint64(len(l))]
	if known := slot.Load(); known != nil && slices.Equal(*known, scopes) {
		return *known
	}
	slot.Store(new(scopes))
	return scopes
}

// remember keeps settlements that Redis has just confirmed.
func (r *Redis) remember(settlements ...settlement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range settlements {
		s.confirmed = time.Now()
		r.recent = append(r.recent, s)
	}
}

func (r *Redis) resendRecent() bool {
	r.mu.Lock()
	recent := r.recent
	r.recent = nil
	r.mu.Unlock()
	if runAll(r, recent, settlement.step) < len(recent) {
		r.fallBack(recent...)
		return false
	}
	r.remember(recent...)
	return true
}

// forgetSettled lets Redis forget the calls that it confirmed before a time, and those that outages left there
// long ago. It must not run beside a renewal, which could bring one of them back.
func (r *Redis) forgetSettled(before time.Time) bool {
	r.mu.Lock()
	n := max(0, len(r.recent)-maxRecent)
	for n < len(r.recent) && r.recent[n].confirmed.Before(before) {
		n++
	}
	old := slices.DeleteFunc(slices.Clone(r.recent[:n]), func(s settlement) bool { return s.repeated })
	r.recent = slices.Delete(r.recent, 0, n)
	r.mu.Unlock()

	ids := map[partition][]any{}
	for _, s := range old {
		for _, p := range r.layout.partitions(s.call.scopes) {
			ids[p] = append(ids[p], s.call.id)
		}
	}
	ctx, pipe := context.Background(), r.conn.Client.Pipeline()
	longAgo := strconv.FormatInt(time.Now().Add(-accountIdleLife).UnixMilli(), 10)
	for p, list := range ids {
		for chunk := range slices.Chunk(list, maxBatch) {
			pipe.ZRem(ctx, r.settledKey(p), chunk...)
		}
		pipe.ZRemRangeByScore(ctx, r.settledKey(p), "-inf", longAgo)
	}
	_, err := pipe.Exec(ctx)
	return err == nil
}
