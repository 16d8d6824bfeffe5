package openai

import (
	"cmp"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// These bound what a decoder keeps back, and so what the reader of its events cannot count.
const (
	maxKeptBytes  = 128 << 20
	maxKeptPieces = 1 << 14
)

// decoder reads a reply, and mends the quirks of compatible servers as it goes.
type decoder struct {
	ids      providers.CallIDs
	names    toolNames
	started  bool
	choices  []choice
	finished int
	kept     int
}

// choice is the state of one of the replies that were asked for.
type choice struct {
	index           int
	begun, finished bool
	// reason is the finish that was given, and late says that a call has come after it.
	reason  chat.FinishReason
	late    bool
	calls   calls
	details details
}

func newDecoder(req *chat.Request) *decoder {
	d := &decoder{ids: providers.NewCallIDs(req), names: toolNames{tools: req.Tools}, choices: make([]choice, max(req.Choices, 1))}
	for i := range d.choices {
		d.choices[i].index, d.choices[i].calls.names = i, &d.names
	}
	return d
}

func (d *decoder) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	if err := d.read(body, out, true); err != nil {
		return err
	}
	out.Finished = d.finished > 0 // Some servers ignore n.
	return nil
}

func (d *decoder) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	return d.read(data, out, false)
}

func (d *decoder) read(body rawjson.Value, out *providers.Output, whole bool) *chat.Error {
	readUsage(body, out)
	if isFailure(body) {
		return providers.Failure(body)
	}
	out.Skip("citations", body.Get("citations").Or(body.Get("search_results"))) // Perplexity's.
	for position, raw := range body.Get("choices").Items() {
		index := position
		if given := raw.Get("index"); given.IsSet() {
			index = given.Int()
		}
		// SDKs need the index, and take a finish_reason of "" for a finish.
		out.Mended = out.Mended || !raw.Get("index").IsSet() || raw.Get("finish_reason").Is("")
		if index < 0 || index >= len(d.choices) {
			continue
		}
		if isFailure(raw) { // OpenRouter's, with or without a finish.
			return providers.Failure(raw)
		}
		message := raw.Get("delta")
		if whole {
			message = raw.Get("message")
		}
		if !d.started && message.IsSet() { // Azure's filter chunks have neither a delta nor an id.
			d.started = true
			out.Add(chat.Event{Kind: chat.StartEvent, ID: body.Get("id").String(), Name: body.Get("model").String()})
		}
		c := &d.choices[index]
		if d.readMessage(c, message, out, whole); d.kept > maxKeptBytes || c.crowded() {
			return chat.Botched("the upstream's calls or reasoning exceed %d MiB or %d pieces", maxKeptBytes>>20, maxKeptPieces)
		}
		if reason := raw.Get("finish_reason").String(); reason != "" || whole && message.IsSet() {
			if err := d.finish(c, reason, raw, out); err != nil {
				return err
			}
		}
	}
	return nil
}

// isFailure allows for servers that write "" for null.
func isFailure(body rawjson.Value) bool {
	failure := body.Get("error")
	return failure.IsSet() && !failure.Is("") || body.Get("object").Is("error")
}

func (d *decoder) readMessage(c *choice, message rawjson.Value, out *providers.Output, whole bool) {
	if !message.IsSet() {
		return
	}
	// SDKs need the role once: they join repeats into "assistantassistant".
	role := message.Get("role")
	out.Mended = out.Mended || c.begun && role.IsSet() || !c.begun && !role.Is("assistant")
	c.begun = true

	thinking := message.Get("reasoning_content").Text()
	alias := message.Get("reasoning").Text()
	if len(thinking) == 0 && len(alias) > 0 {
		thinking, out.Mended = alias, true
	}
	c.text(chat.ThinkingEvent, thinking, out)
	c.details.add(message.Get("reasoning_details"))
	c.content(message.Get("content"), chat.TextEvent, out)
	c.text(chat.RefusalEvent, message.Get("refusal").Text(), out)
	for _, member := range [...]string{"annotations", "audio", "images", "executed_tools"} {
		out.Skip(member, message.Get(member))
	}

	several := message.Get("tool_calls").Index(1).Exists()
	for _, call := range message.Get("tool_calls").Items() {
		if c.crowded() {
			return
		}
		c.calls.add(call, call.Get("function").Or(call.Get("custom")), whole, several, &d.ids)
		out.Mended = true
	}
	legacy := message.Get("function_call")
	if legacy.IsSet() && message.Get("tool_calls").Len() == 0 &&
		(legacy.Get("name").String() != "" || len(c.calls.list) > 0) {
		c.calls.add(rawjson.Value{}, legacy, whole, false, &d.ids)
		out.Mended = true
	}
	// Of several choices, one that has finished is already with the client.
	c.late = c.late || c.finished && len(d.choices) == 1 && c.calls.open < len(c.calls.list)
	c.calls.emit(c.index, c.finished && !c.late, out)
	if c.calls.overrun {
		out.Lose("tool_call.arguments", "cut")
		c.calls.overrun = false
	}
	if len(c.calls.list) > 0 || len(c.details) > 0 {
		d.kept += len(message.Raw())
	}
}

func (c *choice) crowded() bool {
	return len(c.calls.list)+len(c.calls.postponed)+len(c.details) > maxKeptPieces
}

// content reads a string, or Mistral's list of text and thinking parts.
func (c *choice) content(content rawjson.Value, kind chat.EventKind, out *providers.Output) {
	c.text(kind, content.Text(), out)
	for _, part := range content.Items() {
		c.content(part.Get("thinking"), chat.ThinkingEvent, out)
		c.text(kind, part.Get("text").Text(), out)
		if !part.Get("text").Or(part.Get("thinking")).Exists() {
			out.Lose(cmp.Or(part.Get("type").String(), "content"), "dropped")
		}
		out.Mended = true
	}
}

func (c *choice) text(kind chat.EventKind, text rawjson.Text, out *providers.Output) {
	if len(text) == 0 {
		return
	}
	event := chat.Event{Kind: kind, Choice: c.index, Text: text}
	if c.calls.postpone(event) {
		out.Mended = true
		return
	}
	out.Add(event)
}

func (d *decoder) finish(c *choice, given string, raw rawjson.Value, out *providers.Output) *chat.Error {
	var reason chat.FinishReason
	word, _, _ := strings.Cut(strings.ToLower(given), ":") // Gemini adds a cause.
	if word == "error" && providers.IsSafetyCode(raw.Get("native_finish_reason").String()) || providers.IsSafetyCode(word) {
		word = "content_filter"
	}
	switch word {
	case "error", "insufficient_system_resource", "aborted", "abort", "network_error", "server_timeout", "timeout", "server_error",
		"malformed_function_call", "function_call_filter":
		return chat.Broken("the upstream gave up on its reply: %s", given)
	case "length", "max_tokens", "model_length":
		reason = chat.Length
	case "content_filter", "sensitive":
		reason = chat.ContentFilter
	default:
		reason = chat.Stop
		if len(c.calls.list) > 0 {
			reason = chat.ToolCalls
		}
	}
	if c.finished { // OpenRouter finishes twice.
		if c.late && c.reason == chat.Stop {
			c.reason = reason
		}
		out.Mended = true
		return nil
	}
	before := len(out.Events)
	c.calls.emit(c.index, true, out)
	if c.calls.open < len(c.calls.list) && reason != chat.Length {
		return chat.Botched("the upstream sent a tool call without a name")
	}
	out.Mended = out.Mended || string(reason) != given || len(out.Events) > before
	if seal := c.details.seal(); seal != nil {
		out.Add(chat.Event{Kind: chat.SealEvent, Choice: c.index, Seal: seal})
	}
	out.Add(chat.Event{Kind: chat.FinishEvent, Choice: c.index, Finish: chat.Finish{Reason: reason}})
	c.finished, c.reason = true, reason
	d.finished++
	out.Finished = d.finished == len(d.choices)
	return nil
}

// Holds reports whether calls came after the finish.
func (d *decoder) Holds() bool { return d.choices[0].late }

// Release closes those calls, and corrects the finish, or an agent would not run them.
func (d *decoder) Release(_ rawjson.Value, out *providers.Output) *chat.Error {
	c := &d.choices[0]
	c.calls.emit(0, true, out)
	if c.calls.open < len(c.calls.list) {
		return chat.Botched("the upstream sent a tool call without a name")
	}
	if c.reason == chat.Stop {
		c.reason = chat.ToolCalls
	}
	out.Add(chat.Event{Kind: chat.FinishEvent, Finish: chat.Finish{Reason: c.reason}})
	return nil
}
