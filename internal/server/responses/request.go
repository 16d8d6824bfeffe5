// Package responses is the client's side of OpenAI's Responses API.
package responses

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
)

// Dialect serves the Responses API.
var Dialect = &dialect.Dialect{
	API:        chat.Responses,
	Decode:     decode,
	WriteReply: writeReply,
	NewStream:  newStream,
	WriteError: respond.WriteError,
}

var known = []string{
	"model", "input", "instructions", "stream", "tools", "tool_choice", "parallel_tool_calls", "max_output_tokens",
	"temperature", "top_p", "reasoning", "text", "user", "store", "background", "gateway",
}

// stateful lists the fields that refer to what a provider has stored.
var stateful = []string{"previous_response_id", "conversation", "prompt"}

func decode(body rawjson.Value) (*chat.Request, *chat.Error) {
	f := dialect.Open(body)
	req := &chat.Request{
		API:         chat.Responses,
		Source:      body,
		Native:      f.Sort(known),
		Model:       f.Name("model"),
		Stream:      f.Optional("stream", rawjson.Bool).Bool(),
		User:        f.Optional("user", rawjson.String).String(),
		Parallel:    f.Optional("parallel_tool_calls", rawjson.Bool),
		MaxTokens:   f.Count("max_output_tokens"),
		Temperature: f.Optional("temperature", rawjson.Number),
		TopP:        f.Optional("top_p", rawjson.Number),
	}
	for i, field := range req.Native {
		if slices.Contains(stateful, field.Name) {
			req.Native[i].Essential, req.Stateful = true, true
		}
	}
	req.PreviousReply = f.Optional("previous_response_id", rawjson.String).String()
	store := f.Optional("store", rawjson.Bool)
	req.MayBeStored = !store.IsSet() || store.Bool()
	for _, wanted := range body.Get("include").Items() {
		req.Logprobs = req.Logprobs || wanted.Is("message.output_text.logprobs")
	}
	if f.Optional("background", rawjson.Bool).Bool() {
		req.Native = append(req.Native, chat.NativeField{Name: "background"})
		if !f.Object.Get("stream").Bool() {
			f.Fail(chat.Invalid("background", "needs stream: the gateway could not bill a reply that it does not see"))
		}
	}
	decodeReasoning(req, &f)
	decodeText(req, &f)
	f.Fail(decodeTools(req, f.Optional("tools", rawjson.Array), chat.Tool{}))
	decodeInput(req, &f)
	f.Fail(decodeChoice(req, f.Optional("tool_choice", rawjson.String, rawjson.Object)).Within("tool_choice"))
	return req, f.Err
}

// settings opens an object of settings, of which only one has a translation.
func settings(req *chat.Request, f *dialect.Fields, name, translated string) dialect.Fields {
	object := f.Optional(name, rawjson.Object)
	count := 0
	for key, v := range object.Members() {
		count++
		if count > dialect.MaxFields {
			f.Fail(chat.Invalid(name, "may have %d fields", dialect.MaxFields))
			break
		}
		if !key.Is(translated) && v.IsSet() {
			req.Native = append(req.Native, chat.NativeField{Name: name + "." + key.String()})
		}
	}
	return dialect.Fields{Object: object}
}

func decodeReasoning(req *chat.Request, f *dialect.Fields) {
	reasoning := settings(req, f, "reasoning", "effort")
	req.Reasoning.Effort = reasoning.Optional("effort", rawjson.String).String()
	f.Fail(reasoning.Err.Within("reasoning"))
}

func decodeText(req *chat.Request, f *dialect.Fields) {
	text := settings(req, f, "text", "format")
	if format := text.Optional("format", rawjson.Object); format.IsSet() {
		text.Fail(dialect.ReadFormat(req, format, "text.format", "").Within("format"))
	}
	f.Fail(text.Err.Within("text"))
}
