package history

import "drover/internal/chat"

// Unseal removes the signed thinking and the signatures that drop picks out, and
// reports whether there were any. Each provider's translation copes without them.
func Unseal(messages []chat.Message, drop func(*chat.Seal) bool) ([]chat.Message, bool) {
	doomed := func(p *chat.Part) bool {
		return p.Kind != chat.OpaquePart && p.Kind != chat.TextPart && p.Seal != nil && drop(p.Seal)
	}
	found := false
	for p := range chat.PartsOf(messages) {
		found = found || doomed(p)
	}
	if !found {
		return messages, false
	}
	kept := make([]chat.Message, 0, len(messages))
	for _, m := range messages {
		kept = append(kept, without(m, func(p *chat.Part) bool { return p.Kind == chat.ThinkingPart && doomed(p) })...)
	}
	unsealed, _ := chat.EditParts(kept, func(p *chat.Part) *chat.Part {
		if !doomed(p) {
			return nil
		}
		unsigned := *p
		unsigned.Seal = nil
		return &unsigned
	})
	return unsealed, true
}
