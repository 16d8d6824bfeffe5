// Package completions is the client's side of OpenAI's Chat Completions API.
package completions

import (
	"cmp"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
)

// Dialect serves Chat Completions.
var Dialect = &dialect.Dialect{
	API:        chat.Completions,
	Decode:     decode,
	WriteReply: writeReply,
	NewStream:  newStream,
	WriteError: respond.WriteError,
}

var known = []string{
	"model", "messages", "stream", "tools", "tool_choice", "temperature", "max_tokens", "max_completion_tokens",
	"stream_options", "parallel_tool_calls", "response_format", "top_p", "top_k", "seed", "presence_penalty",
	"frequency_penalty", "stop", "n", "user", "reasoning_effort", "thinking", "functions", "function_call", "gateway",
}

// essential lists the fields without which a reply would not be what the client expects.
var essential = []string{"audio", "web_search_options"}

const maxChoices = 128

// oneCall forbids parallel calls in a legacy request, whose reply has room for one.
var oneCall = rawjson.MustParse("false")

func decode(body rawjson.Value) (*chat.Request, *chat.Error) {
	f := dialect.Open(body)
	req := &chat.Request{
		API:              chat.Completions,
		Source:           body,
		Native:           f.Sort(known),
		Model:            f.Name("model"),
		Stream:           f.Optional("stream", rawjson.Bool).Bool(),
		User:             f.Optional("user", rawjson.String).String(),
		Parallel:         f.Optional("parallel_tool_calls", rawjson.Bool),
		MaxTokens:        cmp.Or(f.Count("max_completion_tokens"), f.Count("max_tokens")),
		Choices:          f.Count("n"),
		Temperature:      f.Optional("temperature", rawjson.Number),
		TopP:             f.Optional("top_p", rawjson.Number),
		TopK:             f.Optional("top_k", rawjson.Number),
		Seed:             f.Optional("seed", rawjson.Number),
		PresencePenalty:  f.Optional("presence_penalty", rawjson.Number),
		FrequencyPenalty: f.Optional("frequency_penalty", rawjson.Number),
		Stop:             f.Texts("stop"),
		Reasoning:        decodeReasoning(&f),
	}
	options := dialect.Fields{Object: f.Optional("stream_options", rawjson.Object)}
	options.Get("include_usage") // A second spelling could turn off the usage that bills a stream.
	f.Fail(options.Err.Within("stream_options"))
	req.Logprobs = body.Get("logprobs").Bool()
	for i, field := range req.Native {
		req.Native[i].Essential = slices.Contains(essential, field.Name) || field.Name == "logprobs" && req.Logprobs
	}
	if req.Choices > maxChoices {
		f.Fail(chat.Invalid("n", "must be at most %d", maxChoices))
	} else if req.Choices > 1 {
		req.NeedsOwnAPI("n")
	}
	f.Fail(decodeMessages(req, f.Required("messages", rawjson.Array)))
	decodeTools(req, &f)
	if format := f.Optional("response_format", rawjson.Object); format.IsSet() {
		f.Fail(dialect.ReadFormat(req, format, "response_format", "json_schema").Within("response_format"))
	}
	return req, f.Err
}

// decodeReasoning also reads "thinking", which clients of Anthropic and DeepSeek add.
func decodeReasoning(f *dialect.Fields) chat.Reasoning {
	thinking := dialect.Fields{Object: f.Get("thinking")}
	kind, budget := thinking.Get("type"), thinking.Get("budget_tokens")
	f.Fail(thinking.Err.Within("thinking"))
	r := chat.Reasoning{Effort: f.Optional("reasoning_effort", rawjson.String).String(), Budget: budget.Int()}
	if kind.Is("disabled") {
		return chat.Reasoning{Effort: "none"}
	}
	r.Enabled = kind.IsSet()
	return r
}

// isLegacy reports whether the client uses functions, and so expects a function_call.
func isLegacy(body rawjson.Value) bool {
	return body.Get("functions").Index(0).Exists() && !body.Get("tools").Index(0).Exists()
}

func decodeTools(req *chat.Request, f *dialect.Fields) {
	tools := f.Optional("tools", rawjson.Array)
	req.Tools = make([]chat.Tool, 0, min(tools.Len(), chat.MaxTools))
	for i, tool := range tools.Items() {
		if err := decodeTool(req, tool); err != nil {
			f.Fail(err.Within("tools[%d]", i))
			return
		}
	}
	for i, function := range f.Optional("functions", rawjson.Array).Items() {
		if err := dialect.AddFunction(req, function, rawjson.Value{}); err != nil {
			f.Fail(err.Within("functions[%d]", i))
			return
		}
	}
	if isLegacy(f.Object) {
		req.Parallel, req.NoCallIDs = oneCall, true
		f.Fail(decodeChoice(req, f.Optional("function_call", rawjson.String, rawjson.Object)).Within("function_call"))
		req.Choice.Source = rawjson.Value{}
		return
	}
	f.Fail(decodeChoice(req, f.Optional("tool_choice", rawjson.String, rawjson.Object)).Within("tool_choice"))
}

func decodeTool(req *chat.Request, tool rawjson.Value) *chat.Error {
	f := dialect.Open(tool)
	kind := f.Required("type", rawjson.String)
	if f.Err == nil && !kind.Is("function") {
		if kind.Is("custom") {
			req.NeedsOwnAPI("tools.custom")
		}
		return req.AddTool(chat.Tool{Kind: chat.NativeTool, Name: tool.Get("custom").Get("name").String(), Source: tool}, "")
	}
	f.Fail(dialect.AddFunction(req, f.Required("function", rawjson.Object), tool).Within("function"))
	return f.Err
}

func decodeChoice(req *chat.Request, v rawjson.Value) *chat.Error {
	choice := chat.ToolChoice{Mode: chat.ParseChoiceMode(v), Source: v}
	switch name := v.Get("function").Or(v).Get("name"); {
	case v.Is("any"): // Mistral's word.
		choice.Mode = chat.ChoiceRequired
	case name.IsSet():
		choice.Mode, choice.Name = chat.ChoiceNamed, name.String()
	case v.Kind() == rawjson.Object && !v.Get("type").Is("function"):
		req.NeedsOwnAPI("tool_choice")
	case v.IsSet() && choice.Mode == chat.ChoiceUnset:
		return chat.Invalid("", `must be "auto", "none", "required" or a named function`)
	}
	return dialect.SetChoice(req, choice)
}
