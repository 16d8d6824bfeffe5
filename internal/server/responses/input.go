package responses

import (
	"bytes"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// history reads a request's input, a message for each item.
type history struct {
	req *chat.Request
	// The messages share these, so that a long history takes few allocations.
	parts, inResults []chat.Part
}

var textOrList = []rawjson.Kind{rawjson.String, rawjson.Array}

func decodeInput(req *chat.Request, f *dialect.Fields) {
	instructions, input := f.Optional("instructions", rawjson.String), f.Optional("input", textOrList...)
	count := input.Len()
	if count > chat.MaxMessages || count == 0 && input.Kind() != rawjson.String && !req.Stateful {
		f.Fail(chat.Invalid("input", "must be a string, or hold from 1 to %d items", chat.MaxMessages))
		return
	}
	h := history{req: req}
	h.parts, h.inResults = dialect.Reserve(req, input, instructions, count+2, count+count/4+2)
	if len(instructions.Text()) > 0 {
		h.bare(chat.System, instructions)
	}
	if input.Kind() == rawjson.String {
		h.bare(chat.User, input)
	}
	for i, source := range input.Items() {
		start := len(h.parts)
		role, err := h.item(source)
		if err != nil {
			f.Fail(err.Within("input[%d]", i))
			return
		}
		h.close(chat.Message{Role: role, Index: i, Source: source}, start)
	}
}

func (h *history) bare(role chat.Role, text rawjson.Value) {
	h.parts = append(h.parts, chat.Part{Kind: chat.TextPart, Text: text.Text()})
	h.close(chat.Message{Role: role, Source: text}, len(h.parts)-1)
}

// close adds a message that holds the parts from start on.
func (h *history) close(m chat.Message, start int) {
	m.Parts = h.parts[start:len(h.parts):len(h.parts)]
	h.req.Messages = append(h.req.Messages, m)
}

func (h *history) item(source rawjson.Value) (chat.Role, *chat.Error) {
	f, role := dialect.Open(source), chat.Assistant
	f.Get("id") // A repeated one could pass another key's id by the check of its owner.
	switch kind := f.Optional("type", rawjson.String); {
	case item.IsReference(source):
		h.req.Stateful = true
		h.req.NeedsOwnAPI("input.item_reference")
		role = chat.User
	case kind.Is("message"), !kind.IsSet():
		role = readRole(&f)
		start := len(h.parts)
		h.parts = readContent(&f, "content", h.parts)
		keepPhase(source, h.parts[start:])
	case kind.Is(item.FunctionCall), kind.Is(item.CustomCall):
		h.parts = append(h.parts, readCall(&f, kind.Is(item.CustomCall)))
	case kind.Is(item.FunctionCall + "_output"), kind.Is(item.CustomCall + "_output"):
		role, h.parts = chat.User, append(h.parts, h.result(&f))
	case kind.Is("reasoning"):
		part := chat.Part{Kind: chat.ThinkingPart, Text: item.Thinking(source)}
		if item.IsEncrypted(source) {
			part.Seal = &chat.Seal{API: chat.Responses, Data: source}
		}
		h.parts = append(h.parts, part)
	case kind.Is("additional_tools"):
		role = chat.System
		f.Fail(decodeTools(h.req, f.Required("tools", rawjson.Array), chat.Tool{InHistory: true}))
	default:
		role = h.opaque(&f, kind.Text())
	}
	return role, f.Err
}

// opaque reads an item that only this API knows, such as the call of a hosted tool.
func (h *history) opaque(f *dialect.Fields, kind rawjson.Text) chat.Role {
	h.parts = append(h.parts, opaquePart(f.Object))
	if kind.Is("compaction") { // It stands for all that came before.
		h.req.NeedsOwnAPI("input.compaction")
	} else if kind.Is("tool_search_output") {
		f.Fail(decodeTools(h.req, f.Object.Get("tools"), chat.Tool{InHistory: true}))
	}
	// A hosted tool's result is part of the reply that called it.
	if bytes.HasSuffix(kind, []byte("_call")) || kind.Is("mcp_list_tools") || kind.Is("mcp_approval_request") || f.Object.Get("execution").Is("server") {
		return chat.Assistant
	}
	return chat.User
}

// keepPhase ties a message's phase to its texts, so that it outlives a change to the turn.
func keepPhase(message rawjson.Value, parts []chat.Part) {
	if !message.Get("phase").IsSet() {
		return
	}
	seal := &chat.Seal{API: chat.Responses, Data: message}
	for i := range parts {
		if parts[i].Kind == chat.TextPart {
			parts[i].Seal = seal
		}
	}
}

func opaquePart(source rawjson.Value) chat.Part {
	return chat.Part{Kind: chat.OpaquePart, Name: source.Get("type").String(), Seal: &chat.Seal{API: chat.Responses, Data: source}, Source: source}
}

func readRole(f *dialect.Fields) chat.Role {
	switch role := f.Required("role", rawjson.String); {
	case role.Is("assistant"):
		return chat.Assistant
	case role.Is("system"), role.Is("developer"):
		return chat.System
	case !role.Is("user") && f.Err == nil:
		f.Fail(chat.Invalid("role", "must be system, developer, user or assistant, not %.40s", role.Raw()))
	}
	return chat.User
}

func readCall(f *dialect.Fields, custom bool) chat.Part {
	call := chat.Part{Kind: chat.CallPart, ID: f.Name("call_id"), Source: f.Object}
	call.Name = item.FlatName(f.Optional("namespace", rawjson.String).String(), f.Name("name"))
	if custom {
		call.Text = item.WrapInput(f.Required("input", rawjson.String).Text())
	} else {
		call.Text = f.Optional("arguments", rawjson.String).Text()
	}
	return call
}

func (h *history) result(f *dialect.Fields) chat.Part {
	result := chat.Part{Kind: chat.ResultPart, ID: f.Name("call_id"), Text: f.Get("output").Text(), Source: f.Object}
	if result.Text == nil {
		start := len(h.inResults)
		h.inResults = readContent(f, "output", h.inResults)
		result.Content = dialect.Since(h.inResults, start)
	}
	return result
}

func readContent(f *dialect.Fields, name string, parts []chat.Part) []chat.Part {
	content := f.Required(name, textOrList...)
	if content.Kind() == rawjson.String {
		return append(parts, chat.Part{Kind: chat.TextPart, Text: content.Text()})
	}
	for i, source := range content.Items() {
		part, err := readPart(source)
		if err != nil {
			f.Fail(err.Within("%s[%d]", name, i))
			break
		}
		parts = append(parts, part)
	}
	return parts
}

func readPart(source rawjson.Value) (chat.Part, *chat.Error) {
	f, part := dialect.Open(source), chat.Part{Kind: chat.TextPart, Source: source}
	switch kind := f.Required("type", rawjson.String); {
	case kind.Is("input_text"), kind.Is("output_text"), kind.Is("text"):
		part.Text = f.Required("text", rawjson.String).Text()
	case kind.Is("refusal"):
		part.Text = f.Required("refusal", rawjson.String).Text()
	case kind.Is("input_image"):
		part.Kind, part.Media = chat.ImagePart, chat.MediaAt(f.Optional("image_url", rawjson.String).Text())
		part.Media.FileID, part.Media.Detail = source.Get("file_id").Text(), source.Get("detail").String()
	case kind.Is("input_file"):
		part.Kind, part.Media = chat.DocumentPart, dialect.ReadFile(source)
	default:
		part = opaquePart(source)
	}
	if m := part.Media; m != nil && len(m.URL)+len(m.Base64)+len(m.FileID) == 0 {
		f.Fail(chat.Invalid("", "must hold data, a URL or a file_id"))
	}
	return part, f.Err
}
