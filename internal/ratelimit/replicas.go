package ratelimit

import (
	"context"
	"time"
)

const (
	// countEvery is how soon a replica knows of a new one.
	countEvery  = 250 * time.Millisecond
	replicasKey = keyPrefix + "replicas"
)

// countScript enters a replica for the length of a lease, and counts those that are entered.
var countScript = script("count")

// replicaCount is the most replicas that have been seen lately. A Redis that has just restarted knows too few.
type replicaCount struct {
	most   int
	seenAt time.Time
}

// countReplicas learns how many replicas would share each budget in an outage.
func (r *Redis) countReplicas() {
	count, err := countScript.Run(context.Background(), r.conn.Client, []string{replicasKey}, r.replica, r.Lease.Milliseconds()).Int()
	if err != nil {
		return
	}
	if count >= r.replicas.most || time.Since(r.replicas.seenAt) > r.Lease {
		r.replicas = replicaCount{count, time.Now()}
	}
	r.local.shareBudgets(max(r.replicas.most, r.Replicas))
}

// Sharers is the number of replicas among which this one would share a budget in an outage.
func (r *Redis) Sharers() int {
	r.local.mu.Lock()
	defer r.local.mu.Unlock()
	return int(r.local.sharers)
}

func (r *Redis) leaveReplicas() {
	r.conn.Client.ZRem(context.Background(), replicasKey, r.replica) // Failing that, its entry expires.
}
