package completions

import (
	"strconv"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// history reads a request's messages.
type history struct {
	req *chat.Request
	// The messages share these, so that a long history takes few allocations.
	parts, inResults []chat.Part
	// legacyCall is the id made up for the latest function_call.
	legacyCall string
}

func decodeMessages(req *chat.Request, messages rawjson.Value) *chat.Error {
	count := messages.Len()
	if count == 0 || count > chat.MaxMessages {
		return chat.Invalid("messages", "must hold from 1 to %d messages", chat.MaxMessages)
	}
	h := history{req: req}
	h.parts, h.inResults = dialect.Reserve(req, messages, rawjson.Value{}, count, count+count/4)
	for i, source := range messages.Items() {
		req.Messages = append(req.Messages, chat.Message{Index: i, Source: source})
		m, start := &req.Messages[i], len(h.parts)
		if err := h.message(m); err != nil {
			return err.Within("messages[%d]", i)
		}
		m.Parts = h.parts[start:len(h.parts):len(h.parts)]
	}
	return nil
}

func (h *history) message(m *chat.Message) *chat.Error {
	f := dialect.Open(m.Source)
	switch role := f.Required("role", rawjson.String); {
	case role.Is("user"):
		m.Role = chat.User
		h.parts = h.content(&f, h.parts, f.Required)
	case role.Is("assistant"):
		m.Role = chat.Assistant
		h.assistant(&f, m)
	case role.Is("tool"):
		m.Role = chat.User
		h.result(&f, f.Required("tool_call_id", rawjson.String).String())
	case role.Is("system"), role.Is("developer"):
		m.Role = chat.System
		h.parts = h.content(&f, h.parts, f.Required)
	case role.Is("function"):
		m.Role, m.Source = chat.User, rawjson.Value{}
		h.result(&f, h.legacyCall)
	default:
		f.Fail(chat.Invalid("role", "must be system, developer, user, assistant, tool or function, not %.40s", role.Raw()))
	}
	return f.Err
}

func (h *history) content(f *dialect.Fields, parts []chat.Part, read func(string, ...rawjson.Kind) rawjson.Value) []chat.Part {
	content := read("content", textOrParts...)
	if content.Kind() == rawjson.String {
		return append(parts, chat.Part{Kind: chat.TextPart, Text: content.Text()})
	}
	for i, source := range content.Items() {
		part, err := h.part(source)
		if err != nil {
			f.Fail(err.Within("content[%d]", i))
			break
		}
		parts = append(parts, part)
	}
	return parts
}

var textOrParts = []rawjson.Kind{rawjson.String, rawjson.Array}

func (h *history) part(source rawjson.Value) (chat.Part, *chat.Error) {
	f, part := dialect.Open(source), chat.Part{Source: source}
	switch kind := f.Required("type", rawjson.String); {
	case kind.Is("text"):
		part.Kind, part.Text = chat.TextPart, f.Required("text", rawjson.String).Text()
	case kind.Is("refusal"):
		part.Kind, part.Text = chat.TextPart, source.Get("refusal").Text()
	case kind.Is("image_url"):
		image := f.Required("image_url", rawjson.Object, rawjson.String)
		url := image.Get("url").Or(image).Text()
		if len(url) == 0 {
			f.Fail(chat.Invalid("image_url.url", "must be a URL or a data URL"))
		}
		part.Kind, part.Media = chat.ImagePart, chat.MediaAt(url)
		part.Media.Detail = image.Get("detail").String()
	case kind.Is("file"):
		part.Kind, part.Media = chat.DocumentPart, dialect.ReadFile(f.Required("file", rawjson.Object))
	default:
		part.Kind, part.Name, part.Seal = chat.OpaquePart, kind.String(), &chat.Seal{API: chat.Completions, Data: source}
		if kind.Is("input_audio") {
			h.req.NeedsOwnAPI("input_audio")
		}
	}
	return part, f.Err
}

func (h *history) result(f *dialect.Fields, id string) {
	result := chat.Part{Kind: chat.ResultPart, ID: id, Text: f.Get("content").Text(), Source: f.Object}
	if result.Text == nil {
		start := len(h.inResults)
		h.inResults = h.content(f, h.inResults, f.Optional)
		result.Content = dialect.Since(h.inResults, start)
	}
	// LangChain marks a failed tool so.
	result.IsError = f.Object.Get("status").Is("error") || f.Object.Get("is_error").Bool()
	h.parts = append(h.parts, result)
}

func (h *history) assistant(f *dialect.Fields, m *chat.Message) {
	if thinking := f.Get("reasoning_content").Or(f.Object.Get("reasoning")).Text(); len(thinking) > 0 {
		h.parts = append(h.parts, chat.Part{Kind: chat.ThinkingPart, Text: thinking})
	}
	h.parts = h.content(f, h.parts, f.Optional)
	if refusal := f.Object.Get("refusal").Text(); len(refusal) > 0 {
		h.parts = append(h.parts, chat.Part{Kind: chat.TextPart, Text: refusal})
	}
	for i, source := range f.Optional("tool_calls", rawjson.Array).Items() {
		call := dialect.Open(source)
		id, function := call.Required("id", rawjson.String).String(), source.Get("custom")
		if !function.IsSet() {
			function = call.Required("function", rawjson.Object)
		}
		call.Fail(h.call(id, function, source).Within("function"))
		if call.Err != nil {
			f.Fail(call.Err.Within("tool_calls[%d]", i))
			return
		}
	}
	if function := f.Optional("function_call", rawjson.Object); function.IsSet() {
		// The id comes from the message's place, so it is the same on every turn.
		h.legacyCall, m.Source = "call_function_"+strconv.Itoa(m.Index), rawjson.Value{}
		f.Fail(h.call(h.legacyCall, function, rawjson.Value{}).Within("function_call"))
	}
}

func (h *history) call(id string, function, source rawjson.Value) *chat.Error {
	f := dialect.Open(function)
	part := chat.Part{Kind: chat.CallPart, ID: id, Name: f.Name("name"), Source: source}
	arguments := f.Optional("arguments", rawjson.String, rawjson.Object)
	part.Text = arguments.Or(function.Get("input")).Text()
	if arguments.Kind() == rawjson.Object {
		part.Object = arguments
	}
	h.parts = append(h.parts, part)
	return f.Err
}
