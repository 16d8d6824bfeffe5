package bedrock

import (
	"cmp"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/anthropic"
	"drover/internal/providers/toolschema"
	"drover/internal/rawjson"
)

// Converse translates for the API that Bedrock has for every model. Its histories follow the rules of Messages.
var Converse = &providers.Codec{
	API:         chat.Converse,
	ValidName:   func(name string) bool { return chat.IsPlain(name, maxName) },
	ValidID:     func(id string) bool { return chat.IsPlain(idPunctuation.Replace(id), maxName) },
	UniqueIDs:   true,
	ValidSchema: toolschema.Enforceable,
	Carries:     []string{"service_tier"},
	Framing:     EventStream,
	Refusal:     Refusal,
	Encode:      encodeConverse,
}

// maxName bounds a tool's name and a call's id.
const maxName = 64

var idPunctuation = strings.NewReplacer(".", "_", ":", "_")

type encoder struct {
	*providers.Call
	w     *rawjson.Writer
	maker *maker
	plan  anthropic.Plan
	// offersTools is false where calls are impossible or forbidden. Earlier ones then go as text.
	offersTools bool
	// documents and cachePoints count those written so far.
	documents, cachePoints int
}

func encodeConverse(call *providers.Call) (providers.Decoder, *chat.Error) {
	e := &encoder{Call: call, w: &call.Body, maker: makerOf(call.Endpoint)}
	call.Path, call.Seals = modelPath(call.Endpoint.UpstreamModel, "converse"), e.maker.seals()
	if call.Request.Stream {
		call.Path += "-stream"
	}
	e.fitRequest()
	var err *chat.Error
	if e.plan, err = anthropic.NewPlan(call); err != nil {
		return nil, err
	}
	e.w.Object()
	settings, canForce := e.modelSettings()
	e.inferenceConfig(settings)
	e.additionalFields(settings)
	e.serviceTier()
	e.outputConfig()
	e.toolConfig(canForce)
	err = e.messages()
	e.w.EndObject()
	return &decoder{call: call, ids: providers.NewCallIDs(call.Request), claude: e.maker == claude}, err
}

// fitRequest takes out what Converse, or this maker's models, have no place for.
func (e *encoder) fitRequest() {
	if e.maker == claude || e.Endpoint.Traits.MaxOutput > 0 { // A cap above an unknown model's own would be refused.
		capOutput(e.Call)
	}
	messages, _ := chat.EditParts(e.Request.Messages, func(p *chat.Part) *chat.Part {
		if p.Kind != chat.OpaquePart {
			return nil
		}
		return &chat.Part{Kind: chat.OpaquePart, Name: p.Name} // Without its seal, it is dropped and named.
	})
	req := e.Request.With(messages)
	e.offersTools = len(req.Tools) > 0 && req.Choice.Mode != chat.ChoiceNone
	hasPrefix := chat.LeadingSystem(messages) > 0 && e.takesCachePoint(chat.TextPart) || e.offersTools && e.takesCachePoint(chat.CallPart)
	req.CacheHint.Prefix = req.CacheHint.Prefix && hasPrefix
	req.CacheHint.History = req.CacheHint.History && e.takesCachePoint(chat.ResultPart)
	e.Request = req
}

// modelSettings returns the sampling under its names in Messages, and whatever else the model's own API is to get.
func (e *encoder) modelSettings() (settings rawjson.Value, canForce bool) {
	if e.maker == claude {
		return e.plan.Settings()
	}
	req, w := e.Request, new(rawjson.Writer).Object()
	e.Drop("top_k", req.TopK)
	switch {
	case e.SamplingRefused():
		e.Drop("temperature", req.Temperature)
		e.Drop("top_p", req.TopP)
	case req.Temperature.Float() > 1:
		w.Literal(`"temperature":1`).Optional("top_p", req.TopP)
		e.Notes.Note("temperature", "1")
	default:
		w.Optional("temperature", req.Temperature).Optional("top_p", req.TopP)
	}
	switch known := e.maker.writeEffort != nil && e.Endpoint.Traits.Thinking == chat.EffortThinking; {
	case known && (!req.Reasoning.Off() || e.Endpoint.Traits.ThinksByDefault):
		if effort := e.Effort(); effort != "" {
			e.maker.writeEffort(w, effort)
		}
	case req.Reasoning.On():
		e.Notes.Note("reasoning_effort", "dropped")
	}
	return rawjson.MustParse(string(w.EndObject().Bytes())), true
}

func (e *encoder) inferenceConfig(settings rawjson.Value) {
	req := e.Request
	e.Drop("seed", req.Seed)
	e.Drop("presence_penalty", req.PresencePenalty)
	e.Drop("frequency_penalty", req.FrequencyPenalty)
	e.w.Key("inferenceConfig").Object().Optional("temperature", settings.Get("temperature")).Optional("topP", settings.Get("top_p"))
	if req.MaxTokens > 0 {
		e.w.Key("maxTokens").Int(req.MaxTokens)
	}
	e.WriteStopsButBlank("stopSequences")
	e.w.EndObject()
	if len(req.Stop) > 0 && e.maker == claude {
		e.w.Literal(`"additionalModelResponseFieldPaths":["/stop_sequence"]`)
	}
}

func (e *encoder) additionalFields(settings rawjson.Value) {
	fields := new(rawjson.Writer).Object().MembersOf(settings, "temperature", "top_p")
	if object := fields.EndObject().Bytes(); len(object) > len("{}") {
		e.w.Key("additionalModelRequestFields").Raw(object)
	}
}

func (e *encoder) serviceTier() {
	switch tier := e.Request.Source.Get("service_tier"); {
	case slices.ContainsFunc([]string{"priority", "flex", "reserved"}, tier.Is):
		e.w.Key("serviceTier").Object().Key("type").Value(tier).EndObject()
	case !slices.ContainsFunc([]string{"auto", "default", "standard_only"}, tier.Is):
		e.Drop("service_tier", tier)
	}
}

func (e *encoder) outputConfig() {
	format := &e.Request.Format
	if format.Kind != chat.FormatSchema {
		return
	}
	var schema rawjson.Writer
	if toolschema.WriteStrict(&schema, format.Schema) {
		e.Notes.Note("response_format", "schema_adapted")
	}
	e.w.Key("outputConfig").Object().Key("textFormat").Object().Literal(`"type":"json_schema"`).Key("structure").Object().Key("jsonSchema").Object()
	e.w.Key("name").String(cmp.Or(format.Name, "response")).Key("schema").Text(rawjson.Escape(schema.Bytes()))
	e.w.EndObject().EndObject().EndObject().EndObject()
}
