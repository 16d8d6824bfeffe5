package gemini

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// skipValidation is the signature that Gemini accepts on a call that it did not sign.
const skipValidation = "skip_thought_signature_validator"

func (e *encoder) history() *chat.Error {
	messages := e.Request.Messages
	leading := chat.LeadingSystem(messages)
	e.system(messages[:leading])
	e.w.Key("contents").Array()
	for _, turn := range chat.Turns(messages[leading:]) {
		if turn[0].Role == chat.Assistant {
			e.modelTurn(turn)
		} else if err := e.userTurn(turn); err != nil {
			return err
		}
	}
	if e.last != chat.Assistant || e.traits.NoPrefill {
		e.ensureUserSpoke()
	}
	e.w.EndArray()
	return nil
}

func (e *encoder) system(messages []chat.Message) {
	parts := e.sendable(messages)
	if len(parts) == 0 {
		return
	}
	e.w.Key("systemInstruction").Object().Key("parts").Array()
	for _, p := range parts {
		if p.Kind == chat.TextPart {
			e.w.Object().Key("text").Text(p.Text).EndObject()
		} else {
			e.Notes.Note("system.media", "dropped")
		}
	}
	e.w.EndArray().EndObject()
}

// sendable leaves out empty text, which Gemini refuses, results, and what only another API knows.
func (e *encoder) sendable(messages []chat.Message) (parts []*chat.Part) {
	for p := range chat.PartsOf(messages) {
		foreign := !p.Seal.For(chat.Gemini).IsSet()
		switch {
		case p.Kind == chat.OpaquePart && foreign:
			e.Notes.Note("content."+p.Name, "dropped")
		case p.Kind == chat.ThinkingPart && foreign, p.Kind == chat.ResultPart, p.Kind == chat.TextPart && len(p.Text) == 0:
		default:
			parts = append(parts, p)
		}
	}
	return parts
}

func (e *encoder) open(role chat.Role) {
	e.last = role
	if role == chat.User {
		e.w.Literal(`{"role":"user","parts":[`)
	} else {
		e.w.Literal(`{"role":"model","parts":[`)
	}
}

func (e *encoder) close() { e.w.EndArray().EndObject() }

// ensureUserSpoke supplies the user's turn without which Gemini refuses a request, or a model's calls.
func (e *encoder) ensureUserSpoke() {
	if e.last != chat.User {
		e.open(chat.User)
		e.w.Literal(`{"text":"Continue."}`)
		e.close()
		e.Notes.Note("user_message", "supplied")
	}
}

// userTurn also takes late system messages, which stay in place so that the cached prefix holds.
func (e *encoder) userTurn(turn []chat.Message) *chat.Error {
	parts := append(e.results(turn), e.sendable(turn)...)
	if len(parts) == 0 {
		return nil
	}
	if turn[0].Role == chat.System {
		e.Notes.Note("system", "user_text")
	}
	e.open(chat.User)
	for _, p := range parts {
		if e.ownPart(p) {
			continue
		}
		if p.Media == nil {
			e.w.Object().Key("text").Text(p.Text).EndObject()
		} else if err := e.media(p); err != nil {
			return err
		}
	}
	e.close()
	return nil
}

// results answers the open calls in their order, in a content that holds nothing
// else. It returns the results' media, which must come after it.
func (e *encoder) results(turn []chat.Message) (media []*chat.Part) {
	if len(e.calls) == 0 {
		return nil
	}
	byID := make(map[string][]*chat.Part, len(e.calls))
	for p := range chat.PartsOf(turn) {
		if p.Kind == chat.ResultPart {
			byID[p.ID] = append(byID[p.ID], p)
		}
	}
	e.open(chat.User)
	for _, call := range e.calls {
		if len(byID[call.ID]) == 0 {
			continue
		}
		result := byID[call.ID][0]
		byID[call.ID] = byID[call.ID][1:]
		if own, ok := e.Own(result.Source); ok {
			e.resultHead(call).MembersOf(own.Get("functionResponse"), "id", "name").EndObject().EndObject()
			continue
		}
		e.result(call, result)
		for i := range result.Content {
			if result.Content[i].Media != nil {
				media = append(media, &result.Content[i])
				e.Notes.Note("tool_result.media", "moved_to_user_message")
			} else if result.Content[i].Kind == chat.OpaquePart {
				e.Notes.Note("content."+result.Content[i].Name, "dropped")
			}
		}
	}
	e.close()
	e.calls = e.calls[:0]
	return media
}

// result sends the tool's text as a string: inside an object, Gemini would take a $ref for media.
func (e *encoder) result(call, result *chat.Part) {
	field := "output"
	if result.IsError {
		field = "error"
	}
	e.resultHead(call).Key("response").Object().Key(field).Text(result.ResultText()).EndObject().EndObject().EndObject()
}

// resultHead opens a part and its functionResponse.
func (e *encoder) resultHead(call *chat.Part) *rawjson.Writer {
	return e.w.Object().Key("functionResponse").Object().Optional("id", call.Seal.For(chat.Gemini).Get("id")).Key("name").String(call.Name)
}

// modelTurn writes one content, since parallel calls share the first one's signature.
func (e *encoder) modelTurn(turn []chat.Message) {
	parts := e.sendable(turn)
	if len(parts) == 0 {
		return
	}
	e.ensureUserSpoke()
	e.open(chat.Assistant)
	// Only the open turn is checked, but marking it alone would change its bytes once it closes.
	unsigned := e.traits.SignedCalls && !slices.ContainsFunc(parts, isSignedCall)
	for i := 0; i < len(parts); i++ {
		switch p := parts[i]; p.Kind {
		case chat.TextPart:
			var signature rawjson.Value
			if i+1 < len(parts) && signsText(parts[i+1]) {
				i++
				signature = parts[i].Seal.Data.Get("thoughtSignature")
			}
			e.modelText(p.Text, signature)
		case chat.CallPart:
			e.call(p, unsigned)
			unsigned = false
		case chat.ThinkingPart:
			e.signedThinking(p)
		case chat.OpaquePart:
			e.w.Value(p.Seal.Data)
		default:
			if !e.ownPart(p) {
				e.Notes.Note("assistant.media", "dropped")
			}
		}
	}
	e.close()
}

func (e *encoder) call(p *chat.Part, skipsValidation bool) {
	seal := p.Seal.For(chat.Gemini)
	arguments, isObject := p.ArgumentsJSON()
	e.w.Object().Key("functionCall").Object().Optional("id", seal.Get("id")).Key("name").String(p.Name).Key("args")
	if isObject {
		e.w.Raw(arguments)
	} else {
		e.w.Literal("{}")
		e.Notes.Note("tool_call.arguments", "emptied")
	}
	e.w.EndObject().Optional("thoughtSignature", seal.Get("thoughtSignature"))
	if skipsValidation {
		e.w.Key("thoughtSignature").String(skipValidation)
		e.Notes.Note("thought_signature", "skipped")
	}
	e.w.EndObject()
	e.calls = append(e.calls, p)
}

// signedThinking writes a signed thought, or a signature that came on an empty text.
func (e *encoder) signedThinking(p *chat.Part) {
	var text rawjson.Text
	if p.Seal.Data.Get("thought").Bool() {
		text = p.Text
	}
	e.w.Object().Key("text").Text(text).MembersOf(p.Seal.Data, "text").EndObject()
}
