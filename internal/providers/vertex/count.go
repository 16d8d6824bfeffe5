package vertex

import (
	"net/url"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/gemini"
	"drover/internal/rawjson"
)

// CountCodec asks how many tokens a prompt has for Gemini. The answer is the call's Usage.Prompt.
var CountCodec = func() *providers.Codec {
	codec := *gemini.Codec
	codec.Encode = encodeCount
	return &codec
}()

// encodeCount keeps, of a request to generate, the members that countTokens takes.
func encodeCount(call *providers.Call) (providers.Decoder, *chat.Error) {
	if _, err := gemini.Codec.Encode(call); err != nil {
		return nil, err
	}
	whole, err := rawjson.Parse(call.Body.Bytes())
	if err != nil {
		return nil, chat.Cannot(call.Request.HistoryField(), "cannot be counted: %v", err)
	}
	w := new(rawjson.Writer).Object()
	for _, name := range []string{"contents", "systemInstruction", "tools"} {
		w.Optional(name, whole.Get(name))
	}
	call.Body.Reset().Raw(w.EndObject().Bytes())
	call.Path, call.Query = "/models/"+url.PathEscape(call.Endpoint.UpstreamModel)+":countTokens", ""
	return providers.WholeOnly(readCount), nil
}

func readCount(body rawjson.Value, out *providers.Output) *chat.Error {
	tokens := body.Get("totalTokens").Int()
	if tokens <= 0 {
		return chat.Broken("the upstream's reply holds no count")
	}
	out.Usage.Prompt, out.Counted, out.Finished = tokens, true, true
	return nil
}
