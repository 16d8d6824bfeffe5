package anthropic

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// maxGathered bounds what is kept of a block until it ends.
const maxGathered = 32 << 20

// openBlock is the content block that deltas add to. Its kind is 0 between blocks.
type openBlock struct {
	kind  chat.PartKind
	index int
	// head is the block as it began.
	head rawjson.Value
	// gathered is the signature of thinking, or the input of a server's own tool.
	gathered     rawjson.Text
	hasArguments bool
}

func (d *decoder) begin(index int, head rawjson.Value, out *providers.Output) *chat.Error {
	d.end(out)
	b := openBlock{index: index}
	switch kind := head.Get("type"); {
	case kind.Is("text"):
		b.kind = chat.TextPart
		out.Add(chat.Event{Kind: chat.TextEvent, Text: head.Get("text").Text()})
		out.Skip("citations", head.Get("citations"))
	case kind.Is("thinking"):
		b.kind, b.gathered = chat.ThinkingPart, append(b.gathered, head.Get("signature").Text()...)
		out.Add(chat.Event{Kind: chat.ThinkingEvent, Text: head.Get("thinking").Text()})
	case kind.Is("redacted_thinking"):
		out.Add(chat.Event{Kind: chat.SealEvent, Seal: &chat.Seal{API: chat.Messages, Data: head.Clone()}})
	case kind.Is("tool_use"):
		given, name := head.Get("id").String(), head.Get("name").String()
		if name == "" {
			return chat.Botched("the upstream sent a tool call without a name")
		}
		id := d.ids.Next(given)
		b.kind, b.head, out.Mended = chat.CallPart, head.Get("input").Clone(), out.Mended || id != given
		out.Add(chat.Event{Kind: chat.CallEvent, Call: d.calls, ID: id, Name: name})
		d.calls++
	case kind.Kind() == rawjson.String:
		b.kind, b.head = chat.OpaquePart, head.Clone()
	}
	d.open = b
	return nil
}

func (d *decoder) extend(index int, delta rawjson.Value, out *providers.Output) *chat.Error {
	b := &d.open
	if b.kind == 0 || b.index != index {
		return chat.Broken("the upstream added to block %d, which is not open", index)
	}
	switch b.kind {
	case chat.TextPart:
		out.Add(chat.Event{Kind: chat.TextEvent, Text: delta.Get("text").Text()})
		out.Skip("citations", delta.Get("citation"))
	case chat.ThinkingPart:
		out.Add(chat.Event{Kind: chat.ThinkingEvent, Text: delta.Get("thinking").Text()})
		b.gathered = append(b.gathered, delta.Get("signature").Text()...)
	case chat.CallPart:
		fragment := delta.Get("partial_json").Text()
		b.hasArguments = b.hasArguments || !fragment.IsBlank()
		out.Add(chat.Event{Kind: chat.ArgumentsEvent, Call: d.calls - 1, Text: fragment})
	case chat.OpaquePart:
		b.gathered = append(b.gathered, delta.Get("partial_json").Text()...)
		if delta.Get("type").Is("compaction_delta") { // It holds the block's whole content.
			b.head = seal(new(rawjson.Writer).Object().Literal(`"type":"compaction"`).MembersOf(delta, "type").EndObject()).Data
		}
	}
	if len(b.gathered) > maxGathered {
		return chat.Broken("the upstream's reply does not end")
	}
	return nil
}

// end closes the open block, if there is one.
func (d *decoder) end(out *providers.Output) {
	switch b := &d.open; {
	case b.kind == chat.ThinkingPart && len(b.gathered) > 0:
		w := new(rawjson.Writer).Object().Literal(`"type":"thinking"`).Key("signature").Text(b.gathered).EndObject()
		out.Add(chat.Event{Kind: chat.SealEvent, Seal: seal(w)})
	case b.kind == chat.CallPart && !b.hasArguments:
		arguments := rawjson.Text("{}")
		if b.head.IsSet() {
			arguments = rawjson.Escape(b.head.Raw())
		}
		out.Add(chat.Event{Kind: chat.ArgumentsEvent, Call: d.calls - 1, Text: arguments})
	case b.kind == chat.OpaquePart:
		whole := &chat.Seal{API: chat.Messages, Data: b.head}
		if input, err := rawjson.Parse(b.gathered.Bytes()); err == nil {
			whole = seal(new(rawjson.Writer).Object().MembersOf(b.head, "input").Key("input").Value(input).EndObject())
		}
		out.Add(chat.Event{Kind: chat.OpaqueEvent, Name: b.head.Get("type").String(), Seal: whole})
	}
	d.open = openBlock{}
}
