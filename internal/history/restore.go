package history

import (
	"bytes"
	"cmp"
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
	var phase *chat.Seal
	if unedited {
		if len(texts) > 0 {
			phase = texts[len(texts)-1].Seal
		}
		texts = nil
	}
	answered, unplaced := make(map[string]bool, len(turn.Results)), newCallSet(calls, turn.Parts)
	for i := range turn.Results {
		answered[turn.Results[i].ID] = true
	}
	for _, p := range turn.Parts {
		switch {
		case p.Kind == chat.TextPart && !unedited:
			merged, texts = append(merged, texts...), nil
		case p.Kind == chat.TextPart:
			p.Seal = cmp.Or(p.Seal, phase) // The first release remembered no text's phase.
			merged = append(merged, p)
		case p.Kind != chat.CallPart || answered[p.ID]:
			merged = append(merged, p)
		default:
			merged, texts = append(merged, texts...), nil
			if call := unplaced.take(&p); call != nil {
				call.Seal = p.Seal
				merged = append(merged, *call)
			}
		}
	}
	return slices.Concat(merged, texts, unplaced.rest())
}

// callSet holds the client's calls of one turn, until each has its place.
type callSet struct {
	calls []chat.Part
	taken []bool
	byID  map[string][]int
	// left counts the calls not taken, of which none comes before first.
	left, first int
	// anonymous says that none of the calls has a remembered id.
	anonymous bool
}

func newCallSet(calls, remembered []chat.Part) *callSet {
	s := &callSet{calls: calls, taken: make([]bool, len(calls)), byID: make(map[string][]int, len(calls)), left: len(calls)}
	for i := range calls {
		s.byID[calls[i].ID] = append(s.byID[calls[i].ID], i)
	}
	s.anonymous = !slices.ContainsFunc(remembered, func(p chat.Part) bool { return p.Kind == chat.CallPart && len(s.byID[p.ID]) > 0 })
	return s
}

// take removes the client's copy of a call, or returns nil. If the client returns no ids, and for a last call, name and order count.
func (s *callSet) take(remembered *chat.Part) *chat.Part {
	for s.first < len(s.calls) && s.taken[s.first] {
		s.first++
	}
	at := s.first
	switch same := s.byID[remembered.ID]; {
	case s.left > 0 && len(same) > 0:
		at, s.byID[remembered.ID] = same[0], same[1:]
	case s.left == 0 || s.left > 1 && !s.anonymous || s.calls[at].Name != remembered.Name:
		return nil
	}
	s.taken[at] = true
	s.left--
	return &s.calls[at]
}

func (s *callSet) rest() (calls []chat.Part) {
	for i := range s.calls {
		if !s.taken[i] {
			calls = append(calls, s.calls[i])
		}
	}
	return calls
}
