package bedrock

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// Embeddings translates OpenAI's embeddings to each model's own body for InvokeModel. It claims
// the client's API because it puts the reply into that shape, to be relayed.
var Embeddings = &providers.Codec{API: chat.Embeddings, Refusal: Refusal, Encode: encodeEmbeddings}

// embedder is one form of request for embeddings.
type embedder struct {
	// family is part of the id of each model that takes it.
	family    string
	maxInputs int
	// fields are the client's further ones that go along.
	fields []string
	write  func(*rawjson.Writer, *chat.Request)
}

var embedders = []embedder{
	{"titan-embed", 1, []string{"normalize"}, writeTitan},
	{"cohere.embed", 96, []string{"input_type", "truncate", "max_tokens"}, writeCohere},
	{"multimodal-embeddings", 1, nil, writeNova},
}

func embedderOf(e *providers.Endpoint) *embedder {
	i := slices.IndexFunc(embedders, func(form embedder) bool { return strings.Contains(modelBehind(e), form.family) })
	if i < 0 {
		return nil
	}
	return &embedders[i]
}

// MaxInputs is the most inputs that one call to a model takes.
func MaxInputs(e *providers.Endpoint) int {
	if form := embedderOf(e); form != nil {
		return form.maxInputs
	}
	return math.MaxInt // The call is refused, and so limits no other candidate.
}

func writeTitan(w *rawjson.Writer, req *chat.Request) {
	w.Key("inputText").Text(req.Inputs[0].Text).Optional("dimensions", req.Source.Get("dimensions"))
}

func writeCohere(w *rawjson.Writer, req *chat.Request) {
	w.Key("texts").Array()
	for _, input := range req.Inputs {
		w.Text(input.Text)
	}
	w.EndArray().Optional("output_dimension", req.Source.Get("dimensions"))
	if !req.Source.Get("input_type").IsSet() {
		w.Literal(`"input_type":"search_document"`)
	}
}

func writeNova(w *rawjson.Writer, req *chat.Request) {
	w.Literal(`"taskType":"SINGLE_EMBEDDING"`).Key("singleEmbeddingParams").Object().Literal(`"embeddingPurpose":"GENERIC_INDEX"`)
	w.Optional("embeddingDimension", req.Source.Get("dimensions"))
	w.Key("text").Object().Literal(`"truncationMode":"NONE"`).Key("value").Text(req.Inputs[0].Text).EndObject().EndObject()
}

func encodeEmbeddings(call *providers.Call) (providers.Decoder, *chat.Error) {
	req, endpoint := call.Request, call.Endpoint
	form := embedderOf(endpoint)
	switch {
	case form == nil:
		return nil, chat.Cannot("model", "leads to %s, which is not one of Titan's, Nova's or Cohere's models for embeddings", endpoint.ModelName)
	case slices.ContainsFunc(req.Inputs, func(input chat.Input) bool { return input.Tokens > 0 }):
		return nil, chat.Cannot("input", "holds tokens, and %s takes only text", endpoint.ModelName)
	case len(req.Inputs) > form.maxInputs:
		return nil, chat.Cannot("input", "holds more texts than the %d that %s takes at once", form.maxInputs, endpoint.ModelName)
	}
	call.Path, call.Query = modelPath(endpoint.UpstreamModel, "invoke"), ""
	clear(call.Header)
	form.write(call.Body.Object(), req)
	for _, field := range req.Native {
		if slices.Contains(form.fields, field.Name) {
			call.Body.Optional(field.Name, req.Source.Get(field.Name))
		} else {
			call.Notes.Note(field.Name, "dropped")
		}
	}
	call.Body.EndObject()
	inputs := len(req.Inputs)
	return providers.WholeOnly(func(body rawjson.Value, out *providers.Output) *chat.Error {
		return readEmbeddings(body, endpoint.UpstreamModel, inputs, out)
	}), nil
}

func readEmbeddings(body rawjson.Value, model string, inputs int, out *providers.Output) *chat.Error {
	tokens, _ := strconv.Atoi(out.Header.Get("X-Amzn-Bedrock-Input-Token-Count")) // Without a count, the gateway estimates.
	out.Usage.Prompt = max(tokens, body.Get("inputTextTokenCount").Int(), 0)
	out.Counted = out.Usage.Prompt > 0

	var w rawjson.Writer
	w.Grow(len(body.Raw()))
	w.Object().Literal(`"object":"list"`).Key("model").String(model).Key("data").Array()
	add := func(i int, vector rawjson.Value) {
		w.Object().Literal(`"object":"embedding"`).Key("index").Int(i).Key("embedding").Value(vector).EndObject()
	}
	if only := body.Get("embedding"); only.IsSet() {
		add(0, only)
	}
	all := body.Get("embeddings")
	for i, item := range all.Get("float").Or(all).Items() {
		add(i, item.Get("embedding").Or(item))
	}
	out.Raw, _ = rawjson.Parse(w.EndArray().EndObject().Bytes()) // Too deep a reply has no vectors, which is found next.
	return providers.CheckEmbeddings(inputs, out)
}
