package messages

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

var textOrBlocks = []rawjson.Kind{rawjson.String, rawjson.Array}

// history reads a request's messages into shared arrays, so that a long one takes few allocations.
type history struct {
	parts, inResults []chat.Part
	seals            []chat.Seal
}

func decodeHistory(req *chat.Request, f *dialect.Fields) {
	messages := f.Required("messages", rawjson.Array)
	count := messages.Len()
	if count == 0 || count > chat.MaxMessages {
		f.Fail(chat.Invalid("messages", "must hold from 1 to %d messages", chat.MaxMessages))
		return
	}
	var h history
	system := f.Optional("system", textOrBlocks...)
	h.parts, h.inResults = dialect.Reserve(req, messages, system, count+1, 2*count+4)
	if parts := h.content(f, &h.parts, "system", system); len(parts) > 0 {
		req.Messages = append(req.Messages, chat.Message{Role: chat.System, Parts: parts, Source: system})
	}
	for i, source := range messages.Items() {
		m, err := h.message(source)
		if err != nil {
			f.Fail(err.Within("messages[%d]", i))
			return
		}
		m.Index = i
		req.Messages = append(req.Messages, m)
	}
}

func (h *history) message(source rawjson.Value) (chat.Message, *chat.Error) {
	f, m := dialect.Open(source), chat.Message{Source: source}
	switch role := f.Required("role", rawjson.String); {
	case role.Is("user"):
		m.Role = chat.User
	case role.Is("assistant"):
		m.Role = chat.Assistant
	case role.Is("system"):
		m.Role = chat.System
	default:
		f.Fail(chat.Invalid("role", "must be user, assistant or system, not %.40s", role.Raw()))
	}
	if m.Role == chat.System && source.Get("output_config").IsSet() && !source.Get("content").IsSet() {
		return m, f.Err // It only sets the turn's effort.
	}
	m.Parts = h.content(&f, &h.parts, "content", f.Required("content", textOrBlocks...))
	for i := range m.Parts {
		switch p := &m.Parts[i]; {
		case p.Kind == chat.CallPart && m.Role != chat.Assistant, p.Kind == chat.ResultPart && m.Role != chat.User:
			f.Fail(chat.Invalid("", "cannot be in a message of this role").Within("content[%d]", i))
			return m, f.Err
		case p.Kind == chat.ThinkingPart && p.Seal == nil:
			m.Source = rawjson.Value{} // It is another provider's thinking, which Anthropic would refuse.
		}
	}
	return m, f.Err
}

// content appends a string or some blocks to an array of parts, and returns the new ones.
func (h *history) content(f *dialect.Fields, parts *[]chat.Part, name string, content rawjson.Value) []chat.Part {
	start := len(*parts)
	if content.Kind() == rawjson.String {
		*parts = append(*parts, chat.Part{Kind: chat.TextPart, Text: content.Text()})
	}
	for i, source := range content.Items() {
		part, err := h.block(source, parts == &h.inResults)
		if err != nil {
			f.Fail(err.Within("%s[%d]", name, i))
			break
		}
		*parts = append(*parts, part)
	}
	return slices.Clip((*parts)[start:])
}

func (h *history) block(source rawjson.Value, inResult bool) (chat.Part, *chat.Error) {
	f, p := dialect.Open(source), chat.Part{Source: source}
	switch kind := f.Required("type", rawjson.String); {
	case kind.Is("text"):
		p.Kind, p.Text = chat.TextPart, f.Required("text", rawjson.String).Text()
	case kind.Is("tool_use") && !inResult:
		p.Kind, p.ID, p.Name, p.Object = chat.CallPart, f.Name("id"), f.Name("name"), f.Get("input")
	case kind.Is("tool_result") && !inResult:
		p.Kind, p.ID, p.IsError = chat.ResultPart, f.Name("tool_use_id"), f.Optional("is_error", rawjson.Bool).Bool()
		content := f.Optional("content", textOrBlocks...)
		p.Text = content.Text()
		if content.Kind() == rawjson.Array {
			p.Content = h.content(&f, &h.inResults, "content", content)
		}
	case kind.Is("thinking"):
		p.Kind, p.Text = chat.ThinkingPart, f.Optional("thinking", rawjson.String).Text()
		if len(source.Get("signature").Text()) > 0 {
			p.Seal = h.seal(source)
		}
	case kind.Is("redacted_thinking"):
		p.Kind, p.Seal = chat.ThinkingPart, h.seal(source)
	case kind.Is("image"):
		p.Kind = chat.ImagePart
		f.Fail(readSource(&p, f.Required("source", rawjson.Object)).Within("source"))
	case kind.Is("document"):
		p.Kind = chat.DocumentPart
		f.Fail(readSource(&p, f.Required("source", rawjson.Object)).Within("source"))
	case kind.Is("search_result"):
		p.Kind, p.Text = chat.TextPart, lines(source.Get("title"), source.Get("source"), source.Get("content"))
	case kind.Is("tool_reference"): // Other providers are offered every tool from the start, so its name is enough.
		p.Kind, p.Text = chat.TextPart, slices.Concat(rawjson.Text("Tool available: "), source.Get("tool_name").Text())
	default:
		p.Kind, p.Name, p.Seal = chat.OpaquePart, kind.String(), h.seal(source)
	}
	return p, f.Err
}

func (h *history) seal(block rawjson.Value) *chat.Seal {
	if len(h.seals) == cap(h.seals) { // Parts point into the full array, so a copy of it would only add to it.
		h.seals = make([]chat.Seal, 0, 32)
	}
	h.seals = append(h.seals, chat.Seal{API: chat.Messages, Data: block})
	return &h.seals[len(h.seals)-1]
}

// readSource reads an image or a document. A document of plain text is text to other providers.
func readSource(p *chat.Part, source rawjson.Value) *chat.Error {
	f, title := dialect.Open(source), p.Source.Get("title")
	media := &chat.Media{Filename: title.Text()}
	switch kind := f.Name("type"); kind {
	case "base64":
		media.MIME, media.Base64 = f.Name("media_type"), f.Required("data", rawjson.String).Text()
	case "url":
		media.URL = f.Required("url", rawjson.String).Text()
	case "file":
		media.FileID = f.Required("file_id", rawjson.String).Text()
	case "text", "content":
		p.Kind, p.Text, media = chat.TextPart, lines(title, p.Source.Get("context"), source.Get("data"), source.Get("content")), nil
	default:
		f.Fail(chat.Invalid("type", "must be base64, url, file, text or content, not %.40q", kind))
	}
	p.Media = media
	return f.Err
}

// lines joins strings and lists of text blocks, one a line.
func lines(values ...rawjson.Value) (joined rawjson.Text) {
	add := func(text rawjson.Text) {
		if len(joined) == 0 {
			joined = slices.Clip(text) // So that append copies it.
		} else if len(text) > 0 {
			joined = append(append(joined, `\n`...), text...)
		}
	}
	for _, v := range values {
		add(v.Text())
		for _, block := range v.Items() {
			add(block.Get("text").Text())
		}
	}
	return joined
}
