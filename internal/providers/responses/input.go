package responses

import (
	"cmp"
	"slices"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
)

// isBare reports whether the client gave a message as a string: its instructions, or all of its input.
func (e *encoder) isBare(m *chat.Message) bool { return e.Native && m.Source.Kind() == rawjson.String }

// instructions writes the client's instructions, after any system text that the
// gateway put ahead of them, and returns the other messages.
func (e *encoder) instructions() []chat.Message {
	messages := e.Request.Messages
	for i := range chat.LeadingSystem(messages) {
		if !e.isBare(&messages[i]) {
			continue
		}
		var parts []chat.Part
		for _, m := range messages[:i+1] {
			parts = append(parts, m.Parts...)
		}
		e.w.Key("instructions").Text(chat.JoinText(parts, chat.TextPart, `\n\n`))
		return messages[i+1:]
	}
	return messages
}

func (e *encoder) input(messages []chat.Message) *chat.Error {
	switch {
	case len(messages) == 0:
		e.w.Optional("input", e.own.Get("input"))
		return nil
	case len(messages) == 1 && e.isBare(&messages[0]):
		e.w.Key("input").Value(messages[0].Source)
		return nil
	}
	e.w.Key("input").Array()
	for _, turn := range chat.Turns(messages) {
		for i := range turn {
			if m := &turn[i]; e.Native && m.Source.Kind() == rawjson.Object {
				e.ownItem(m.Source)
			} else if m.Role == chat.Assistant {
				e.assistant(turn[i:])
			} else if err := e.message(m); err != nil {
				return err
			}
		}
	}
	e.w.EndArray()
	return nil
}

func (e *encoder) ownItem(own rawjson.Value) {
	kind := own.Get("type")
	if kind.Is(item.CustomCall) {
		e.noteCustom(own.Get("call_id").String())
	}
	switch {
	case kind.Is("reasoning") && !e.canResolve(own):
		e.Notes.Note("input.reasoning", "dropped")
	case item.IsMadeUp(own):
		e.w.Object().MembersOf(own, "id").EndObject()
	default:
		e.w.Value(own)
	}
}

// canResolve reports whether the upstream can tell what a client's reasoning item stands for.
func (e *encoder) canResolve(reasoning rawjson.Value) bool {
	store := e.own.Get("store")
	stored := reasoning.Get("id").IsSet() && !item.IsMadeUp(reasoning) && (!store.IsSet() || store.Bool())
	return stored || item.IsEncrypted(reasoning) || reasoning.Get("content").Len() > 0
}

func (e *encoder) noteCustom(id string) {
	if e.customCalls == nil {
		e.customCalls = map[string]bool{}
	}
	e.customCalls[id] = true
}

// assistant writes the first of the messages that remain of a turn.
func (e *encoder) assistant(rest []chat.Message) {
	parts, nextCall := rest[0].Parts, 0
	lastOutput := len(parts) - 1
	for lastOutput >= 0 && !isOutput(parts[lastOutput]) {
		lastOutput--
	}
	for i := range parts {
		for nextCall < len(parts) && (nextCall < i || parts[nextCall].Kind != chat.CallPart) {
			nextCall++
		}
		switch p := &parts[i]; p.Kind {
		case chat.TextPart:
			if len(p.Text) > 0 {
				e.w.Object().Literal(`"role":"assistant"`).Key("content").Text(p.Text).Optional("phase", phase(p, parts[nextCall:])).EndObject()
			}
		case chat.ThinkingPart:
			// Reasoning is refused without the item that it led to.
			if seal := p.Seal.For(chat.Responses); seal.Exists() && (len(rest) > 1 || i < lastOutput) {
				e.w.Object().MembersOf(seal, "status").EndObject()
			}
		case chat.CallPart:
			e.call(p)
		case chat.ImagePart, chat.DocumentPart:
			e.Notes.Note("assistant.media", "dropped")
		default:
			e.opaque(p)
		}
	}
}

func isOutput(p chat.Part) bool {
	return p.Kind == chat.CallPart || p.Kind == chat.TextPart && len(p.Text) > 0
}

// phase finds a text's phase. Turn memory from the first release has it in the seal of the call that follows.
func phase(text *chat.Part, fromCall []chat.Part) rawjson.Value {
	if text.Seal != nil || len(fromCall) == 0 {
		return text.Seal.For(chat.Responses).Get("phase")
	}
	return fromCall[0].Seal.For(chat.Responses).Get("phase")
}

func (e *encoder) call(call *chat.Part) {
	if own, ok := e.Own(call.Source); ok {
		e.ownItem(own)
		return
	}
	tool := e.tool(call.Name)
	if item.CallType(tool) == item.CustomCall {
		e.noteCustom(call.ID)
	}
	item.WriteCallHead(e.w.Object(), call, tool)
	field, text := item.Payload(call, tool)
	e.w.Key(field).Text(text).EndObject()
}

func (e *encoder) opaque(p *chat.Part) {
	if data := p.Seal.For(chat.Responses); data.Exists() {
		e.w.Value(data)
	} else {
		e.Notes.Note("content."+p.Name, "dropped")
	}
}

// message writes a system or user message. Its results come first, as items of their own.
func (e *encoder) message(m *chat.Message) *chat.Error {
	content, results := m.Parts, 0
	for i := range m.Parts {
		if p := &m.Parts[i]; p.Kind == chat.ResultPart {
			results++
			if err := e.result(p); err != nil {
				return err
			}
		}
	}
	if results > 0 && results < len(content) {
		content = slices.DeleteFunc(slices.Clone(content), func(p chat.Part) bool { return p.Kind == chat.ResultPart })
	}
	if results == len(m.Parts) {
		return nil
	}
	role := "user"
	if m.Role == chat.System {
		role = "system"
	}
	e.w.Object().Key("role").String(role).Key("content")
	defer e.w.EndObject()
	return e.content(content)
}

func (e *encoder) result(p *chat.Part) *chat.Error {
	if own, ok := e.Own(p.Source); ok {
		e.w.Value(own)
		return nil
	}
	e.DropErrorMark(p)
	kind := item.FunctionCall + "_output"
	if e.customCalls[p.ID] {
		kind = item.CustomCall + "_output"
	}
	e.w.Object().Key("type").String(kind).Key("call_id").String(p.ID).Key("output")
	defer e.w.EndObject()
	if len(p.Content) == 0 {
		e.w.Text(p.Text)
		return nil
	}
	return e.content(p.Content)
}

func (e *encoder) content(parts []chat.Part) *chat.Error {
	if len(parts) == 1 && parts[0].Kind == chat.TextPart {
		e.w.Text(parts[0].Text)
		return nil
	}
	e.w.Array()
	for i := range parts {
		p := &parts[i]
		switch own, isOwn := e.Own(p.Source); {
		case isOwn:
			e.w.Value(own)
		case p.Kind == chat.TextPart:
			e.w.Object().Literal(`"type":"input_text"`).Key("text").Text(p.Text).EndObject()
		case p.Media == nil:
			e.opaque(p)
		case p.Media.FileID != nil && e.Request.API == chat.Messages: // OpenAI's two APIs share their files.
			return e.Cannot("an uploaded file")
		default:
			e.media(p.Kind, p.Media)
		}
	}
	e.w.EndArray()
	return nil
}

func (e *encoder) media(kind chat.PartKind, media *chat.Media) {
	e.w.Object()
	field := "file_url"
	if kind == chat.ImagePart {
		field = "image_url"
		e.w.Literal(`"type":"input_image"`).Key("detail").String(cmp.Or(media.Detail, "auto"))
	} else if e.w.Literal(`"type":"input_file"`); media.Base64 != nil {
		field = "file_data"
		e.w.Key("filename").String(cmp.Or(media.Filename.String(), "document.pdf"))
	}
	if media.FileID != nil {
		e.w.Key("file_id").Text(media.FileID)
	} else {
		media.WriteURL(e.w.Key(field))
	}
	e.w.EndObject()
}
