package anthropic

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

var roles = [...]string{chat.System: "system", chat.User: "user", chat.Assistant: "assistant"}

func (e *encoder) messages() *chat.Error {
	if own := e.own.Get("system"); own.Exists() && own == e.system.source {
		e.w.Key("system").Value(own)
	} else if len(e.system.blocks) > 0 {
		if err := e.blocks("system", &e.system); err != nil {
			return err
		}
	}
	e.w.Key("messages").Array()
	for i := range e.history {
		m := &e.history[i]
		if m.source.Kind() == rawjson.Object {
			e.w.Value(m.source)
			continue
		}
		e.w.Object().Key("role").String(roles[m.role])
		if err := e.blocks("content", m); err != nil {
			return err
		}
		e.w.EndObject()
	}
	e.w.EndArray()
	return nil
}

func (e *encoder) blocks(name string, m *message) *chat.Error {
	e.w.Key(name).Array()
	for _, b := range m.blocks {
		if err := e.block(b); err != nil {
			return err.Within("%s[%d]", e.Request.HistoryField(), e.Request.Messages[m.end-1].Index)
		}
	}
	e.w.EndArray()
	return nil
}

func (e *encoder) block(b block) (err *chat.Error) {
	own, isOwn := e.Own(b.Source)
	isOwn = isOwn && !needsMending(b.Part)
	if isOwn && !b.added {
		e.w.Value(own)
		return nil
	}
	switch e.w.Object(); {
	case isOwn:
		e.w.MembersOf(own, "cache_control")
	case b.Kind == chat.TextPart:
		e.w.Literal(`"type":"text"`).Key("text").Text(b.Text)
	case b.Kind == chat.CallPart:
		e.call(b.Part)
	case b.Kind == chat.ResultPart:
		err = e.result(b.Part)
	case b.Media != nil:
		err = e.media(b.Part)
	default:
		data := b.Seal.For(chat.Messages)
		if e.w.MembersOf(data, "thinking", "cache_control"); data.Get("type").Is("thinking") {
			e.w.Key("thinking").Text(b.Text)
		}
	}
	e.w.Optional("cache_control", b.mark).EndObject()
	return err
}

func (e *encoder) call(p *chat.Part) {
	e.w.Literal(`"type":"tool_use"`).Key("id").String(p.ID).Key("name").String(p.Name).Key("input")
	if input, ok := p.ArgumentsJSON(); ok {
		e.w.Raw(input)
		return
	}
	e.w.Literal("{}")
	e.Notes.Note("tool_call.arguments", "emptied")
}

func (e *encoder) result(p *chat.Part) *chat.Error {
	e.w.Literal(`"type":"tool_result"`).Key("tool_use_id").String(p.ID)
	if p.IsError {
		e.w.Literal(`"is_error":true`)
	}
	sent := 0
	for i := range p.Content {
		if !e.takes(&p.Content[i]) {
			continue
		}
		sent++
		if sent == 1 {
			e.w.Key("content").Array()
		}
		if err := e.block(block{Part: &p.Content[i]}); err != nil {
			return err
		}
	}
	switch {
	case sent > 0:
		e.w.EndArray()
	case !p.Text.IsBlank():
		e.w.Key("content").Text(p.Text)
	case p.IsError: // An error without content is refused.
		e.w.Literal(`"content":"Error"`)
	}
	return nil
}

func (e *encoder) media(p *chat.Part) *chat.Error {
	media, mediaType := p.Media, ""
	if media.Base64 != nil {
		mediaType = e.MediaType(media)
	}
	if strings.HasPrefix(mediaType, "image/") || p.Kind == chat.ImagePart && mediaType != "application/pdf" {
		e.w.Literal(`"type":"image"`)
	} else if e.w.Literal(`"type":"document"`); len(media.Filename) > 0 {
		e.w.Key("title").Text(media.Filename)
	}
	e.w.Key("source").Object()
	switch {
	case media.Base64 == nil && len(media.URL) > 0:
		e.w.Literal(`"type":"url"`).Key("url").Text(media.URL)
	case media.Base64 == nil:
		return chat.Cannot("", "holds a file uploaded to another provider, which %s cannot read", e.Endpoint.ModelName)
	case p.Kind == chat.DocumentPart && strings.HasPrefix(media.MIME, "text/"): // Only a PDF may be base64.
		text, err := base64.StdEncoding.AppendDecode(nil, media.Base64.Bytes())
		if err != nil {
			return chat.Invalid("", "holds a file that is not base64")
		}
		e.w.Literal(`"type":"text","media_type":"text/plain"`).Key("data").Text(rawjson.Escape(text))
	default:
		e.w.Literal(`"type":"base64"`).Key("media_type").String(mediaType).Key("data").Text(media.Base64)
	}
	e.w.EndObject()
	return nil
}

// trimPrefill cuts the white space that a final assistant turn may not end with.
func (e *encoder) trimPrefill(b *block) {
	text := b.Text.Bytes()
	trimmed := bytes.TrimRightFunc(text, unicode.IsSpace)
	if b.Kind == chat.TextPart && len(trimmed) < len(text) {
		b.Part = &chat.Part{Kind: chat.TextPart, Text: rawjson.Escape(trimmed)}
		e.Notes.Note("prefill", "trimmed")
	}
}
