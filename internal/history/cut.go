package history

import (
	"slices"

	"drover/internal/chat"
)

// keptBySummary is how many of the last messages a summary leaves as they are.
const keptBySummary = 4

// asks reports whether a message is the user's own words, and not a tool's result.
func asks(m *chat.Message) bool { return m.Role == chat.User && !m.Has(chat.ResultPart) }

// Boundaries lists the places where a history can be cut without parting a call
// from its results: before a question, and before an assistant's turn.
func Boundaries(messages []chat.Message) (places []int) {
	for i := chat.LeadingSystem(messages) + 1; i < len(messages); i++ {
		if m := &messages[i]; asks(m) || m.Role == chat.Assistant && messages[i-1].Role != chat.Assistant {
			places = append(places, i)
		}
	}
	return places
}

// Trim drops the oldest turns, at least so many tokens of them if it can, and
// reports whether it dropped any. The same amount cuts a growing conversation at
// the same place, so its prompt cache survives.
func Trim(messages []chat.Message, tokens int) ([]chat.Message, bool) {
	lastQuestion := lastAsked(messages)
	cut, dropped := 0, 0
	for _, place := range Boundaries(messages) {
		if place < lastQuestion && !asks(&messages[place]) {
			continue // Whole exchanges go first. Only the open one is cut between its tool rounds.
		}
		for i := cut; i < place; i++ {
			if messages[i].Role != chat.System && i != lastQuestion {
				dropped += chat.EstimateMessages(messages[i : i+1])
			}
		}
		cut = place
		if dropped >= tokens {
			break
		}
	}
	if dropped == 0 {
		return messages, false
	}
	var question []chat.Message
	if lastQuestion >= 0 && lastQuestion < cut {
		question = messages[lastQuestion : lastQuestion+1]
	}
	return replace(messages, cut, question...), true
}

func lastAsked(messages []chat.Message) int {
	for i := range slices.Backward(messages) {
		if asks(&messages[i]) {
			return i
		}
	}
	return -1
}

// replace puts some messages in the place of all before the cut, but for the system's.
func replace(messages []chat.Message, cut int, with ...chat.Message) []chat.Message {
	system := slices.DeleteFunc(slices.Clone(messages[:cut]), func(m chat.Message) bool { return m.Role != chat.System })
	return slices.Concat(system, with, messages[cut:])
}

// SummaryCut returns the place before which a summary replaces the history, or 0 if it is too short.
func SummaryCut(messages []chat.Message) int {
	for _, place := range slices.Backward(Boundaries(messages)) {
		if len(messages)-place >= keptBySummary {
			return place
		}
	}
	return 0
}

// Summarized puts a summary in the place of all before the cut.
func Summarized(messages []chat.Message, cut int, summary string) []chat.Message {
	return replace(messages, cut, chat.NewText(chat.User, "Summary of the conversation so far: "+summary))
}
