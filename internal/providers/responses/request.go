// Package responses speaks OpenAI's Responses API to an upstream.
package responses

import (
	"strconv"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// Codec translates for the Responses API.
var Codec = &providers.Codec{
	API:       chat.Responses,
	ValidName: func(name string) bool { return chat.IsPlain(name, 64) },
	ValidID:   func(id string) bool { return id != "" && len(id) <= 64 },
	JSONMode:  true,
	Encode:    encode,
}

// written lists the fields that encode writes itself. A Responses client's other fields pass untouched.
var written = []string{
	"model", "instructions", "input", "tools", "tool_choice", "parallel_tool_calls", "text", "reasoning",
	"max_output_tokens", "temperature", "top_p", "background", "gateway",
}

// leastCap is the lowest max_output_tokens that the API takes.
const leastCap = 16

type encoder struct {
	*providers.Call
	w      *rawjson.Writer
	traits *chat.Traits
	// own is the client's body if it speaks this API, and otherwise absent.
	own rawjson.Value
	// customCalls holds the ids of the calls to custom tools so far, whose results have a type of their own.
	customCalls map[string]bool
	tool        func(name string) *chat.Tool
}

func encode(call *providers.Call) (providers.Decoder, *chat.Error) {
	e := encoder{Call: call, w: &call.Body, traits: &call.Endpoint.Traits, tool: call.Request.ToolFinder()}
	call.Path = "/responses"
	e.w.Object().Key("model").String(call.Endpoint.UpstreamModel)
	if call.Native {
		e.own = call.Request.Source
		e.w.MembersOf(e.own, written...)
		if e.own.Get("background").Bool() { // It would run on, unbilled, after its client had left.
			e.Notes.Note("background", "dropped")
		}
	} else {
		e.translatedSettings()
	}
	call.WriteOpenAIFields()
	call.WriteOpenAISampling()
	e.reasoning()
	e.text()
	e.tools()
	if err := e.outputCap(); err != nil {
		return nil, err
	}
	if err := e.input(e.instructions()); err != nil {
		return nil, err
	}
	e.w.EndObject()
	return &decoder{ids: providers.NewCallIDs(call.Request), native: call.Native}, nil
}

func (e *encoder) translatedSettings() {
	req := e.Request
	e.w.Literal(`"store":false`) // The other APIs keep nothing, and this one does by default.
	if req.Stream {
		e.w.Literal(`"stream":true`)
	}
	if e.traits.Thinking != "" && e.traits.Thinking != chat.NoThinking { // Other models refuse it.
		e.w.Literal(`"include":["reasoning.encrypted_content"]`)
	}
	if len(req.Stop) > 0 {
		e.Notes.Note("stop", "dropped")
		e.EnforceStops()
	}
	e.Drop("seed", req.Seed)
	e.Drop("top_k", req.TopK)
	e.Drop("presence_penalty", req.PresencePenalty)
	e.Drop("frequency_penalty", req.FrequencyPenalty)
}

func (e *encoder) reasoning() {
	own, effort := e.own.Get("reasoning"), e.Effort()
	switch {
	case e.traits.Thinking == chat.NoThinking:
		e.Drop("reasoning", own)
	case effort == own.Get("effort").String():
		e.w.Optional("reasoning", own)
	default:
		e.w.Key("reasoning").Object().Key("effort").String(effort).MembersOf(own, "effort").EndObject()
	}
}

func (e *encoder) outputCap() *chat.Error {
	limit := e.Request.MaxTokens
	switch {
	case limit == 0:
		return nil
	case limit < leastCap && e.Request.CapLowered: // Raising it would spend more than the budget has.
		return chat.Cannot("max_output_tokens", "must be at least %d for %s, and the budget has room for %d", leastCap, e.Endpoint.ModelName, limit)
	case limit < leastCap && !e.Native:
		limit = leastCap
		e.Notes.Note("max_tokens", strconv.Itoa(limit))
	}
	e.w.Key("max_output_tokens").Int(limit)
	return nil
}

func (e *encoder) text() {
	format, own := &e.Request.Format, e.own.Get("text")
	if _, isOwn := e.Own(format.Source); isOwn || format.Kind == chat.FormatText && !own.Get("format").IsSet() {
		e.w.Optional("text", own)
		return
	}
	e.w.Key("text").Object().MembersOf(own, "format").Key("format").Object()
	switch format.Kind {
	case chat.FormatText:
		e.w.Literal(`"type":"text"`)
	case chat.FormatJSON:
		e.w.Literal(`"type":"json_object"`)
	case chat.FormatSchema:
		format.WriteMembers(e.w.Literal(`"type":"json_schema"`))
		e.lenient(format.Strict)
	}
	e.w.EndObject().EndObject()
}

// lenient writes the default of the other APIs. Here a schema is strict unless
// it says otherwise, which makes its optional members required.
func (e *encoder) lenient(strict rawjson.Value) {
	if !strict.IsSet() {
		e.w.Literal(`"strict":false`)
	}
}

// Suits reports whether the model needs this API for a request, or the client speaks it.
func Suits(e *providers.Endpoint, req *chat.Request) bool {
	mayReason := !req.Reasoning.Off() || e.Traits.NearestEffort("none") != "none"
	reasons := req.Reasoning.On() || e.Traits.ThinksByDefault && mayReason
	return req.API == chat.Responses || e.Traits.ResponsesOnly || e.Traits.ToolsNeedResponses && len(req.Tools) > 0 && reasons
}
