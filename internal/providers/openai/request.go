// Package openai speaks Chat Completions: to OpenAI, Azure, DeepSeek and the
// many servers that imitate them.
package openai

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// Codec translates for Chat Completions.
var Codec = &providers.Codec{
	API:       chat.Completions,
	ValidName: func(name string) bool { return chat.IsPlain(name, 64) },
	ValidID:   func(id string) bool { return id != "" && len(id) <= chat.MaxCallID },
	JSONMode:  true,
	Encode:    encode,
}

// written lists the fields that encode writes itself. A Chat client's other fields pass untouched.
var written = []string{
	"model", "messages", "tools", "tool_choice", "parallel_tool_calls", "functions", "function_call", "response_format",
	"max_tokens", "max_completion_tokens", "temperature", "top_p", "n", "reasoning_effort", "thinking", "stream_options", "gateway",
}

const maxStops = 4

type encoder struct {
	*providers.Call
	w      *rawjson.Writer
	traits *chat.Traits
	// own is the client's body if it speaks this API, and otherwise absent.
	own rawjson.Value
}

func encode(call *providers.Call) (providers.Decoder, *chat.Error) {
	e := encoder{Call: call, w: &call.Body, traits: &call.Endpoint.Traits}
	call.Path = "/chat/completions"
	e.w.Object().Key("model").String(call.Endpoint.UpstreamModel)
	if call.Native {
		e.own = call.Request.Source
		e.w.MembersOf(e.own, written...)
	} else {
		e.translatedSettings()
	}
	e.WriteOpenAIFields()
	choice := e.reasoningAndChoice()
	e.sampling()
	e.outputCap()
	e.format()
	e.streamOptions()
	e.tools(choice)
	if err := e.messages(); err != nil {
		return nil, err
	}
	e.w.EndObject()
	return newDecoder(call.Request), nil
}

func (e *encoder) translatedSettings() {
	req := e.Request
	if req.Stream {
		e.w.Literal(`"stream":true`)
	}
	e.Drop("top_k", req.TopK)
	e.w.Optional("seed", req.Seed)
	if e.SamplingRefused() {
		e.Drop("presence_penalty", req.PresencePenalty)
		e.Drop("frequency_penalty", req.FrequencyPenalty)
	} else {
		e.w.Optional("presence_penalty", req.PresencePenalty).Optional("frequency_penalty", req.FrequencyPenalty)
	}
	if stops := req.Stop; len(stops) > 0 {
		if e.IsOpenAI() && len(stops) > maxStops {
			stops = stops[:maxStops]
			e.Notes.Note("stop", "first_4")
			e.EnforceStops()
		}
		e.w.Key("stop").Array()
		for _, stop := range stops {
			e.w.Text(stop)
		}
		e.w.EndArray()
	}
}

// reasoningAndChoice writes the reasoning settings and returns the tool choice
// to send. They go together because thinking can forbid a forced choice.
func (e *encoder) reasoningAndChoice() chat.ToolChoice {
	asked, choice := e.Request.Reasoning, e.Request.Choice
	conflict := e.traits.NoForcedChoice && choice.Forced()
	if e.traits.Thinking == chat.ToggleThinking && (asked.Off() || conflict && !asked.On()) {
		e.w.Literal(`"thinking":{"type":"disabled"}`)
		if !asked.Off() {
			e.Notes.Note("thinking", "disabled")
		}
		return choice
	}
	thinking := e.own.Get("thinking")
	if thinking.IsSet() && e.IsOpenAI() {
		e.Notes.Note("thinking", "translated")
	} else {
		e.w.Optional("thinking", thinking)
	}
	if !thinking.IsSet() || e.IsOpenAI() || e.own.Get("reasoning_effort").IsSet() {
		if effort := e.Effort(); effort != "" {
			e.w.Key("reasoning_effort").String(effort)
		}
	}
	if conflict {
		e.Notes.Note("tool_choice", "auto")
		return chat.ToolChoice{Mode: chat.ChoiceAuto}
	}
	return choice
}

func (e *encoder) sampling() {
	req, n := e.Request, e.own.Get("n")
	if e.traits.NoSampling && req.Choices <= 1 {
		e.Drop("n", n) // Such models refuse even an n of 1.
	} else {
		e.w.Optional("n", n)
	}
	e.WriteOpenAISampling()
}

// outputCap writes one cap under every name that the upstream might read, so that
// it cannot see another than the one that was reserved.
func (e *encoder) outputCap() {
	const older, newer = "max_tokens", "max_completion_tokens"
	usedOlder, usedNewer := e.own.Get(older).IsSet(), e.own.Get(newer).IsSet()
	switch field := e.traits.CapField; {
	case e.Request.MaxTokens == 0:
		return
	case field != "":
		usedOlder, usedNewer = field == older, field == newer
	case !usedOlder && !usedNewer:
		usedOlder, usedNewer = !e.IsOpenAI(), e.IsOpenAI()
	case e.Request.CapLowered && !e.IsOpenAI():
		usedOlder = true // Many servers ignore the newer name, and a budget depends on this cap.
	}
	if usedOlder {
		e.w.Key(older).Int(e.Request.MaxTokens)
	}
	if usedNewer {
		e.w.Key(newer).Int(e.Request.MaxTokens)
	}
}

func (e *encoder) format() {
	format := &e.Request.Format
	if own, ok := e.Own(format.Source); ok {
		e.w.Key("response_format").Value(own)
		return
	}
	switch format.Kind {
	case chat.FormatJSON:
		e.w.Literal(`"response_format":{"type":"json_object"}`)
	case chat.FormatSchema:
		e.w.Key("response_format").Object().Literal(`"type":"json_schema"`).Key("json_schema").Object()
		format.WriteMembers(e.w)
		e.w.EndObject().EndObject()
	}
}

// streamOptions asks for usage whether or not the client did, or streams would go unbilled.
func (e *encoder) streamOptions() {
	if e.traits.NoStreamOptions {
		e.Drop("stream_options", e.own.Get("stream_options"))
	} else if e.Request.Stream {
		e.w.Key("stream_options").Object().MembersOf(e.own.Get("stream_options"), "include_usage")
		e.w.Literal(`"include_usage":true`).EndObject()
	}
}

func (e *encoder) tools(choice chat.ToolChoice) {
	req := e.Request
	if len(req.Tools) == 0 {
		// OpenAI refuses both without tools.
		e.Drop("tool_choice", choice.Source)
		e.Drop("parallel_tool_calls", req.Parallel)
		return
	}
	e.w.Key("tools").Array()
	for i, fitted := range e.FitToolsToOpenAI() {
		e.tool(&req.Tools[i], &fitted)
	}
	e.w.EndArray().Optional("parallel_tool_calls", req.Parallel)

	if own, ok := e.Own(choice.Source); ok {
		e.w.Key("tool_choice").Value(own)
	} else if choice.Mode == chat.ChoiceNamed {
		e.w.Key("tool_choice").Object().Literal(`"type":"function"`)
		e.w.Key("function").Object().Key("name").String(choice.Name).EndObject().EndObject()
	} else if choice.Mode != chat.ChoiceUnset {
		e.w.Key("tool_choice").String(choice.Mode.String())
	}
}

func (e *encoder) tool(t, fitted *chat.Tool) {
	switch own, isOwn := e.Own(t.Source); {
	case !isOwn:
		fitted.WriteMembers(e.w.Object().Literal(`"type":"function"`).Key("function").Object())
		e.w.EndObject().EndObject()
	case fitted.Parameters == t.Parameters:
		e.w.Value(own)
	default:
		e.w.Object().MembersOf(own, "function").Key("function").Object().MembersOf(own.Get("function"), "parameters")
		e.w.Key("parameters").Value(fitted.Parameters).EndObject().EndObject()
	}
}
