package gemini

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// Embeddings translates OpenAI's embeddings to batchEmbedContents. It claims the
// client's API because it puts the reply into that shape, to be relayed.
var Embeddings = &providers.Codec{API: chat.Embeddings, Encode: encodeEmbeddings}

// MaxBatch returns the most inputs that one call takes.
func MaxBatch(*providers.Endpoint) int { return 100 }

func encodeEmbeddings(call *providers.Call) (providers.Decoder, *chat.Error) {
	req, model := call.Request, call.Endpoint.UpstreamModel
	call.Path, call.Query = modelPath(call, "batchEmbedContents"), ""
	clear(call.Header)
	call.SentOptions = true
	for _, field := range req.Native {
		call.Notes.Note(field.Name, "dropped")
	}
	inputs := len(req.Inputs)
	w := call.Body.Object().Key("requests").Array()
	for _, input := range req.Inputs {
		if input.Tokens > 0 {
			return nil, chat.Cannot("input", "holds tokens, and %s takes only text", call.Endpoint.ModelName)
		}
		w.Object().Key("model").String("models/" + model)
		w.Key("content").Object().Key("parts").Array().Object().Key("text").Text(input.Text).EndObject().EndArray().EndObject()
		w.Optional("outputDimensionality", req.Source.Get("dimensions")).MembersOf(input.Options).EndObject()
	}
	w.EndArray().EndObject()
	return providers.WholeOnly(func(body rawjson.Value, out *providers.Output) *chat.Error {
		return readEmbeddings(body, model, inputs, out)
	}), nil
}

func readEmbeddings(body rawjson.Value, model string, inputs int, out *providers.Output) *chat.Error {
	readUsage(body, true, out)
	if body.Get("error").IsSet() {
		return providers.Failure(body)
	}
	var w rawjson.Writer
	w.Grow(len(body.Raw()))
	w.Object().Literal(`"object":"list"`).Key("model").String(model).Key("data").Array()
	for i, embedding := range body.Get("embeddings").Items() {
		w.Object().Literal(`"object":"embedding"`).Key("index").Int(i).Key("embedding").Value(embedding.Get("values")).EndObject()
	}
	out.Raw, _ = rawjson.Parse(w.EndArray().EndObject().Bytes()) // Too deep a reply has no vectors, which is found next.
	return providers.CheckEmbeddings(inputs, out)
}
