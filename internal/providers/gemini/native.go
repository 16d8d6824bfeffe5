package gemini

import (
	"slices"

	"drover/internal/chat"
)

// These list what the encoder writes itself. The other members of a Gemini client's body pass untouched.
var (
	written = []string{"model", "contents", "systemInstruction", "tools", "toolConfig", "generationConfig", "gateway"}

	formatSettings  = []string{"responseMimeType", "responseSchema", "responseJsonSchema"}
	writtenSettings = append([]string{
		"maxOutputTokens", "temperature", "topP", "topK", "seed", "presencePenalty", "frequencyPenalty", "stopSequences", "thinkingConfig",
	}, formatSettings...)
)

func (e *encoder) ownFields() {
	if e.Native {
		e.own = e.Request.Source
		e.w.MembersOf(e.own, written...)
	}
}

// ownFormat writes the client's own reply format, and reports whether it has one that still holds.
func (e *encoder) ownFormat() bool {
	own, ok := e.Own(e.Request.Format.Source)
	if !ok || !own.Get("responseMimeType").IsSet() {
		return false
	}
	for _, name := range formatSettings {
		e.w.Optional(name, own.Get(name))
	}
	return true
}

// ownThinking writes the client's own thinkingConfig, unless this model would refuse it: a route may lead to any.
func (e *encoder) ownThinking() bool {
	own, asked := e.own.Get("generationConfig").Get("thinkingConfig"), e.Request.Reasoning
	hasLevel := own.Get("thinkingLevel").IsSet() && asked.Effort != ""
	switch style := e.traits.Thinking; {
	case !own.IsSet(), asked.ByDefault, style == chat.NoThinking, asked.Off() && e.traits.AlwaysThinks,
		hasLevel && style == chat.BudgetThinking, hasLevel && len(e.traits.Efforts) > 0 && !slices.Contains(e.traits.Efforts, asked.Effort):
		return false
	}
	e.w.Key("thinkingConfig").Value(own)
	return true
}

// ownPart writes a part as the client sent it, with whatever only Gemini reads, and reports whether it could.
func (e *encoder) ownPart(p *chat.Part) bool {
	own, ok := e.Own(p.Source)
	if ok {
		e.w.Value(own)
	}
	return ok
}
