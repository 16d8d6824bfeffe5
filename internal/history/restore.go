package history

import (
	"bytes"
	"slices"

	"drover/internal/cache"
	"drover/internal/chat"
)

// Restore puts back into the marked turns what the client dropped or never saw.
// turns has an entry for each mark, which is nil if nothing is remembered.
func Restore(messages []chat.Message, marks []Mark, turns []*cache.Turn) []chat.Message {
	var restored []chat.Message
	done := 0
	for i, mark := range marks {
		own, turn := messages[mark.Start:mark.End], turns[i]
		if turn == nil || !lacks(own, turn) {
			continue
		}
		restored = append(append(restored, messages[done:mark.Start]...), turn.Rounds...)
		restored = append(restored, chat.Message{Role: chat.Assistant, Index: own[0].Index, Parts: merge(own, turn)})
		if len(turn.Results) > 0 {
			restored = append(restored, chat.Message{Role: chat.User, Index: own[0].Index, Parts: turn.Results})
		}
		done = mark.End
	}
	if restored == nil {
		return messages
	}
	return append(restored, messages[done:]...)
}

// lacks reports whether the client's copy of a turn is missing anything.
func lacks(own []chat.Message, turn *cache.Turn) bool {
	if len(turn.Rounds) > 0 || len(turn.Results) > 0 {
		return true
	}
	missing := 0
	for i := range turn.Parts {
		missing += hiddenWorth(&turn.Parts[i])
	}
	for p := range chat.PartsOf(own) {
		missing -= hiddenWorth(p)
	}
	return missing > 0
}

// hiddenWorth counts what a part has that stock clients drop.
func hiddenWorth(p *chat.Part) (n int) {
	if p.Seal != nil {
		n++
	}
	if p.Kind == chat.ThinkingPart {
		n++
	}
	return n
}

// merge lays the client's text and calls into the remembered order of parts.
// Where the client has edited either, its version stands.
func merge(own []chat.Message, turn *cache.Turn) (merged []chat.Part) {
	var texts, calls []chat.Part
	for p := range chat.PartsOf(own) {
		switch p.Kind {
		case chat.TextPart:
			texts = append(texts, *p)
		case chat.CallPart:
			calls = append(calls, *p)
		}
	}
	unedited := bytes.Equal(shownText(own), bytes.TrimSpace(turn.Shown.Bytes()))
	if unedited {
		texts = nil
	}
	for _, p := range turn.Parts {
		switch {
		case p.Kind == chat.TextPart && !unedited:
			merged, texts = append(merged, texts...), nil
		case p.Kind != chat.CallPart || slices.ContainsFunc(turn.Results, func(r chat.Part) bool { return r.ID == p.ID }):
			merged = append(merged, p)
		default:
			merged, texts = append(merged, texts...), nil
			if at := matchingCall(calls, &p); at >= 0 {
				calls[at].Seal = p.Seal
				merged, calls = append(merged, calls[at]), slices.Delete(calls, at, at+1)
			}
		}
	}
	return slices.Concat(merged, texts, calls)
}

// matchingCall goes by name where the client returns no ids.
func matchingCall(calls []chat.Part, remembered *chat.Part) int {
	if at := slices.IndexFunc(calls, func(c chat.Part) bool { return c.ID == remembered.ID }); at >= 0 || len(calls) != 1 {
		return at
	}
	return slices.IndexFunc(calls, func(c chat.Part) bool { return c.Name == remembered.Name })
}
