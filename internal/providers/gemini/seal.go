package gemini

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// A seal's data holds a part's thoughtSignature, and says which part bore it:
//
//	{"id":…, "thoughtSignature":…}          a call, with the id if Gemini gave one
//	{"thought":true, "thoughtSignature":…}  the thinking that the seal closes
//	{"text":"", "thoughtSignature":…}       an empty text, as ends a stream
//	{"thoughtSignature":…}                  the text before the seal
//
// An opaque part's seal is the whole part.

// sealOf returns nil for a part that has nothing to remember.
func sealOf(part rawjson.Value) *chat.Seal {
	signature, id := part.Get("thoughtSignature"), part.Get("functionCall").Get("id")
	if len(signature.Text()) == 0 && len(id.Text()) == 0 {
		return nil
	}
	w := new(rawjson.Writer).Object().Optional("id", id)
	if part.Get("thought").Bool() {
		w.Literal(`"thought":true`)
	} else if part.Get("text").Is("") {
		w.Literal(`"text":""`)
	}
	w.Optional("thoughtSignature", signature).EndObject()
	return &chat.Seal{API: chat.Gemini, Data: rawjson.MustParse(string(w.Bytes()))}
}

func isSignedCall(p *chat.Part) bool {
	return p.Kind == chat.CallPart && p.Seal.For(chat.Gemini).Get("thoughtSignature").IsSet()
}

// signsText reports whether p is the signature of the text before it.
func signsText(p *chat.Part) bool {
	seal := p.Seal.For(chat.Gemini)
	return p.Kind == chat.ThinkingPart && !seal.Get("thought").Exists() && !seal.Get("text").Exists()
}
