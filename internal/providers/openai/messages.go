package openai

import (
	"cmp"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// transcript writes the list of messages.
type transcript struct {
	*encoder
	// afterTool says that the last message was a tool's, and called that any has had calls.
	afterTool, called bool
}

func (e *encoder) messages() *chat.Error {
	t, messages := transcript{encoder: e}, e.Request.Messages
	e.w.Key("messages").Array()
	leading := chat.LeadingSystem(messages)
	t.leadingSystem(messages[:leading])
	for _, turn := range chat.Turns(messages[leading:]) {
		if err := t.turn(turn); err != nil {
			return err
		}
	}
	e.w.EndArray()
	return nil
}

// leadingSystem writes the system messages at the start.
// Many chat templates take only one, so a translation makes only one.
func (e *transcript) leadingSystem(system []chat.Message) {
	if len(system) > 1 && (e.traits.FirstSystemOnly || !e.Native && !e.IsOpenAI()) {
		e.system(chat.AllParts(system))
		e.Notes.Note("system", "joined")
		return
	}
	for i := range system {
		e.systemMessage(&system[i])
	}
}

func (e *transcript) systemMessage(m *chat.Message) {
	own, isOwn := e.Own(m.Source)
	switch {
	case !isOwn:
		e.system(m.Parts)
	case (e.traits.NoDeveloperRole || e.traits.FirstSystemOnly) && own.Get("role").Is("developer"):
		e.w.Object().Literal(`"role":"system"`).MembersOf(own, "role").EndObject()
		e.Notes.Note("developer", "system")
	default:
		e.w.Value(own)
	}
}

func (e *transcript) system(parts []chat.Part) {
	e.noteAllButText("system.media", parts)
	e.w.Object().Literal(`"role":"system"`).Key("content").Text(chat.JoinText(parts, chat.TextPart, `\n\n`)).EndObject()
}

// noteAllButText names the media and the opaque blocks in a message that can hold neither.
func (e *transcript) noteAllButText(mediaField string, parts []chat.Part) {
	for i := range parts {
		if p := &parts[i]; p.Media != nil {
			e.Notes.Note(mediaField, "dropped")
		} else if p.Kind == chat.OpaquePart {
			e.Notes.Note("content."+p.Name, "dropped")
		}
	}
}

// beforeUser supplies the assistant's turn that Mistral demands between a tool's and the user's.
func (e *transcript) beforeUser() {
	if e.afterTool && e.traits.NoUserAfterTool {
		e.w.Literal(`{"role":"assistant","content":"OK."}`)
		e.Notes.Note("assistant_message", "supplied")
	}
	e.afterTool = false
}

// replaysReasoning reports whether an assistant message needs its reasoning_content. Later messages
// have no say in that, or a longer history would change an earlier one.
func (e *transcript) replaysReasoning(hasCalls bool) bool {
	e.called = e.called || hasCalls
	return e.traits.ReplaysReasoning && (e.called || len(e.Request.Tools) > 0)
}

func (e *transcript) turn(turn []chat.Message) *chat.Error {
	if turn[0].Role == chat.Assistant && !e.Native {
		e.assistant(turn) // All of a turn's calls must sit in one message.
		return nil
	}
	if turn[0].Role == chat.User {
		if err := e.results(turn); err != nil {
			return err
		}
	}
	for i := range turn {
		m := &turn[i]
		switch own, isOwn := e.Own(m.Source); {
		case isOwn && m.Has(chat.ResultPart):
		case m.Role == chat.System && !e.traits.FirstSystemOnly:
			e.systemMessage(m)
		case isOwn && m.Role == chat.User:
			e.beforeUser()
			e.w.Value(own)
		case isOwn && m.Role == chat.Assistant:
			e.ownAssistant(m, own)
		case m.Role == chat.Assistant:
			e.assistant(turn[i : i+1])
		default:
			if m.Role == chat.System { // It stays in its place, so that the cached prefix holds.
				e.Notes.Note("system", "user_text")
			}
			if err := e.user(m.Parts); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *transcript) ownAssistant(m *chat.Message, own rawjson.Value) {
	if !m.Has(chat.CallPart) && !own.Get("content").Or(own.Get("refusal")).Or(own.Get("audio")).IsSet() {
		// A reply that was cut before its first word leaves this, and it would fail every later turn.
		e.Notes.Note("empty_message", "dropped")
		return
	}
	e.afterTool = false
	switch {
	case e.traits.PlainMessages:
		e.plainMessage(own)
	case e.traits.ReplaysReasoning && e.replaysReasoning(m.Has(chat.CallPart)) && !own.Get("reasoning_content").IsSet():
		e.w.Object().MembersOf(own, "reasoning_content")
		e.w.Key("reasoning_content").Text(chat.JoinText(m.Parts, chat.ThinkingPart, "")).EndObject()
	default:
		e.w.Value(own)
	}
}

// plainFields are all that the strictest servers take in an assistant message. "prefix" is Mistral's.
var plainFields = []string{"role", "content", "name", "tool_calls", "prefix"}

// plainMessage leaves out what the client echoes of another provider's reply.
func (e *transcript) plainMessage(own rawjson.Value) {
	e.w.Object()
	for key, v := range own.Members() {
		if slices.ContainsFunc(plainFields, key.Is) {
			e.w.Member(key, v)
		} else {
			e.Drop("messages."+key.String(), v)
		}
	}
	e.w.EndObject()
}

// results writes a turn's tool messages, which must directly follow the calls.
// They hold only text, so their pictures come after them as the user's.
func (e *transcript) results(turn []chat.Message) *chat.Error {
	var media []chat.Part
	for i := range turn {
		e.afterTool = e.afterTool || turn[i].Has(chat.ResultPart)
		if own, ok := e.Own(turn[i].Source); ok {
			if turn[i].Has(chat.ResultPart) {
				e.w.Value(own)
			}
			continue
		}
		for part := range chat.PartsOf(turn[i : i+1]) {
			if part.Kind != chat.ResultPart {
				continue
			}
			e.DropErrorMark(part)
			e.w.Object().Literal(`"role":"tool"`).Key("tool_call_id").String(part.ID).Key("content").Text(part.ResultText()).EndObject()
			for _, inner := range part.Content {
				if inner.Media != nil {
					media = append(media, inner)
					e.Notes.Note("tool_result.media", "moved_to_user_message")
				} else if inner.Kind == chat.OpaquePart {
					e.Notes.Note("content."+inner.Name, "dropped")
				}
			}
		}
	}
	return e.user(media)
}

func (e *transcript) user(all []chat.Part) *chat.Error {
	var parts []*chat.Part
	for i := range all {
		if all[i].Kind == chat.OpaquePart && !e.Native {
			e.Notes.Note("content."+all[i].Name, "dropped")
		} else if all[i].Kind != chat.ResultPart {
			parts = append(parts, &all[i])
		}
	}
	if len(parts) == 0 {
		return nil
	}
	e.beforeUser()
	e.w.Object().Literal(`"role":"user"`).Key("content")
	if len(parts) == 1 && parts[0].Kind == chat.TextPart {
		e.w.Text(parts[0].Text).EndObject()
		return nil
	}
	e.w.Array()
	for _, part := range parts {
		if err := e.userPart(part); err != nil {
			return err
		}
	}
	e.w.EndArray().EndObject()
	return nil
}

func (e *transcript) userPart(part *chat.Part) *chat.Error {
	own, isOwn := e.Own(part.Source)
	switch media := part.Media; {
	case isOwn:
		e.w.Value(own)
	case media == nil:
		e.w.Object().Literal(`"type":"text"`).Key("text").Text(part.Text).EndObject()
	case part.Kind == chat.ImagePart && media.FileID == nil:
		e.w.Object().Literal(`"type":"image_url"`).Key("image_url").Object().Key("url")
		media.WriteURL(e.w)
		if media.Detail == "low" || media.Detail == "high" {
			e.w.Key("detail").String(media.Detail)
		}
		e.w.EndObject().EndObject()
	case media.Base64 != nil:
		e.w.Object().Literal(`"type":"file"`).Key("file").Object()
		e.w.Key("filename").String(cmp.Or(media.Filename.String(), "document.pdf")).Key("file_data")
		media.WriteURL(e.w)
		e.w.EndObject().EndObject()
	default:
		return e.Cannot("a document URL or an uploaded file")
	}
	return nil
}

func (e *transcript) assistant(turn []chat.Message) {
	parts := chat.AllParts(turn)
	calls := slices.ContainsFunc(parts, func(p chat.Part) bool { return p.Kind == chat.CallPart })
	e.noteAllButText("assistant.media", parts)
	text := chat.JoinText(parts, chat.TextPart, "")
	if text == nil && !calls {
		return // An assistant message with nothing in it is refused.
	}
	e.w.Object().Literal(`"role":"assistant"`).Key("content")
	if text == nil {
		e.w.Null()
	} else {
		e.w.Text(text)
	}
	e.afterTool = false
	e.reasoning(parts, calls)
	if calls {
		e.calls(parts)
	}
	e.w.EndObject()
}

// reasoning returns to the upstream the thinking that led to a message.
func (e *transcript) reasoning(parts []chat.Part, hasCalls bool) {
	if e.traits.PlainMessages {
		return
	}
	if e.replaysReasoning(hasCalls) {
		e.w.Key("reasoning_content").Text(chat.JoinText(parts, chat.ThinkingPart, ""))
	}
	for i := range parts {
		if details := parts[i].Seal.For(chat.Completions); parts[i].Kind == chat.ThinkingPart && details.IsSet() {
			e.w.Key("reasoning_details").Value(details)
			return
		}
	}
}

func (e *transcript) calls(parts []chat.Part) {
	e.w.Key("tool_calls").Array()
	for i := range parts {
		call := &parts[i]
		seal := call.Seal.For(chat.Completions)
		switch own, isOwn := e.Own(call.Source); {
		case call.Kind != chat.CallPart:
		case isOwn && !seal.IsSet(): // It may be a custom call, or carry a signature.
			e.w.Value(own)
		default:
			e.w.Object().Key("id").String(call.ID).Literal(`"type":"function"`).MembersOf(seal)
			e.w.Key("function").Object().Key("name").String(call.Name).Key("arguments").Text(call.Arguments()).EndObject().EndObject()
		}
	}
	e.w.EndArray()
}
