package gemini

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// modelTurn gathers the parts of an earlier reply, and puts them back as the model gave them.
type modelTurn struct {
	index  int
	source rawjson.Value
	parts  []chat.Part
	// afterCall is the place behind the latest call, where the thinking in the next signature belongs.
	afterCall int
	// carried says that signatures hold the thinking, and signed that Gemini signed a call.
	carried, signed bool
}

func (t *modelTurn) add(p chat.Part) {
	signature := p.Source.Get("thoughtSignature")
	thinking, callSeal, isOurs := readSignature(signature.Text())
	if isOurs {
		t.parts, t.carried = slices.Insert(t.parts, t.afterCall, thinking...), true
		t.afterCall = len(t.parts)
		p.Source = rawjson.Value{}
	}
	if isOurs || isPlaceholder(signature.Text()) {
		signature = rawjson.Value{}
	}
	switch p.Kind {
	case chat.CallPart:
		if p.Seal = callSeal; signature.Exists() {
			p.Seal, t.signed = callSealOf(&p, signature), true
		}
		t.parts = append(t.parts, p)
		t.afterCall = len(t.parts)
	case chat.TextPart, 0:
		t.addText(p, signature)
	default: // Its Source has its signature.
		t.parts = append(t.parts, p)
	}
}

// addText joins a text to the one before it. A signature becomes the seal that providers/gemini would have made.
func (t *modelTurn) addText(p chat.Part, signature rawjson.Value) {
	isThought := p.Source.Get("thought").Bool()
	if p.Kind = chat.TextPart; isThought {
		p.Kind = chat.ThinkingPart
	}
	switch last := len(t.parts) - 1; {
	case len(p.Text) == 0 && (!isThought || !signature.Exists()):
	case last >= 0 && t.parts[last].Kind == p.Kind && t.parts[last].Seal == nil && t.parts[last].Source.Exists():
		t.parts[last].Text = append(t.parts[last].Text, p.Text...)
	default:
		p.Text = slices.Clip(p.Text) // So that append copies it.
		t.parts = append(t.parts, p)
	}
	switch w := new(rawjson.Writer); {
	case !signature.Exists():
	case isThought:
		t.parts[len(t.parts)-1].Seal = geminiSeal(w.Object().Literal(`"thought":true`), signature)
	case len(p.Text) == 0:
		t.parts = append(t.parts, chat.Part{Kind: chat.ThinkingPart, Seal: geminiSeal(w.Object().Literal(`"text":""`), signature)})
	default:
		t.parts = append(t.parts, chat.Part{Kind: chat.ThinkingPart, Seal: geminiSeal(w.Object(), signature)})
	}
}

// appendTo adds the turn's parts to a list, less the thoughts that were shown to the client and that a signature holds too.
func (t *modelTurn) appendTo(parts []chat.Part) []chat.Part {
	for _, p := range t.parts {
		if t.carried && p.Kind == chat.ThinkingPart && p.Source.Exists() && p.Seal == nil {
			continue
		}
		// Gemini signs only the first of its calls, and wants the ids of all back.
		if t.signed && p.Kind == chat.CallPart && p.Seal == nil && len(p.Source.Get("functionCall").Get("id").Text()) > 0 {
			p.Seal = callSealOf(&p, rawjson.Value{})
		}
		parts = append(parts, p)
	}
	return parts
}

func callSealOf(call *chat.Part, signature rawjson.Value) *chat.Seal {
	return geminiSeal(new(rawjson.Writer).Object().Optional("id", call.Source.Get("functionCall").Get("id")), signature)
}

// geminiSeal closes an open object with a signature.
func geminiSeal(w *rawjson.Writer, signature rawjson.Value) *chat.Seal {
	return &chat.Seal{API: chat.Gemini, Data: rawjson.MustParse(string(w.Optional("thoughtSignature", signature).EndObject().Bytes()))}
}
