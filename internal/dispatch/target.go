package dispatch

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"drover/internal/chat"
	"drover/internal/ratelimit"
	"drover/internal/router"
)

// target is a candidate with one of its provider's keys.
type target struct {
	router.Candidate
	keyIndex int
	lessons  lessons

	// tried is set once the target has failed in this round, and due is when it asked to be called again.
	tried bool
	due   time.Time
	// ruledOut holds for the rest of the call, and tooSmall until its prompt is shortened.
	ruledOut, tooSmall bool
	// renewed is set once the target has been given another attempt with a new token.
	renewed bool
	// explained is set once a step says what became of the target.
	explained bool
}

// mayRenew reports whether a failure is the first refusal of the target's token, which is not held against it.
func (t *target) mayRenew(e *chat.Error) bool { return e.StaleToken && !t.renewed }

func (t *target) remains() bool { return !t.ruledOut && !t.tooSmall }

// remaining returns the targets that are still worth trying.
func remaining(targets []*target) []*target {
	return slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return !t.remains() })
}

// targetsOf pairs each candidate with each key of its pool, or with the one that holds part of the conversation.
func targetsOf(candidates []router.Candidate, affinity uint64, holder chat.ProviderAccount) (targets, forLongPrompt []*target) {
	targets = make([]*target, 0, len(candidates))
	for _, c := range candidates {
		list := &targets
		if c.ForLongPrompt && !candidates[0].ForLongPrompt { // Once one has answered, it leads.
			list = &forLongPrompt
		}
		if key := c.Provider.KeyOf(holder); key >= 0 {
			*list = append(*list, &target{Candidate: c, keyIndex: key})
			continue
		}
		pool := len(c.Provider.APIKeys)
		first := int(affinity % uint64(pool))
		for i := range pool {
			*list = append(*list, &target{Candidate: c, keyIndex: (first + i) % pool})
		}
	}
	return targets, forLongPrompt
}

func (t *target) apiKey() string { return t.Provider.APIKeys[t.keyIndex] }

func (t *target) account() chat.ProviderAccount { return chat.AccountOf(t.Provider.Name, t.apiKey()) }

// scope is where a Retry-After holds other requests off.
func (t *target) scope() ratelimit.Scope { return TargetScope(t.Deployment, t.keyIndex) }

// credential identifies the key itself, so that a replaced one starts afresh.
func (t *target) credential() subject {
	return subject{provider: t.Provider.Name, key: xxhash.Sum64String(t.apiKey()), cloud: t.Provider.Credential}
}

// subject identifies the target for its health.
func (t *target) subject() subject {
	s := t.credential()
	s.deployment = t.ID
	return s
}
