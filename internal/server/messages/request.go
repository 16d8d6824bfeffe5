// Package messages is the client's side of Anthropic's Messages API.
package messages

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// Dialect serves the Messages API.
var Dialect = &dialect.Dialect{
	API:        chat.Messages,
	Decode:     decode,
	WriteReply: writeReply,
	NewStream:  newStream,
	WriteError: writeError,
}

var known = []string{
	"model", "messages", "max_tokens", "system", "stream", "tools", "tool_choice", "temperature", "top_p", "top_k",
	"stop_sequences", "thinking", "output_config", "output_format", "gateway",
}

var oneCall = rawjson.MustParse("false")

func decode(body rawjson.Value) (*chat.Request, *chat.Error) {
	req, err := decodePrompt(body)
	if err == nil && req.MaxTokens == 0 {
		err = chat.Invalid("max_tokens", "is required")
	}
	return req, err
}

// decodePrompt reads a request that needs no output cap, as one to count tokens.
// Its metadata.user_id is no end user: Claude Code changes it with each conversation.
func decodePrompt(body rawjson.Value) (*chat.Request, *chat.Error) {
	f := dialect.Open(body)
	req := &chat.Request{
		API:         chat.Messages,
		Source:      body,
		Native:      f.Sort(known),
		Model:       f.Name("model"),
		Stream:      f.Optional("stream", rawjson.Bool).Bool(),
		MaxTokens:   outputCap(&f),
		Temperature: f.Optional("temperature", rawjson.Number),
		TopP:        f.Optional("top_p", rawjson.Number),
		TopK:        f.Optional("top_k", rawjson.Number),
		Stop:        f.Texts("stop_sequences"),
	}
	for i, field := range req.Native {
		req.Native[i].Essential = field.Name == "mcp_servers" && body.Get(field.Name).Len() > 0
	}
	if body.Get("thread").IsSet() {
		refusal := chat.Invalid("thread", "is not supported: send the whole conversation without it")
		refusal.Code = codeNoThreads
		f.Fail(refusal)
	}
	decodeHistory(req, &f)
	decodeTools(req, &f)
	f.Fail(decodeChoice(req, f.Optional("tool_choice", rawjson.Object)).Within("tool_choice"))
	f.Fail(decodeFormat(req, f.Optional("output_format", rawjson.Object)).Within("output_format"))
	f.Fail(decodeOutputConfig(req, f.Optional("output_config", rawjson.Object)).Within("output_config"))
	f.Fail(decodeThinking(req, f.Optional("thinking", rawjson.Object)).Within("thinking"))
	return req, f.Err
}

// outputCap reads max_tokens. A 0, which only warms the prompt cache, becomes the least cap that every API has.
func outputCap(f *dialect.Fields) int {
	if string(f.Object.Get("max_tokens").Raw()) == "0" {
		return 1
	}
	return f.Count("max_tokens")
}

func decodeThinking(req *chat.Request, v rawjson.Value) *chat.Error {
	if !v.IsSet() {
		return nil
	}
	f := dialect.Open(v)
	if f.Name("type") == "disabled" {
		req.Reasoning = chat.Reasoning{Effort: "none"}
	} else {
		req.Reasoning.Enabled, req.Reasoning.Budget = true, f.Count("budget_tokens")
	}
	return f.Err
}

func decodeOutputConfig(req *chat.Request, v rawjson.Value) *chat.Error {
	if !v.IsSet() {
		return nil
	}
	f := dialect.Open(v)
	for _, field := range f.Sort([]string{"effort", "format"}) {
		req.Native = append(req.Native, chat.NativeField{Name: "output_config." + field.Name})
	}
	req.Reasoning.Effort = f.Optional("effort", rawjson.String).String()
	f.Fail(decodeFormat(req, f.Optional("format", rawjson.Object)).Within("format"))
	return f.Err
}

func decodeFormat(req *chat.Request, v rawjson.Value) *chat.Error {
	if !v.IsSet() {
		return nil
	}
	f := dialect.Open(v)
	if !v.Get("type").Is("json_schema") {
		return chat.Invalid("type", `must be "json_schema"`)
	}
	f.Required("schema", rawjson.Object)
	f.Fail(dialect.ReadSchemaFormat(&req.Format, v))
	req.Format.Source = v
	return f.Err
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
}

func decodeTool(req *chat.Request, source rawjson.Value) *chat.Error {
	f := dialect.Open(source)
	tool := chat.Tool{Name: f.Optional("name", rawjson.String).String(), Source: source}
	if kind := f.Optional("type", rawjson.String); kind.IsSet() && !kind.Is("custom") {
		tool.Kind = chat.NativeTool
	} else {
		tool.Description = f.Optional("description", rawjson.String).Text()
		tool.Parameters, tool.Strict = f.Get("input_schema"), f.Optional("strict", rawjson.Bool)
	}
	if f.Err != nil {
		return f.Err
	}
	return req.AddTool(tool, "input_schema")
}

var choiceModes = map[string]chat.ChoiceMode{"auto": chat.ChoiceAuto, "none": chat.ChoiceNone, "any": chat.ChoiceRequired, "tool": chat.ChoiceNamed}

func decodeChoice(req *chat.Request, v rawjson.Value) *chat.Error {
	if !v.IsSet() {
		return nil
	}
	f := dialect.Open(v)
	choice := chat.ToolChoice{Mode: choiceModes[f.Name("type")], Source: v}
	switch choice.Mode {
	case chat.ChoiceUnset:
		f.Fail(chat.Invalid("type", `must be "auto", "none", "any" or "tool"`))
	case chat.ChoiceNamed:
		choice.Name = f.Name("name")
	}
	if f.Optional("disable_parallel_tool_use", rawjson.Bool).Bool() {
		req.Parallel = oneCall
	}
	f.Fail(dialect.SetChoice(req, choice))
	return f.Err
}
