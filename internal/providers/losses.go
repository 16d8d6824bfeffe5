package providers

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// noteLosses names the members of the client's messages and tools that the upstream does not get.
// It knows the members that have a translation, so one that an API gains later is named too.
func (c *Call) noteLosses() {
	req := c.Request
	if req.Operation == chat.Embed {
		c.noteInputOptions()
		return
	}
	c.noteLostThinking()
	if c.Native {
		c.noteRewritten()
		return
	}
	for _, message := range req.Source.Get(req.HistoryField()).Items() {
		c.noteMessage(message)
		c.noteBlocks(message.Get("content"))
		c.noteBlocks(message.Get("output"))
		for _, call := range message.Get("tool_calls").Items() {
			c.noteCacheMark(call.Get("cache_control"))
			c.lose("tool_calls", rawjson.Text("extra_content"), call.Get("extra_content"))
		}
	}
	c.noteBlocks(req.Source.Get("system"))
	for i := range req.Tools {
		c.noteTool(req.Tools[i].Source)
		c.noteTool(req.Tools[i].Source.Get("function"))
	}
	if len(req.Format.Description) > 0 && !c.speaksOpenAI() {
		c.Notes.Note("response_format.description", "dropped")
	}
}

func (c *Call) noteInputOptions() {
	for i := 0; i < len(c.Request.Inputs) && !c.SentOptions; i++ {
		for key, v := range c.Request.Inputs[i].Options.Members() {
			c.Drop(key.String(), v)
		}
	}
}

func (c *Call) speaksOpenAI() bool {
	return c.codec.API == chat.Completions || c.codec.API == chat.Responses
}

func (c *Call) takesUnsignedThinking() bool {
	traits := &c.Endpoint.Traits
	return c.codec.API == chat.Completions && traits.ReplaysReasoning && !traits.PlainMessages &&
		(len(c.Request.Tools) > 0 || c.Request.Has(chat.CallPart))
}

// noteLostThinking names thinking that the client sent back, and that this upstream has no place for.
func (c *Call) noteLostThinking() {
	takesText := c.takesUnsignedThinking()
	for i := range c.Request.Messages {
		m := &c.Request.Messages[i]
		if m.Role != chat.Assistant || c.Native && m.Source.Exists() {
			continue
		}
		for j := range m.Parts {
			p := &m.Parts[j]
			if p.Kind != chat.ThinkingPart || !m.Source.Exists() && !p.Source.Exists() || p.Seal.For(c.Seals).Exists() {
				continue
			}
			if len(p.Text) > 0 && !takesText || len(p.Text) == 0 && p.Seal != nil {
				c.Notes.Note("thinking", "dropped")
				return
			}
		}
	}
}

// noteRewritten covers the messages of a native client that the gateway had to write afresh.
func (c *Call) noteRewritten() {
	messages := c.Request.Messages
	if !slices.ContainsFunc(messages, func(m chat.Message) bool { return !m.Source.Exists() }) {
		return
	}
	// A message that the gateway added has no Source either, and may share the index of one that is intact.
	rewritten := make(map[int]bool, len(messages))
	for i := range messages {
		m := &messages[i]
		if before, seen := rewritten[m.Index]; !seen || before {
			rewritten[m.Index] = !m.Source.Exists()
		}
	}
	takesThinking := c.takesUnsignedThinking()
	for i, message := range c.Request.Source.Get(c.Request.HistoryField()).Items() {
		if !rewritten[i] {
			continue
		}
		c.noteMessage(message)
		if !takesThinking {
			c.lose("messages", rawjson.Text("reasoning_content"), message.Get("reasoning_content"))
		}
	}
}

// noteMessage reads a message, or an item of the Responses API. An item of a type without a translation is named whole, elsewhere.
func (c *Call) noteMessage(message rawjson.Value) {
	role := message.Get("role")
	if !role.IsSet() && !message.Get("call_id").IsSet() {
		return
	}
	for key, v := range message.Members() {
		switch string(key) {
		case "role", "content", "parts", "type", "id", "status", "refusal", "reasoning", "reasoning_content", "tools",
			"tool_calls", "function_call", "tool_call_id", "is_error", "call_id", "namespace", "arguments", "input", "output":
		case "name": // A call's goes with it, and a result's only repeats that.
			if role.IsSet() && !role.Is("tool") && !role.Is("function") {
				c.lose("messages", key, v)
			}
		case "phase":
			if c.codec.API != chat.Responses {
				c.lose("messages", key, v)
			}
		case "cache_control":
			c.noteCacheMark(v)
		default:
			c.lose("messages", key, v)
		}
	}
}

func (c *Call) noteBlocks(blocks rawjson.Value) {
	for _, block := range blocks.Items() {
		switch kind := block.Get("type").Text(); string(kind) {
		case "text", "input_text", "output_text", "refusal", "tool_use", "image":
		case "tool_result":
			c.noteBlocks(block.Get("content"))
		case "image_url", "input_image":
			c.noteDetail(block.Get("image_url").Get("detail").Or(block.Get("detail")))
		case "file", "input_file", "document":
			c.noteDocument(block)
		case "search_result", "tool_reference":
			c.Notes.Note("content."+string(kind), "text")
		default:
			continue // It is thinking, or is named whole by its encoder.
		}
		c.noteBlock(block)
	}
}

func (c *Call) noteBlock(block rawjson.Value) {
	for key, v := range block.Members() {
		switch string(key) {
		case "type", "text", "refusal", "id", "name", "input", "caller", "tool_use_id", "content", "is_error", "tool_name",
			"source", "title", "context", "image_url", "detail", "file", "file_id", "file_data", "file_url", "filename":
		case "cache_control":
			c.noteCacheMark(v)
		case "citations":
			c.lose("content", key, v.Get("enabled").Or(v))
		default:
			c.lose("content", key, v)
		}
	}
}

func (c *Call) noteDetail(detail rawjson.Value) {
	carried := c.codec.API == chat.Responses || c.codec.API == chat.Completions && (detail.Is("low") || detail.Is("high"))
	if !carried && !detail.Is("auto") {
		c.lose("image", rawjson.Text("detail"), detail)
	}
}

func (c *Call) noteDocument(block rawjson.Value) {
	source := block.Get("source")
	if kind := source.Get("type"); kind.Is("text") || kind.Is("content") {
		c.Notes.Note("content.document", "text")
		for _, inner := range source.Get("content").Items() {
			c.lose("document", rawjson.Text("image"), inner.Get("source"))
		}
		return
	}
	c.lose("document", rawjson.Text("context"), block.Get("context"))
	inline := source.Get("data").Or(block.Get("file").Or(block).Get("file_data")).IsSet()
	if c.codec.API == chat.Gemini || c.speaksOpenAI() && !inline {
		c.lose("document", rawjson.Text("filename"), block.Get("file").Or(block).Get("filename").Or(block.Get("title")))
	}
}

func (c *Call) noteTool(tool rawjson.Value) {
	for key, v := range tool.Members() {
		switch string(key) {
		case "type", "function", "name", "description", "parameters", "input_schema", "parametersJsonSchema", "strict":
		case "format":
			if v.Get("type").Is("grammar") {
				c.Notes.Note("tools.format", "description")
			}
		case "cache_control":
			c.noteCacheMark(v)
		default:
			c.lose("tools", key, v)
		}
	}
}

func (c *Call) noteCacheMark(mark rawjson.Value) {
	if c.codec.API != chat.Messages && c.codec.API != chat.Converse {
		c.Drop("cache_control", mark)
	}
}

func (c *Call) lose(place string, member rawjson.Text, v rawjson.Value) {
	if saysSomething(v) {
		c.Notes.Note(place+"."+member.String(), "dropped")
	}
}

// saysSomething is false for the nulls and empty values that SDKs echo.
func saysSomething(v rawjson.Value) bool {
	switch string(v.Raw()) {
	case "", "null", "false", `""`, "{}":
		return false
	}
	return v.Kind() != rawjson.Array || v.Index(0).Exists()
}

// Lose notes a part of the reply that no client gets as it was written, as in Lose("media", "markdown").
func (o *Output) Lose(what, change string) { o.Losses.Certain.Note("reply."+what, change) }

// Skip notes a member of the reply that has no event, and so reaches the client only in the upstream's own frame.
func (o *Output) Skip(what string, v rawjson.Value) {
	if !saysSomething(v) {
		return
	}
	for _, note := range o.Losses.UnlessRelayed { // Each frame may have it, and relaying one must not allocate.
		if note[len("reply."):len(note)-len("=dropped")] == what {
			return
		}
	}
	o.Losses.UnlessRelayed = append(o.Losses.UnlessRelayed, "reply."+what+"=dropped")
}
