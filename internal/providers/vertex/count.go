package vertex

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/gemini"
	"drover/internal/rawjson"
)

// CountCodec asks how many tokens a prompt has for Gemini. The answer is the call's Usage.Prompt.
var CountCodec = func() *providers.Codec {
	codec := *gemini.CountCodec
	codec.Encode = encodeCount
	return &codec
}()

// encodeCount unwraps the members that Vertex takes, which the Gemini API wants inside a request to generate.
func encodeCount(call *providers.Call) (providers.Decoder, *chat.Error) {
	decoder, refusal := gemini.CountCodec.Encode(call)
	if refusal != nil {
		return nil, refusal
	}
	whole, err := rawjson.Parse(call.Body.Bytes())
	if err != nil {
		return nil, chat.Cannot(call.Request.HistoryField(), "cannot be counted: %v", err)
	}
	w := new(rawjson.Writer).Object()
	for _, name := range []string{"contents", "systemInstruction", "tools"} {
		w.Optional(name, whole.Get("generateContentRequest").Get(name))
	}
	call.Body.Reset().Raw(w.EndObject().Bytes())
	return decoder, nil
}
