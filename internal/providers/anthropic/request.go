// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"math"
	"slices"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/toolschema"
	"drover/internal/rawjson"
)

// Codec and CountCodec translate for Anthropic's own service.
var (
	Codec      = new(Host).Codec()
	CountCodec = new(Host).CountCodec()
)

func validName(name string) bool { return chat.IsPlain(name, 128) }
func validID(id string) bool     { return chat.IsPlain(id, math.MaxInt) }

// written lists the fields that the encoder writes itself. A Messages client's other fields pass untouched.
var written = []string{
	"model", "messages", "system", "tools", "tool_choice", "max_tokens", "stream", "temperature", "top_p", "top_k",
	"thinking", "output_config", "output_format", "context_management", "gateway",
}

type encoder struct {
	*providers.Call
	host   *Host
	w      *rawjson.Writer
	traits *chat.Traits
	// own is the client's body if it speaks this API, and otherwise absent.
	own rawjson.Value

	maxTokens int
	system    message
	history   []message
	thinking  thinking
	// markedTool is the tool that gets the gateway's cache mark, or nil.
	markedTool *chat.Tool
}

func (h *Host) encode(call *providers.Call) (providers.Decoder, *chat.Error) {
	e, err := h.begin(call, "/messages")
	if err != nil {
		return nil, err
	}
	e.envelope(!h.ModelInPath)
	if own := e.own.Get("max_tokens"); own.IsSet() {
		e.maxTokens = min(e.maxTokens, own.Int()) // Only this API takes 0.
	}
	e.w.Key("max_tokens").Int(e.maxTokens)
	if call.Request.Stream && !h.StreamInPath {
		e.w.Literal(`"stream":true`)
	}
	e.sampling()
	if !call.Native {
		e.translatedSettings()
	}
	e.placeCacheMarks()
	return &decoder{ids: providers.NewCallIDs(call.Request)}, e.prompt()
}

// Version is the version of the API that the gateway speaks.
const Version = "2023-06-01"

// begin makes the decisions that the parts of a request share.
func (h *Host) begin(call *providers.Call, path string) (*encoder, *chat.Error) {
	e := &encoder{Call: call, host: h, w: &call.Body, traits: &call.Endpoint.Traits}
	call.Path = path
	if h.Locate != nil {
		h.Locate(call)
	}
	if err := h.fit(call); err != nil {
		return nil, err
	}
	if call.Native {
		e.own = call.Request.Source
	}
	e.maxTokens = cmp.Or(call.Request.MaxTokens, e.traits.MaxOutput, chat.DefaultCap)
	if err := e.arrange(); err != nil {
		return nil, err
	}
	e.thinking = e.chooseThinking()
	return e, nil
}

// prompt writes all that counts as input, and closes the body.
func (e *encoder) prompt() *chat.Error {
	e.writeThinking()
	e.contextManagement()
	e.outputConfig()
	e.tools()
	if err := e.messages(); err != nil {
		return err
	}
	e.w.EndObject()
	return e.checkSize()
}

func (e *encoder) translatedSettings() {
	req := e.Request
	e.Drop("seed", req.Seed)
	e.Drop("presence_penalty", req.PresencePenalty)
	e.Drop("frequency_penalty", req.FrequencyPenalty)
	e.WriteStopsButBlank("stop_sequences")
}

func (e *encoder) sampling() {
	req := e.Request
	switch {
	case e.Native && !req.Reasoning.ByDefault && e.traits.Thinking == "" && !e.traits.NoSampling:
		e.w.Optional("temperature", req.Temperature).Optional("top_p", req.TopP).Optional("top_k", req.TopK)
	case e.traits.NoSampling || e.thinking.on():
		e.Drop("temperature", req.Temperature)
		e.Drop("top_p", req.TopP)
		e.Drop("top_k", req.TopK)
	case !req.Temperature.IsSet():
		e.w.Optional("top_p", req.TopP).Optional("top_k", req.TopK)
	default:
		if req.Temperature.Float() > 1 {
			e.w.Literal(`"temperature":1`)
			e.Notes.Note("temperature", "1")
		} else {
			e.w.Optional("temperature", req.Temperature)
		}
		e.Drop("top_p", req.TopP) // The two are refused together.
		e.w.Optional("top_k", req.TopK)
	}
}

func (e *encoder) outputConfig() {
	format, config := &e.Request.Format, e.own.Get("output_config")
	own, isOwn := e.Own(format.Source)
	hasFormat := isOwn || format.Kind == chat.FormatSchema
	if isOwn && own == e.own.Get("output_format") { // The field's name while it was in beta.
		e.w.Key("output_format").Value(own)
		hasFormat = false
	}
	if !hasFormat && e.thinking.effort == "" && !hasMembersBut(config, "effort", "format") {
		return
	}
	e.w.Key("output_config").Object().MembersOf(config, "effort", "format")
	if e.thinking.effort != "" {
		e.w.Key("effort").String(e.thinking.effort)
	}
	if hasFormat && isOwn {
		e.w.Key("format").Value(own)
	} else if hasFormat {
		e.w.Key("format").Object().Literal(`"type":"json_schema"`).Key("schema")
		if toolschema.WriteStrict(e.w, format.Schema) {
			e.Notes.Note("response_format", "schema_adapted")
		}
		e.w.EndObject()
	}
	e.w.EndObject()
}

func hasMembersBut(object rawjson.Value, names ...string) bool {
	for key := range object.Members() {
		if !slices.ContainsFunc(names, key.Is) {
			return true
		}
	}
	return false
}
