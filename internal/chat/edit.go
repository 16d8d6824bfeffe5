package chat

import (
	"slices"

	"drover/internal/rawjson"
)

// A piece of a request keeps the client's bytes, and a chunk the upstream's. Those bytes are
// what gets sent, so every change goes through a method here, which lets go of them.

// With returns a copy of r that has other messages.
func (r *Request) With(messages []Message) *Request {
	other := *r
	other.Messages = messages
	return &other
}

// Extended returns r with more messages at its end.
func (r *Request) Extended(more []Message) *Request {
	if len(more) == 0 {
		return r
	}
	return r.With(slices.Concat(r.Messages, more))
}

// WithChoice returns a copy of r with another tool choice.
func (r *Request) WithChoice(mode ChoiceMode, name string) *Request {
	other := *r
	other.Choice = ToolChoice{Mode: mode, Name: name}
	return &other
}

// WithFormat returns a copy of r that asks for a format without a schema.
func (r *Request) WithFormat(kind FormatKind) *Request {
	other := *r
	other.Format = Format{Kind: kind}
	return &other
}

// WithTools returns a copy of r that offers other tools.
func (r *Request) WithTools(tools []Tool) *Request {
	other := *r
	other.Tools = tools
	return &other
}

// WithInputs returns a copy of r that has only the inputs from start up to end.
func (r *Request) WithInputs(start, end int) *Request {
	w := new(rawjson.Writer).Object().MembersOf(r.Source, "input").Key("input").Array()
	for i, input := range r.Source.Get("input").Items() {
		if start <= i && i < end {
			w.Value(input)
		}
	}
	other := *r
	other.Inputs, other.Source = r.Inputs[start:end], rawjson.MustParse(string(w.EndArray().EndObject().Bytes()))
	return &other
}

// WithParts returns m with other parts.
func (m Message) WithParts(parts []Part) Message {
	return Message{Role: m.Role, Index: m.Index, Parts: parts}
}

// WithText returns a copy of p with another text, result or arguments, for EditParts.
func (p *Part) WithText(text rawjson.Text) *Part {
	other := *p
	other.Text, other.Object, other.Content = text, rawjson.Value{}, nil
	return &other
}

// EditParts returns the messages with each part replaced for which edit returns another,
// and reports whether any was. It copies only what changes.
func EditParts(messages []Message, edit func(*Part) *Part) ([]Message, bool) {
	editPart := func(p *Part) *Part {
		other := edit(p)
		if other != nil {
			other.Source, other.CacheMark = rawjson.Value{}, p.Source.Get("cache_control").Or(p.CacheMark)
		}
		return other
	}
	return Edited(messages, func(m *Message) *Message {
		parts, changed := Edited(m.Parts, editPart)
		if !changed {
			return nil
		}
		return new(m.WithParts(parts))
	})
}

// Edited returns a list with the items replaced for which edit returns another. It copies the list only if one is.
func Edited[T any](list []T, edit func(*T) *T) (result []T, changed bool) {
	result = list
	for i := range list {
		item := edit(&list[i])
		if item == nil {
			continue
		}
		if !changed {
			result, changed = slices.Clone(list), true
		}
		result[i] = *item
	}
	return result, changed
}

// DropRaw leaves c with only its events, for a client that cannot be sent the upstream's bytes.
func (c *Chunk) DropRaw() { c.Raw = rawjson.Value{} }

// WithEvents returns a chunk that says only what the events say.
func (c *Chunk) WithEvents(events []Event) *Chunk { return &Chunk{Events: events, Closing: c.Closing} }
