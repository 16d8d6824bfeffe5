package vertex

import (
	"net/url"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// Embeddings translates OpenAI's embeddings to predict or embedContent, whichever the model is served by.
// It claims the client's API because it puts the reply into that shape, to be relayed.
var Embeddings = &providers.Codec{API: chat.Embeddings, Encode: encodeEmbeddings}

// MaxInputTokens is the most that the inputs of one call may have together.
const MaxInputTokens = 20_000

// MaxInputs returns the most inputs that one call takes.
func MaxInputs(e *providers.Endpoint) int {
	if strings.HasPrefix(e.UpstreamModel, "gemini-") || embedsContent(e.UpstreamModel) {
		return 1
	}
	return 250
}

// embedsContent follows Google's SDKs.
func embedsContent(model string) bool {
	return strings.Contains(model, "gemini") && model != "gemini-embedding-001" || strings.Contains(model, "maas")
}

// instanceOptions gives predict's names for what a client of Gemini's says of a text.
var instanceOptions = map[string]string{"taskType": "task_type", "title": "title"}

func encodeEmbeddings(call *providers.Call) (providers.Decoder, *chat.Error) {
	req, model := call.Request, call.Endpoint.UpstreamModel
	clear(call.Header)
	call.SentOptions = true
	for _, field := range req.Native {
		call.Notes.Note(field.Name, "dropped")
	}
	for _, input := range req.Inputs {
		if input.Tokens > 0 {
			return nil, chat.Cannot("input", "holds tokens, and %s takes only text", call.Endpoint.ModelName)
		}
	}
	method, settings := ":predict", "parameters"
	var options rawjson.Value
	w := call.Body.Object()
	if embedsContent(model) {
		method, settings = ":embedContent", "embedContentConfig"
		w.Key("content").Object().Key("parts").Array().Object().Key("text").Text(req.Inputs[0].Text).EndObject().EndArray().EndObject()
		options = req.Inputs[0].Options
	} else {
		w.Key("instances").Array()
		for _, input := range req.Inputs {
			w.Object().Key("content").Text(input.Text)
			for key, v := range input.Options.Members() {
				if name, taken := instanceOptions[key.String()]; taken {
					w.Optional(name, v)
				} else {
					call.Drop(key.String(), v)
				}
			}
			w.EndObject()
		}
		w.EndArray()
	}
	if dimensions := req.Source.Get("dimensions"); dimensions.IsSet() || options.IsSet() {
		w.Key(settings).Object().Optional("outputDimensionality", dimensions).MembersOf(options).EndObject()
	}
	w.EndObject()
	call.Path, call.Query = "/models/"+url.PathEscape(model)+method, ""
	inputs := len(req.Inputs)
	return providers.WholeOnly(func(body rawjson.Value, out *providers.Output) *chat.Error {
		return readEmbeddings(body, model, inputs, out)
	}), nil
}

func readEmbeddings(body rawjson.Value, model string, inputs int, out *providers.Output) *chat.Error {
	if body.Get("error").IsSet() {
		return providers.Failure(body)
	}
	var embeddings []rawjson.Value
	if one := body.Get("embedding"); one.IsSet() {
		embeddings = append(embeddings, one)
	}
	for _, prediction := range body.Get("predictions").Items() {
		embeddings = append(embeddings, prediction.Get("embeddings"))
	}
	tokens, truncated := max(body.Get("usageMetadata").Get("promptTokenCount").Int(), 0), body.Get("truncated").Bool()
	var w rawjson.Writer
	w.Grow(len(body.Raw()))
	w.Object().Literal(`"object":"list"`).Key("model").String(model).Key("data").Array()
	for i, embedding := range embeddings {
		w.Object().Literal(`"object":"embedding"`).Key("index").Int(i).Key("embedding").Value(embedding.Get("values")).EndObject()
		statistics := embedding.Get("statistics")
		tokens, truncated = tokens+max(statistics.Get("token_count").Int(), 0), truncated || statistics.Get("truncated").Bool()
	}
	if truncated {
		out.Losses.Certain.Note("input", "truncated")
	}
	out.Usage.Prompt, out.Counted = tokens, tokens > 0
	out.Raw, _ = rawjson.Parse(w.EndArray().EndObject().Bytes()) // Too deep a reply has no vectors, which is found next.
	return providers.CheckEmbeddings(inputs, out)
}
