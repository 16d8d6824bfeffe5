package openai

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// These codecs pass a request on with only its model changed, and read the reply for what it used.
var (
	Transcriptions = verbatim(chat.Transcriptions, "/audio/transcriptions", newRecognition)
	Translations   = verbatim(chat.Translations, "/audio/translations", newRecognition)
	Speech         = verbatim(chat.Speech, "/audio/speech", newSpeech)
	Images         = verbatim(chat.Images, "/images/generations", newImages)
	ImageEdits     = verbatim(chat.ImageEdits, "/images/edits", newImages)
	Moderations    = verbatim(chat.Moderations, "/moderations", func(*chat.Request) providers.Decoder { return providers.WholeOnly(readResults) })
	// Rerank is not OpenAI's, but the API that Cohere, Jina and vLLM share.
	Rerank = verbatim(chat.Reranking, "/rerank", func(*chat.Request) providers.Decoder { return providers.WholeOnly(readResults) })
)

func verbatim(api chat.API, path string, newDecoder func(*chat.Request) providers.Decoder) *providers.Codec {
	return &providers.Codec{API: api, Verbatim: true, Encode: func(call *providers.Call) (providers.Decoder, *chat.Error) {
		call.Path = path
		call.Body.Object().Key("model").String(call.Endpoint.UpstreamModel).MembersOf(call.Request.Source, "model", "gateway").EndObject()
		return newDecoder(call.Request), nil
	}}
}

// readResults reads a moderation or a ranking, which Voyage calls data.
func readResults(body rawjson.Value, out *providers.Output) *chat.Error {
	if isFailure(body) {
		return providers.Failure(body)
	}
	if body.Get("results").Or(body.Get("data")).Kind() != rawjson.Array {
		return chat.Broken("the upstream's reply has no results")
	}
	usage := body.Get("usage").Or(body.Get("meta").Get("billed_units"))
	out.Usage.Searches = count(usage.Get("search_units"))
	out.Usage.Prompt = count(usage.Get("total_tokens").Or(usage.Get("prompt_tokens")).Or(usage.Get("input_tokens")))
	finish(usage, out)
	return nil
}

// finish ends a reply, which is counted if it has told of any use.
func finish(usage rawjson.Value, out *providers.Output) {
	out.Receipt.ReadCharge(usage)
	out.Finished, out.Counted = true, out.Usage.Counts() != chat.Counts{}
}

// readTokens reads the totals, under the names of either of OpenAI's generations of API.
func readTokens(usage rawjson.Value, u *chat.Usage) {
	u.Prompt = count(usage.Get("input_tokens").Or(usage.Get("prompt_tokens")))
	u.Completion = count(usage.Get("output_tokens").Or(usage.Get("completion_tokens")))
}

// checkFrame finds an error in a stream's event, or a stream where none can be passed on.
func checkFrame(req *chat.Request, data rawjson.Value) *chat.Error {
	switch {
	case isFailure(data) || data.Get("type").Is("error"):
		return providers.Failure(data)
	case !req.Stream:
		return chat.Broken("the upstream answered with a stream, which was not asked for")
	}
	return nil
}
