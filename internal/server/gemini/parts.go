package gemini

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// replyPart is one of Gemini's parts. Its Kind is text, thinking, a call or an opaque part.
type replyPart struct {
	chat.Part
	signature rawjson.Text
}

// partBuilder turns a reply's events into parts.
type partBuilder struct {
	showsThoughts bool
	// ready holds the parts that have not been written. The last is a call that may get more arguments if callOpen.
	ready    []replyPart
	callOpen bool
	// unsigned gathers the thinking that no signature has carried yet.
	unsigned chat.Reply
	refused  bool
}

func (b *partBuilder) add(e *chat.Event) {
	if e.Choice != 0 || e.Kind == chat.FinishEvent || e.Kind == chat.PhaseEvent {
		return
	}
	b.callOpen = b.callOpen && e.Kind == chat.ArgumentsEvent
	switch own := e.Seal.For(chat.Gemini); e.Kind {
	case chat.StartEvent: // The thinking of a hidden round belongs to calls that the client never sees.
		b.unsigned.Parts = nil
	case chat.TextEvent, chat.RefusalEvent:
		b.refused = b.refused || e.Kind == chat.RefusalEvent
		b.extend(chat.TextPart, e.Text)
	case chat.ThinkingEvent:
		if b.unsigned.Add(e); b.showsThoughts {
			b.extend(chat.ThinkingPart, e.Text)
		}
	case chat.SealEvent:
		if own.Exists() {
			b.signAsGemini(own)
		} else {
			b.unsigned.Add(e)
		}
	case chat.CallEvent:
		b.ready = append(b.ready, replyPart{chat.Part{Kind: chat.CallPart, ID: e.ID, Name: e.Name}, b.signCall(e.Seal)})
		b.callOpen = true
	case chat.ArgumentsEvent:
		if b.callOpen {
			call := &b.ready[len(b.ready)-1]
			call.Text = append(call.Text, e.Text...)
		}
	case chat.OpaqueEvent:
		if own.Exists() {
			b.ready = append(b.ready, replyPart{Part: chat.Part{Kind: chat.OpaquePart, Object: own}})
		}
	}
}

// extend adds text to the last part, or to a new one if that is signed or of another kind.
func (b *partBuilder) extend(kind chat.PartKind, text rawjson.Text) *replyPart {
	if n := len(b.ready); n == 0 || b.ready[n-1].Kind != kind || b.ready[n-1].signature != nil {
		b.ready = append(b.ready, replyPart{Part: chat.Part{Kind: kind}})
	}
	last := &b.ready[len(b.ready)-1]
	last.Text = append(last.Text, text...)
	return last
}

func (b *partBuilder) signAsGemini(seal rawjson.Value) {
	kind := chat.TextPart
	if seal.Get("thought").Bool() {
		kind = chat.ThinkingPart
	}
	b.extend(kind, nil).signature, b.unsigned.Parts = seal.Get("thoughtSignature").Text(), nil
}

func (b *partBuilder) signCall(seal *chat.Seal) rawjson.Text {
	thinking := b.unsigned.Parts
	b.unsigned.Parts = nil
	switch own := seal.For(chat.Gemini); {
	case own.Exists():
		return own.Get("thoughtSignature").Text()
	case len(thinking) == 0 && seal == nil:
		return nil
	}
	return makeSignature(thinking, seal)
}

// end signs the thinking that no call followed. Only its provider's seal makes that worth bringing back.
func (b *partBuilder) end() {
	b.callOpen = false
	if slices.ContainsFunc(b.unsigned.Parts, func(p chat.Part) bool { return p.Seal != nil }) {
		b.extend(chat.TextPart, nil).signature = makeSignature(b.unsigned.Parts, nil)
	}
}

// complete counts the parts that can be written. Clients need each call whole.
func (b *partBuilder) complete() int {
	if b.callOpen {
		return len(b.ready) - 1
	}
	return len(b.ready)
}

// write writes the complete parts as a list, and forgets them. Clients expect at least one.
func (b *partBuilder) write(w *rawjson.Writer) {
	count := b.complete()
	if w.Array(); count == 0 {
		w.Literal(`{"text":""}`)
	}
	for i := range b.ready[:count] {
		b.ready[i].write(w)
	}
	w.EndArray()
	b.ready = slices.Delete(b.ready, 0, count)
}

func (p *replyPart) write(w *rawjson.Writer) {
	switch w.Object(); p.Kind {
	case chat.OpaquePart:
		w.MembersOf(p.Object)
	case chat.CallPart:
		arguments, isObject := p.ArgumentsJSON()
		if !isObject {
			arguments = []byte("{}")
		}
		w.Key("functionCall").Object().Key("id").String(p.ID).Key("name").String(p.Name).Key("args").Raw(arguments).EndObject()
	case chat.ThinkingPart:
		w.Key("text").Text(p.Text).Literal(`"thought":true`)
	default:
		w.Key("text").Text(p.Text)
	}
	if len(p.signature) > 0 {
		w.Key("thoughtSignature").Text(p.signature)
	}
	w.EndObject()
}
