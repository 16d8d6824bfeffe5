package gemini

import (
	"bytes"
	"encoding/base64"
	"slices"
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Another provider's thinking travels in a thoughtSignature that the gateway makes, since clients drop
// thoughts and keep the signatures of calls. It is the base64 of signatureVersion and then
//
//	{"thinking": [{"text":…, "api":…, "data":…}], "call": {"api":…, "data":…}}
//
// with the thinking since the last call, and the seals of that and of the call itself.

// signatureVersion has a multiple of three bytes, so that its base64 starts the whole's.
const signatureVersion = "drover.1:"

// maxSignatureValues bounds the index of one signature, well above what a reply has.
const maxSignatureValues = 1 << 12

var signatureStart = base64.StdEncoding.AppendEncode(nil, []byte(signatureVersion))

// placeholders are what clients put on a call that has no signature: as text, which has been recoded, or as bytes.
var placeholders = func() (all []string) {
	for _, words := range []string{"skip_thought_signature_validator", "context_engineering_is_the_way_to_go"} {
		all = append(all, string(standardBase64(rawjson.Text(words))), base64.StdEncoding.EncodeToString([]byte(words)))
	}
	return all
}()

func isPlaceholder(signature rawjson.Text) bool {
	return len(signature) == 0 || slices.Contains(placeholders, string(signature))
}

func makeSignature(thinking []chat.Part, call *chat.Seal) rawjson.Text {
	w := new(rawjson.Writer).Object().Key("thinking").Array()
	for i := range thinking {
		writeSeal(w.Object().Key("text").Text(thinking[i].Text), thinking[i].Seal)
	}
	if w.EndArray(); call != nil {
		writeSeal(w.Key("call").Object(), call)
	}
	return base64.StdEncoding.AppendEncode(slices.Clip(signatureStart), w.EndObject().Bytes())
}

// writeSeal closes an open object with a seal, which may be nil.
func writeSeal(w *rawjson.Writer, seal *chat.Seal) {
	if seal != nil {
		w.Key("api").String(string(seal.API)).Key("data").Value(seal.Data)
	}
	w.EndObject()
}

// readSignature opens a signature of the gateway's. A damaged one holds nothing, like one that the client has lost.
func readSignature(signature rawjson.Text) (thinking []chat.Part, call *chat.Seal, isOurs bool) {
	encoded, isOurs := bytes.CutPrefix(signature, signatureStart)
	if !isOurs {
		return nil, nil, false
	}
	data, err := base64.StdEncoding.AppendDecode(nil, rawjson.Text(encoded).Bytes())
	if err != nil || !utf8.Valid(data) || rawjson.CountValues(data) > maxSignatureValues {
		return nil, nil, true
	}
	v, _ := rawjson.Parse(data)
	for _, block := range v.Get("thinking").Items() {
		p := chat.Part{Kind: chat.ThinkingPart, Text: block.Get("text").Text(), Seal: readSeal(block)}
		if p.Seal != nil && !isThinking(p.Seal) {
			p.Seal = nil
		}
		if p.Seal != nil || len(p.Text) > 0 {
			thinking = append(thinking, p)
		}
	}
	return thinking, readSeal(v.Get("call")), true
}

func readSeal(v rawjson.Value) *chat.Seal {
	if api := chat.API(v.Get("api").String()); api != chat.Gemini && v.Get("data").Kind() == rawjson.Object {
		return &chat.Seal{API: api, Data: v.Get("data")}
	}
	return nil
}

// isThinking keeps a made-up signature from passing another kind of block to a provider, such as a reference to a stored item.
func isThinking(seal *chat.Seal) bool {
	kind, rival := seal.Data.GetOnly("type")
	switch seal.API {
	case chat.Responses:
		return rival == nil && kind.Is("reasoning") && len(seal.Data.Get("encrypted_content").Text()) > 0
	case chat.Messages:
		return rival == nil && (kind.Is("thinking") || kind.Is("redacted_thinking"))
	}
	return true
}
