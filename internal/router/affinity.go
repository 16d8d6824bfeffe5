package router

import (
	"cmp"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"drover/internal/chat"
	"drover/internal/config"
)

// Conversation returns a number that stays the same as a conversation grows, on
// every replica: a hash of its session id, or else of its first user message.
func (q *Query) Conversation() uint64 {
	var h xxhash.Digest
	h.Reset()
	_, _ = h.WriteString(q.Key.Name + "\x00" + q.Session) // A digest takes everything.
	if q.Session != "" {
		return h.Sum64()
	}
	if first := slices.IndexFunc(q.Request.Messages, func(m chat.Message) bool { return m.Role == chat.User }); first >= 0 {
		for _, part := range q.Request.Messages[first].Parts {
			_, _ = h.Write(part.Text)
		}
	}
	for _, input := range q.Request.Inputs {
		_, _ = h.Write(input.Text)
	}
	return h.Sum64()
}

// spread sorts a model's deployments by their order, and then by weighted rendezvous hashing. Conversations
// divide by weight, and each keeps to one deployment and so to its prompt cache.
func (q *Query) spread(deployments []*config.Deployment) []*config.Deployment {
	if len(deployments) == 1 {
		return deployments
	}
	conversation := q.Conversation()
	distance := func(d *config.Deployment) float64 {
		h := xxhash.NewWithSeed(conversation)
		_, _ = h.WriteString(d.ID)
		return -math.Log((float64(h.Sum64()>>11)+0.5)/(1<<53)) / float64(d.Weight)
	}
	ordered := slices.Clone(deployments)
	slices.SortStableFunc(ordered, func(a, b *config.Deployment) int {
		return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(distance(a), distance(b)))
	})
	return ordered
}
