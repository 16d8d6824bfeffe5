package gemini

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// Embeddings travel through the gateway in OpenAI's shape, so the Source of these requests is written in that.

// maxInputs is the bound of the gateway's other route for embeddings. Larger batches than a provider takes are split.
const maxInputs = 2048

func decodeEmbedding(req *chat.Request, body rawjson.Value) *chat.Error {
	dimensions, err := addInput(req, body)
	if err != nil {
		return err
	}
	return setSource(req, body, dimensions)
}

func decodeEmbeddings(req *chat.Request, body rawjson.Value) *chat.Error {
	f := dialect.Open(body)
	for _, unknown := range f.Sort([]string{"model", "requests", "gateway"}) {
		f.Fail(chat.Invalid(unknown.Name, "is not a field of a batch"))
	}
	requests := f.Required("requests", rawjson.Array)
	if count := requests.Len(); count == 0 || count > maxInputs {
		f.Fail(chat.Invalid("requests", "must hold from 1 to %d requests", maxInputs))
	}
	if f.Err != nil {
		return f.Err
	}
	dimensions := 0
	for i, request := range requests.Items() {
		own, err := addInput(req, request)
		if err == nil && i > 0 && own != dimensions {
			err = chat.Invalid("outputDimensionality", "must be the same in all the requests of a batch")
		}
		if err != nil {
			return err.Within("requests[%d]", i)
		}
		dimensions = own
	}
	return setSource(req, body, dimensions)
}

// addInput reads one request, whose parts make one text. The path's model counts, and not the request's.
func addInput(req *chat.Request, request rawjson.Value) (dimensions int, _ *chat.Error) {
	f := dialect.Open(request)
	var texts []chat.Part
	for i, part := range f.Required("content", rawjson.Object).Get("parts").Items() {
		if part.Get("text").Kind() != rawjson.String {
			return 0, chat.Invalid("", "must be text, which is all that the gateway embeds").Within("content.parts[%d]", i)
		}
		texts = append(texts, chat.Part{Kind: chat.TextPart, Text: part.Get("text").Text()})
	}
	input := chat.Input{Text: chat.JoinText(texts, chat.TextPart, `\n`)}
	if len(input.Text) == 0 {
		f.Fail(chat.Invalid("content", "must hold some text"))
	}
	options := new(rawjson.Writer).Object()
	for _, settings := range []*dialect.Fields{&f, {Object: f.Optional("embedContentConfig", rawjson.Object)}} {
		dimensions = max(dimensions, settings.Count("outputDimensionality"))
		options.MembersOf(settings.Object, "model", "content", "outputDimensionality", "embedContentConfig", "gateway")
		f.Fail(settings.Err)
	}
	if f.Err == nil && len(options.EndObject().Bytes()) > len("{}") {
		input.Options, f.Err = parse(options)
	}
	req.Inputs = append(req.Inputs, input)
	return dimensions, f.Err
}

func setSource(req *chat.Request, body rawjson.Value, dimensions int) (err *chat.Error) {
	for _, option := range []string{"prompt", "tools"} {
		if body.Get("gateway").Get(option).IsSet() {
			return chat.Invalid("gateway."+option, "cannot be used with embeddings")
		}
	}
	w := new(rawjson.Writer).Object().Key("model").String(req.Model).Key("input").Array()
	for _, input := range req.Inputs {
		w.Text(input.Text)
	}
	if w.EndArray(); dimensions > 0 {
		w.Key("dimensions").Int(dimensions)
	}
	req.Source, err = parse(w.EndObject())
	return err
}

func writeEmbedding(w *rawjson.Writer, _ *chat.Request, reply *chat.Chunk, ending *chat.Ending) {
	w.Object().Key("embedding").Object().Key("values").Value(reply.Raw.Get("data").Index(0).Get("embedding")).EndObject()
	closeWith(w, rawjson.Value{}, ending)
}

// writeEmbeddings puts the vectors in the order of their inputs, which is all that ties them together here.
func writeEmbeddings(w *rawjson.Writer, req *chat.Request, reply *chat.Chunk, ending *chat.Ending) {
	vectors := make([]rawjson.Value, len(req.Inputs))
	for place, item := range reply.Raw.Get("data").Items() {
		if index := item.Get("index"); index.IsSet() && index.Int() >= 0 && index.Int() < len(vectors) && !vectors[index.Int()].Exists() {
			place = index.Int()
		}
		vectors[place] = item.Get("embedding")
	}
	w.Object().Key("embeddings").Array()
	for _, vector := range vectors {
		w.Object().Key("values").Value(vector).EndObject()
	}
	closeWith(w.EndArray(), rawjson.Value{}, ending)
}
