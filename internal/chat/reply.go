package chat

import (
	"strings"

	"drover/internal/rawjson"
)

// Reply gathers the events of a reply's first choice into parts. It owns its text.
type Reply struct {
	ID      string
	Model   string
	Parts   []Part
	Refusal rawjson.Text
	Finish  Finish
	Losses  Losses
	// Size counts the bytes of output in all choices.
	Size int
}

// Add takes in one event.
func (r *Reply) Add(e *Event) {
	r.Size += len(e.Text) + len(e.Name)
	if e.Choice != 0 {
		return
	}
	switch e.Kind {
	case StartEvent:
		r.ID, r.Model = e.ID, e.Name
	case TextEvent:
		r.extend(TextPart, e.Text)
	case RefusalEvent:
		r.Refusal = append(r.Refusal, e.Text...)
	case ThinkingEvent:
		r.extend(ThinkingPart, e.Text)
	case SealEvent:
		r.extend(ThinkingPart, nil).Seal = e.Seal
	case PhaseEvent:
		if n := len(r.Parts); n > 0 && r.Parts[n-1].Kind == TextPart {
			r.Parts[n-1].Seal = e.Seal
		}
	case CallEvent:
		r.Parts = append(r.Parts, Part{Kind: CallPart, ID: e.ID, Name: e.Name, Seal: e.Seal})
	case ArgumentsEvent:
		call := &r.Parts[len(r.Parts)-1]
		call.Text = append(call.Text, e.Text...)
	case OpaqueEvent:
		r.Parts = append(r.Parts, Part{Kind: OpaquePart, Name: e.Name, Seal: e.Seal})
	case FinishEvent:
		r.Finish = e.Finish
	}
}

// extend adds text to the last part, or to a new one if that is sealed or of another kind.
func (r *Reply) extend(kind PartKind, text rawjson.Text) *Part {
	if n := len(r.Parts); n == 0 || r.Parts[n-1].Kind != kind || r.Parts[n-1].Seal != nil {
		r.Parts = append(r.Parts, Part{Kind: kind})
	}
	last := &r.Parts[len(r.Parts)-1]
	last.Text = append(last.Text, text...)
	return last
}

// Calls returns the reply's tool calls.
func (r *Reply) Calls() (calls []Part) {
	for i := range r.Parts {
		if r.Parts[i].Kind == CallPart {
			calls = append(calls, r.Parts[i])
		}
	}
	return calls
}

// Chunk turns the reply back into events, all but the finish.
func (r *Reply) Chunk() *Chunk {
	c, calls := &Chunk{}, 0
	c.Add(Event{Kind: StartEvent, ID: r.ID, Name: r.Model})
	for i := range r.Parts {
		switch p := &r.Parts[i]; p.Kind {
		case TextPart:
			c.Add(Event{Kind: TextEvent, Text: p.Text})
			if p.Seal != nil {
				c.Add(Event{Kind: PhaseEvent, Seal: p.Seal})
			}
		case ThinkingPart:
			c.Add(Event{Kind: ThinkingEvent, Text: p.Text})
			if p.Seal != nil {
				c.Add(Event{Kind: SealEvent, Seal: p.Seal})
			}
		case CallPart:
			c.Add(Event{Kind: CallEvent, Call: calls, ID: p.ID, Name: p.Name, Seal: p.Seal})
			c.Add(Event{Kind: ArgumentsEvent, Call: calls, Text: p.Arguments()})
			calls++
		case OpaquePart:
			c.Add(Event{Kind: OpaqueEvent, Name: p.Name, Seal: p.Seal})
		}
	}
	c.Add(Event{Kind: RefusalEvent, Text: r.Refusal})
	return c
}

// String returns the reply's text, then a line for each call, for people to read.
func (r *Reply) String() string {
	lines := []string{JoinText(r.Parts, TextPart, "").String() + r.Refusal.String()}
	for _, call := range r.Calls() {
		lines = append(lines, call.Name+"("+call.Arguments().String()+")")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
