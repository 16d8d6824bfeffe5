// Package history reshapes a conversation for a model: it mends broken tool
// rounds, restores what the client dropped, and cuts what does not fit.
package history

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

var interrupted = rawjson.Text("The tool call was interrupted, and gave no result.")

// slot is a call, and the result that answers it.
type slot struct {
	id     string
	result *chat.Part
	// after is the last message of the call's turn, and inPlace says that the result follows it as it should.
	after   int
	inPlace bool
}

// Mend makes every call's result follow its turn, as all providers demand. It
// moves a result that came late and supplies one that never came. A result
// that answers no call is refused: nothing says what it belongs to.
func Mend(req *chat.Request, notes *chat.Adjustments) ([]chat.Message, *chat.Error) {
	messages := req.Messages
	if req.Stateful || inOrder(messages) {
		return messages, nil
	}
	slots, err := pair(req)
	if err != nil {
		return nil, err
	}
	moved, due := map[*chat.Part]bool{}, map[int][]chat.Part{}
	for _, s := range slots {
		switch {
		case s.result == nil:
			due[s.after] = append(due[s.after], chat.Part{Kind: chat.ResultPart, ID: s.id, Text: interrupted, IsError: true})
			notes.Note("tool_result", "supplied")
		case !s.inPlace:
			due[s.after], moved[s.result] = append(due[s.after], *s.result), true
			notes.Note("tool_result", "moved")
		}
	}
	mended := make([]chat.Message, 0, len(messages)+len(due))
	for i, m := range messages {
		mended = append(mended, without(m, func(p *chat.Part) bool { return moved[p] })...)
		if results := due[i]; results != nil {
			mended = append(mended, chat.Message{Role: chat.User, Index: m.Index, Parts: results})
		}
	}
	return mended, nil
}

// without returns the message less some parts, or nothing if that was all of them.
func without(m chat.Message, drop func(*chat.Part) bool) []chat.Message {
	dropped := 0
	for i := range m.Parts {
		if drop(&m.Parts[i]) {
			dropped++
		}
	}
	switch dropped {
	case 0:
		return []chat.Message{m}
	case len(m.Parts):
		return nil
	}
	kept := make([]chat.Part, 0, len(m.Parts)-dropped)
	for i := range m.Parts {
		if !drop(&m.Parts[i]) {
			kept = append(kept, m.Parts[i])
		}
	}
	return []chat.Message{m.WithParts(kept)}
}

// inOrder is the quick check that nearly every history passes.
func inOrder(messages []chat.Message) bool {
	waiting := make([]string, 0, 16)
	answered := 0
	for i := range messages {
		m := &messages[i]
		for j := range m.Parts {
			switch p := &m.Parts[j]; {
			case p.Kind == chat.ResultPart:
				if answered == len(waiting) || waiting[answered] != p.ID {
					return false
				}
				answered++
				if answered == len(waiting) {
					waiting, answered = waiting[:0], 0
				}
			case len(waiting) > 0 && (m.Role != chat.Assistant || answered > 0):
				return false
			case p.Kind == chat.CallPart:
				waiting = append(waiting, p.ID)
			}
		}
	}
	return len(waiting) == 0
}

// pair gives each result to the latest turn that has an unanswered call of its id.
func pair(req *chat.Request) (slots []*slot, _ *chat.Error) {
	open := map[string][]*slot{}
	// following is the turn whose results may come now, or -1.
	following := -1
	for start, turn := range chat.Turns(req.Messages) {
		end := start + len(turn) - 1
		for i := range turn {
			for p := range chat.PartsOf(turn[i : i+1]) {
				switch calls := open[p.ID]; p.Kind {
				case chat.CallPart:
					s := &slot{id: p.ID, after: end}
					slots = append(slots, s)
					open[p.ID] = append(current(calls, end), s)
				case chat.ResultPart:
					if len(calls) == 0 {
						return nil, chat.Invalid("", "is a result for the tool call %.80q, but no earlier message has such a call unanswered", p.ID).
							Within("%s[%d]", req.HistoryField(), turn[i].Index)
					}
					calls[0].result, calls[0].inPlace, open[p.ID] = p, calls[0].after == following, calls[1:]
				case chat.OpaquePart: // It may be the result of a provider's own kind of call.
				default:
					following = -1
				}
			}
		}
		following = -1
		if turn[0].Role == chat.Assistant {
			following = end
		}
	}
	return slots, nil
}

// current forgets unanswered calls of earlier turns once their id is used again.
func current(calls []*slot, turnEnd int) []*slot {
	if len(calls) > 0 && calls[0].after != turnEnd {
		return nil
	}
	return calls
}
