package gemini

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// CountCodec translates for countTokens.
var CountCodec = &providers.Codec{API: Codec.API, ValidName: Codec.ValidName, ValidID: Codec.ValidID, JSONMode: true, Encode: encodeCount}

func encodeCount(call *providers.Call) (providers.Decoder, *chat.Error) {
	e := encoder{Call: call, w: &call.Body, traits: &call.Endpoint.Traits}
	call.Path, call.Query = modelPath(call, "countTokens"), ""
	// Only this form takes tools and a system instruction.
	e.w.Object().Key("generateContentRequest").Object().Key("model").String("models/" + call.Endpoint.UpstreamModel)
	e.ownFields()
	e.tools()
	err := e.history()
	e.w.EndObject().EndObject()
	return providers.WholeOnly(readCount), err
}

func readCount(body rawjson.Value, out *providers.Output) *chat.Error {
	tokens := body.Get("totalTokens").Int()
	if tokens <= 0 {
		return chat.Broken("the upstream's reply holds no count")
	}
	out.Usage.Prompt, out.Counted, out.Finished = tokens, true, true
	return nil
}
