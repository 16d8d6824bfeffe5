package bedrock

import (
	"encoding/base64"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// maxGathered bounds what is kept of a block until it ends.
const maxGathered = 32 << 20

// decoder reads a reply of Converse. Its seals have the shapes of Messages, and Claude's are sealed for that API.
type decoder struct {
	call   *providers.Call
	ids    providers.CallIDs
	claude bool
	calls  int
	open   openBlock
}

// openBlock is the content block that deltas add to. Its kind is 0 between blocks.
type openBlock struct {
	kind      chat.PartKind
	index     int
	signature rawjson.Text
	redacted  []byte
	// hasText says that a call has had arguments, or thinking words.
	hasText bool
}

func (d *decoder) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	readUsage(body, out)
	content := body.Get("output").Get("message").Get("content")
	if content.Kind() != rawjson.Array {
		return chat.Broken("the upstream's reply is not a message")
	}
	d.start(out)
	for i, block := range content.Items() {
		if err := d.begin(i, block, out); err != nil {
			return err
		}
		if input := block.Get("toolUse").Get("input"); input.IsSet() {
			d.arguments(rawjson.Escape(input.Raw()), out)
		} else if err := d.extend(i, block, out); err != nil {
			return err
		}
	}
	return d.finish(body, out)
}

func (d *decoder) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	switch index := data.Get("contentBlockIndex").Int(); {
	case out.Name == "metadata": // It comes after the stop, and has the only count.
		readUsage(data, out)
		out.Done = out.Finished
	case out.Finished:
	case out.Name == "contentBlockDelta":
		return d.extend(index, data.Get("delta"), out)
	case out.Name == "contentBlockStart":
		return d.begin(index, data.Get("start"), out)
	case out.Name == "contentBlockStop" && index == d.open.index:
		d.end(out)
	case out.Name == "messageStart":
		d.start(out)
	case out.Name == "messageStop":
		return d.finish(data, out)
	}
	return nil
}

func (d *decoder) start(out *providers.Output) {
	out.Add(chat.Event{Kind: chat.StartEvent, Name: d.call.Endpoint.UpstreamModel})
}

// begin opens a call. Text and reasoning begin with their first delta.
func (d *decoder) begin(index int, head rawjson.Value, out *providers.Output) *chat.Error {
	d.end(out)
	switch use := head.Get("toolUse"); {
	case use.Get("type").Is("server_tool_use"), head.Get("toolResult").IsSet(): // Bedrock has run this tool itself.
		d.open = openBlock{kind: chat.OpaquePart, index: index}
		out.Lose("server_tool_use", "dropped")
	case use.IsSet():
		name := use.Get("name").String()
		if name == "" {
			return chat.Botched("the upstream sent a tool call without a name")
		}
		d.open = openBlock{kind: chat.CallPart, index: index}
		out.Add(chat.Event{Kind: chat.CallEvent, Call: d.calls, ID: d.ids.Next(use.Get("toolUseId").String()), Name: name})
		d.calls++
	}
	return nil
}

// extend reads a delta, or a whole block, which has the same members.
func (d *decoder) extend(index int, delta rawjson.Value, out *providers.Output) *chat.Error {
	if index != d.open.index {
		d.end(out)
	}
	for key, v := range delta.Members() {
		switch string(key) {
		case "text":
			out.Add(chat.Event{Kind: chat.TextEvent, Text: v.Text()})
		case "toolUse":
			if d.open.kind != chat.CallPart && d.open.kind != chat.OpaquePart {
				return chat.Broken("the upstream added to block %d, which is not an open call", index)
			}
			d.arguments(v.Get("input").Text(), out)
		case "reasoningContent":
			if err := d.reasoning(index, v, out); err != nil {
				return err
			}
		case "citationsContent":
			for _, piece := range v.Get("content").Items() {
				out.Add(chat.Event{Kind: chat.TextEvent, Text: piece.Get("text").Text()})
			}
			out.Skip("citations", v.Get("citations"))
		case "citation":
			out.Skip("citations", v)
		case "toolResult":
		default:
			out.Lose(key.String(), "dropped")
		}
	}
	return nil
}

func (d *decoder) arguments(fragment rawjson.Text, out *providers.Output) {
	if d.open.kind == chat.CallPart {
		d.open.hasText = d.open.hasText || !fragment.IsBlank()
		out.Add(chat.Event{Kind: chat.ArgumentsEvent, Call: d.calls - 1, Text: fragment})
	}
}

func (d *decoder) reasoning(index int, content rawjson.Value, out *providers.Output) *chat.Error {
	if d.open.kind != chat.ThinkingPart {
		d.end(out)
		d.open = openBlock{kind: chat.ThinkingPart, index: index}
	}
	b, signed := &d.open, content.Get("reasoningText").Or(content)
	text := signed.Get("text").Text()
	out.Add(chat.Event{Kind: chat.ThinkingEvent, Text: text})
	b.hasText, b.signature = b.hasText || len(text) > 0, append(b.signature, signed.Get("signature").Text()...)
	var err error
	if b.redacted, err = base64.StdEncoding.AppendDecode(b.redacted, content.Get("redactedContent").Text().Bytes()); err != nil {
		return chat.Broken("the upstream's redacted reasoning is not base64")
	}
	if len(b.signature)+len(b.redacted) > maxGathered {
		return chat.Broken("the upstream's reply does not end")
	}
	return nil
}

// end closes the open block, if there is one.
func (d *decoder) end(out *providers.Output) {
	switch b := &d.open; {
	case b.kind == chat.CallPart && !b.hasText:
		d.arguments(rawjson.Text("{}"), out)
	case b.kind != chat.ThinkingPart:
	case len(b.redacted) > 0:
		if !d.claude { // Only Claude's is known to be text.
			b.redacted = base64.StdEncoding.AppendEncode(nil, b.redacted)
		}
		d.seal(new(rawjson.Writer).Object().Literal(`"type":"redacted_thinking"`).Key("data").Text(rawjson.Escape(b.redacted)), out)
	case len(b.signature) > 0:
		d.seal(new(rawjson.Writer).Object().Literal(`"type":"thinking"`).Key("signature").Text(b.signature), out)
	case b.hasText && !d.claude && d.call.Endpoint.Traits.ReplaysReasoning: // A seal is what brings it back.
		d.seal(new(rawjson.Writer).Object().Literal(`"type":"thinking"`), out)
	}
	d.open = openBlock{}
}

func (d *decoder) seal(members *rawjson.Writer, out *providers.Output) {
	data, _ := rawjson.Parse(members.EndObject().Bytes()) // An empty seal is never replayed.
	out.Add(chat.Event{Kind: chat.SealEvent, Seal: &chat.Seal{API: d.call.Seals, Data: data}})
}

func (d *decoder) finish(stop rawjson.Value, out *providers.Output) *chat.Error {
	finish := chat.Finish{Reason: chat.Stop}
	switch given := stop.Get("stopReason").String(); given {
	case "":
		return nil
	case "malformed_model_output", "malformed_tool_use":
		return chat.Botched("the upstream gave up on its reply: %s", given)
	case "max_tokens", "model_context_window_exceeded":
		finish.Reason = chat.Length
	case "guardrail_intervened", "content_filtered", "refusal":
		finish.Reason = chat.ContentFilter
	default:
		if d.calls > 0 {
			finish.Reason = chat.ToolCalls
		} else if sequence := stop.Get("additionalModelResponseFields").Get("stop_sequence"); sequence.Kind() == rawjson.String {
			finish = providers.StoppedAt(sequence.String())
		}
	}
	d.end(out)
	out.Add(chat.Event{Kind: chat.FinishEvent, Finish: finish})
	out.Finished = true
	return nil
}

// readUsage reads a whole reply's count, or that of a stream's metadata.
func readUsage(body rawjson.Value, out *providers.Output) {
	out.Skip("trace", body.Get("trace"))
	usage := body.Get("usage")
	if !usage.Get("outputTokens").IsSet() {
		return
	}
	count := func(v rawjson.Value) int { return max(v.Int(), 0) }
	u := chat.Usage{
		Cached: count(usage.Get("cacheReadInputTokens")), CacheWrite: count(usage.Get("cacheWriteInputTokens")),
		Completion: count(usage.Get("outputTokens")), Mode: body.Get("serviceTier").Get("type").String(),
	}
	u.Prompt = count(usage.Get("inputTokens")) + u.Cached + u.CacheWrite
	for _, written := range usage.Get("cacheDetails").Items() {
		if written.Get("ttl").Is("1h") {
			u.LongCacheWrite = min(u.LongCacheWrite+count(written.Get("inputTokens")), u.CacheWrite)
		}
	}
	out.Usage, out.Counted = u, true
}
