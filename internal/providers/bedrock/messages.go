package bedrock

import (
	"encoding/base64"

	"drover/internal/chat"
	"drover/internal/providers/anthropic"
	"drover/internal/rawjson"
)

const maxCachePoints = 4

func (e *encoder) messages() *chat.Error {
	if system := e.plan.System(); system.Has(chat.TextPart) {
		e.w.Key("system").Array()
		for b := range system.Blocks() {
			if b.Kind != chat.TextPart {
				return chat.Cannot(e.Request.HistoryField(), "has a system prompt that is not text, which %s refuses", e.Endpoint.ModelName)
			}
			e.text(b.Text)
			e.cachePoint(b.Mark, b.Kind)
		}
		e.w.EndArray()
	}
	e.w.Key("messages").Array()
	for i, turn := range e.plan.History() {
		if i == 0 && turn.Role == chat.Assistant {
			e.filler("user")
		}
		if err := e.turn(turn); err != nil {
			return err.Within("%s[%d]", e.Request.HistoryField(), turn.Index)
		}
	}
	e.w.EndArray()
	return nil
}

func (e *encoder) beginTurn(role string) {
	e.w.Object().Key("role").String(role).Key("content").Array()
}
func (e *encoder) endTurn() { e.w.EndArray().EndObject() }

// filler is a turn that says nothing, where the API demands one.
func (e *encoder) filler(role string) {
	e.beginTurn(role)
	e.text(rawjson.Text("."))
	e.endTurn()
	e.Notes.Note(role+"_message", "added")
}

func (e *encoder) turn(turn anthropic.Turn) *chat.Error {
	role := "user"
	if turn.Role == chat.Assistant {
		role = "assistant"
	}
	e.beginTurn(role)
	// Nothing may come between two results, so what leaves one waits for the last.
	var rest []anthropic.Block
	results := 0
	for b := range turn.Blocks() {
		if b.Kind != chat.ResultPart {
			rest = append(rest, b)
			continue
		}
		results++
		moved, err := e.result(b.Part)
		if err != nil {
			return err
		}
		e.cachePoint(b.Mark, b.Kind)
		rest = append(rest, moved...)
	}
	if results > 0 && len(rest) > 0 && e.offersTools && e.Endpoint.Traits.NoUserAfterTool {
		e.endTurn()
		e.filler("assistant")
		e.beginTurn(role)
	}
	for _, b := range rest {
		if err := e.block(b.Part, turn.Has(chat.TextPart)); err != nil {
			return err
		}
		e.cachePoint(b.Mark, b.Kind)
	}
	e.endTurn()
	return nil
}

func (e *encoder) block(p *chat.Part, besideText bool) *chat.Error {
	switch p.Kind {
	case chat.TextPart:
		e.text(p.Text)
	case chat.CallPart:
		e.call(p)
	case chat.ThinkingPart:
		e.reasoning(p)
	default:
		format, err := e.media(p)
		// A document needs a text in its message, and only a PDF may have a cache point right after it.
		if format.block == "document" && (!besideText || format.name != "pdf") {
			e.text(rawjson.Text("(End of document.)"))
		}
		return err
	}
	return nil
}

func (e *encoder) text(pieces ...rawjson.Text) { e.w.Object().Key("text").Text(pieces...).EndObject() }

func (e *encoder) call(p *chat.Part) {
	if !e.offersTools { // Calls and results are refused without a toolConfig.
		e.text(rawjson.Escape("[Call "+p.ID+" to the tool "+p.Name+"] "), p.Arguments())
		e.Notes.Note("tool_calls", "text")
		return
	}
	e.w.Object().Key("toolUse").Object().Key("toolUseId").String(p.ID).Key("name").String(p.Name).Key("input")
	if input, ok := p.ArgumentsJSON(); ok {
		e.w.Raw(input)
	} else {
		e.w.Literal("{}")
		e.Notes.Note("tool_call.arguments", "emptied")
	}
	e.w.EndObject().EndObject()
}

// result returns the media that must follow the results, and cannot be inside one.
func (e *encoder) result(p *chat.Part) (moved []anthropic.Block, err *chat.Error) {
	if e.offersTools {
		e.w.Object().Key("toolResult").Object().Key("toolUseId").String(p.ID)
		if p.IsError && e.maker.takesStatus {
			e.w.Literal(`"status":"error"`)
		} else {
			e.DropErrorMark(p)
		}
		e.w.Key("content").Array()
		defer func() { e.w.EndArray().EndObject().EndObject() }()
	} else {
		e.DropErrorMark(p)
		e.text(rawjson.Escape("[Result of call " + p.ID + "]"))
	}
	start, content := len(e.w.Bytes()), p.Content
	if content == nil {
		content = []chat.Part{{Kind: chat.TextPart, Text: p.Text}}
	}
	for i := range content {
		switch inner := &content[i]; {
		case inner.Kind == chat.TextPart:
			if !inner.Text.IsBlank() {
				e.text(inner.Text)
			}
		case inner.Media == nil:
			e.Notes.Note("content."+inner.Name, "dropped")
		case !e.offersTools || inner.Kind == e.maker.barredFromResults:
			moved = append(moved, anthropic.Block{Part: inner})
			e.Notes.Note("tool_result.media", "moved")
		default:
			if _, err := e.media(inner); err != nil {
				return nil, err
			}
		}
	}
	if len(e.w.Bytes()) == start { // Blank text is refused, and so is an error without content.
		e.text(rawjson.Text("(No text.)"))
	}
	return moved, nil
}

// reasoning writes thinking whose seal has the shape that it has in Messages.
func (e *encoder) reasoning(p *chat.Part) {
	seal := p.Seal.For(e.Seals)
	e.w.Object().Key("reasoningContent").Object()
	switch redacted := seal.Get("data"); {
	case !redacted.IsSet():
		e.w.Key("reasoningText").Object().Key("text").Text(p.Text).Optional("signature", seal.Get("signature")).EndObject()
	case e.maker == claude: // Converse holds Claude's text as bytes.
		e.w.Key("redactedContent").Text(base64.StdEncoding.AppendEncode(nil, redacted.Text().Bytes()))
	default:
		e.w.Key("redactedContent").Value(redacted)
	}
	e.w.EndObject().EndObject()
}

// takesCachePoint reports whether one may follow a part of that kind. Tools count as calls.
func (e *encoder) takesCachePoint(after chat.PartKind) bool {
	return e.maker == claude || e.Endpoint.Traits.MinCacheTokens > 0 && e.maker.cachesText && after == chat.TextPart
}

// cachePoint writes a cache_control, if there is one, as a block of its own.
func (e *encoder) cachePoint(mark rawjson.Value, after chat.PartKind) {
	if !mark.IsSet() {
		return
	}
	if !e.takesCachePoint(after) || after == chat.ThinkingPart || e.cachePoints == maxCachePoints {
		e.Notes.Note("cache_control", "dropped")
		return
	}
	e.cachePoints++
	e.w.Object().Key("cachePoint").Object().Literal(`"type":"default"`)
	if ttl := mark.Get("ttl"); ttl.Is("1h") && e.maker == claude {
		e.w.Key("ttl").Value(ttl)
	} else if !ttl.Is("5m") {
		e.Drop("cache_control.ttl", ttl)
	}
	e.w.EndObject().EndObject()
}
