package history

import (
	"slices"

	"drover/internal/chat"
)

// Unseal removes the signed thinking and the signatures that drop picks out, and
// reports whether there were any. Each provider's translation copes without them.
func Unseal(messages []chat.Message, drop func(*chat.Seal) bool) ([]chat.Message, bool) {
	doomed := func(p *chat.Part) bool { return p.Kind != chat.OpaquePart && p.Seal != nil && drop(p.Seal) }
	found := false
	for p := range chat.PartsOf(messages) {
		found = found || doomed(p)
	}
	if !found {
		return messages, false
	}
	unsealed := make([]chat.Message, 0, len(messages))
	for _, m := range messages {
		for _, m := range without(m, func(p *chat.Part) bool { return p.Kind == chat.ThinkingPart && doomed(p) }) {
			m.Parts = slices.Clone(m.Parts)
			for i := range m.Parts {
				if doomed(&m.Parts[i]) {
					m.Parts[i].Seal = nil
				}
			}
			unsealed = append(unsealed, m)
		}
	}
	return unsealed, true
}
