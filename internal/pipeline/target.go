package pipeline

import (
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"drover/internal/config"
	"drover/internal/ratelimit"
	"drover/internal/router"
)

// target is a candidate with one of its provider's keys.
type target struct {
	router.Candidate
	keyIndex int
	// adapted is the deployment with the quirks that its refusals of this call have shown, or nil.
	adapted *config.Deployment

	// tried is set once the target has failed in this round, and due is when it asked to be called again.
	tried bool
	due   time.Time
}

// targetsOf pairs each candidate with each key of its pool. A conversation
// starts at the same key each time, since a prompt cache belongs to an account.
func (x *exchange) targetsOf(candidates []router.Candidate) []*target {
	targets := make([]*target, 0, len(candidates))
	for _, c := range candidates {
		pool, first := len(c.Provider.APIKeys), 0
		if pool > 1 {
			first = int(x.query.Conversation() % uint64(pool))
		}
		for i := range pool {
			targets = append(targets, &target{Candidate: c, keyIndex: (first + i) % pool})
		}
	}
	return targets
}

func (t *target) apiKey() string { return t.Provider.APIKeys[t.keyIndex] }

// scope is where a Retry-After holds other requests off.
func (t *target) scope() ratelimit.Scope { return TargetScope(t.Deployment, t.keyIndex) }

// TargetScope names a deployment with one key of its pool.
func TargetScope(d *config.Deployment, keyIndex int) ratelimit.Scope {
	if len(d.Provider.APIKeys) == 1 {
		return ratelimit.Scope{Kind: ratelimit.Target, Name: d.ID}
	}
	return ratelimit.Scope{Kind: ratelimit.Target, Name: d.ID + "#" + strconv.Itoa(keyIndex)}
}

// credential identifies the key itself, so that a replaced one starts afresh.
func (t *target) credential() subject {
	return subject{provider: t.Provider.Name, key: xxhash.Sum64String(t.apiKey())}
}

// subject identifies the target for its health.
func (t *target) subject() subject {
	s := t.credential()
	s.deployment = t.ID
	return s
}
