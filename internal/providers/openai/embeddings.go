package openai

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// Embeddings passes an embeddings request on, with only its model changed.
var Embeddings = &providers.Codec{API: chat.Embeddings, Encode: encodeEmbeddings}

func encodeEmbeddings(call *providers.Call) (providers.Decoder, *chat.Error) {
	call.Path = "/embeddings"
	call.Body.Object().Key("model").String(call.Endpoint.UpstreamModel).MembersOf(call.Request.Source, "model", "gateway").EndObject()
	inputs := len(call.Request.Inputs)
	return providers.WholeOnly(func(body rawjson.Value, out *providers.Output) *chat.Error {
		usage := body.Get("usage")
		out.Receipt.ReadCharge(usage)
		// Voyage gives only the total.
		if tokens := cmp.Or(usage.Get("prompt_tokens").Int(), usage.Get("total_tokens").Int()); tokens > 0 {
			out.Usage, out.Counted = chat.Usage{Prompt: tokens}, true
		}
		if isFailure(body) {
			return providers.Failure(body)
		}
		return providers.CheckEmbeddings(inputs, out)
	}), nil
}
