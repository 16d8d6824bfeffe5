package pipeline

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/dispatch"
)

// delivery says how much of a reply reaches the client before its end.
type delivery uint8

const (
	// atEnd sends nothing early.
	atEnd delivery = iota
	// textFirst streams text, but not calls, which the gateway may answer itself.
	textFirst
	// asItComes streams all but the finish, which waits for the ledger.
	asItComes
)

// outcome is a request's last answer, with what led to it.
type outcome struct {
	*dispatch.Answer
	delivery delivery
	// shown is the text of all rounds that was streamed under textFirst.
	shown []byte
	// rounds holds the tool rounds that the client does not see.
	rounds []chat.Message
	// hidden holds the answer's calls that the client must not see, and results their outcomes.
	hidden, results []chat.Part
	// faults counts the invalid replies in a row that the model has made.
	faults int
}

// visible returns the reply as the client has it in the end.
func (o *outcome) visible() []chat.Part {
	if o.delivery != textFirst && len(o.hidden) == 0 {
		return o.Reply.Parts
	}
	hidden := make(map[string]bool, len(o.hidden))
	for i := range o.hidden {
		hidden[o.hidden[i].ID] = true
	}
	parts := slices.DeleteFunc(slices.Clone(o.Reply.Parts), func(p chat.Part) bool {
		return p.Kind == chat.CallPart && hidden[p.ID] || p.Kind != chat.CallPart && o.delivery == textFirst
	})
	if o.delivery == textFirst {
		return append(parts, chat.Part{Kind: chat.TextPart, Text: o.shown})
	}
	return parts
}

// rebuilt reports whether the client's reply is made from parts, and not from the upstream's frames.
func (o *outcome) rebuilt() bool {
	return o.delivery == textFirst || o.delivery == atEnd && (len(o.hidden) > 0 || len(o.Unsent()) == 0)
}

// rest returns what the client still lacks.
func (o *outcome) rest() []chat.Chunk {
	if !o.rebuilt() {
		return o.Unsent()
	}
	unsent := o.Reply
	unsent.Parts = o.visible()
	if o.delivery == textFirst {
		unsent.Parts, unsent.Refusal = unsent.Calls(), nil
	}
	return []chat.Chunk{*unsent.Chunk()}
}
