package responses

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
)

// Bounds on what a reply can make the decoder keep.
const (
	maxItems   = 4096
	maxWaiting = 32 << 20
)

// outputItem is what has been read of one of a reply's items.
type outputItem struct {
	id    string
	index int
	// place is the number of items before it.
	place int
	// read counts the decoded bytes of text so far, and summary is the number of the summary that they ended in.
	read, summary int

	isCall, isCustom, nameless bool
	hasArguments               bool
	closed                     bool
	// inLastEvent says that an entry of the final output has been matched to it, so another with its id is a new item.
	inLastEvent bool
	// waiting holds the events that would have interrupted another item's call.
	waiting []chat.Event
}

func (d *decoder) checkBounds() *chat.Error {
	if len(d.items) > maxItems || d.waited > maxWaiting {
		return chat.Broken("the upstream's reply does not end")
	}
	return nil
}

// announce opens a call, if v is one and has its name.
func (d *decoder) announce(it *outputItem, v rawjson.Value, out *providers.Output) {
	kind := v.Get("type")
	if it.isCall || !kind.Is(item.FunctionCall) && !kind.Is(item.CustomCall) {
		return
	}
	it.nameless = len(v.Get("name").Text()) == 0
	if it.nameless {
		return
	}
	it.isCall, it.isCustom = true, kind.Is(item.CustomCall)
	call := chat.Event{Kind: chat.CallEvent, ID: v.Get("call_id").String(), Name: item.NameOf(v)}
	if !d.native { // Its tools are in no namespace, though the upstream may file them under one.
		call.Name = v.Get("name").String()
	}
	if !d.native || call.ID == "" {
		call.ID = d.ids.Next(call.ID)
	}
	if d.emit(it, call, out); it.isCustom {
		d.emit(it, chat.Event{Kind: chat.ArgumentsEvent, Text: rawjson.Text(item.InputOpening)}, out)
	}
}

func (d *decoder) delta(kind chat.EventKind, data rawjson.Value, out *providers.Output) {
	it := d.find(data.Get("item_id"), data.Get("output_index").Int())
	summary := data.Get("summary_index").Int()
	if summary != it.summary && it.read > 0 {
		it.summary = summary
		d.text(it, kind, rawjson.Text(`\n\n`), out)
	}
	d.text(it, kind, data.Get("delta").Text(), out)
}

func (d *decoder) text(it *outputItem, kind chat.EventKind, text rawjson.Text, out *providers.Output) {
	if it.closed || it.isCall != (kind == chat.ArgumentsEvent) {
		return
	}
	it.read += len(text.Bytes())
	it.hasArguments = it.hasArguments || it.isCall && !text.IsBlank()
	if it.isCustom {
		text = rawjson.Escape([]byte(text))
	}
	e := chat.Event{Kind: kind, Text: text}
	if kind == chat.ThinkingEvent {
		e.ID = it.id
	}
	d.emit(it, e, out)
}

// catchUp emits the part of a whole text that no delta has brought. The text
// starts at an offset into the item, and the offset of its end is returned.
func (d *decoder) catchUp(it *outputItem, kind chat.EventKind, whole rawjson.Text, offset int, out *providers.Output) int {
	decoded := whole.Bytes()
	known := it.read - offset
	if known <= 0 {
		d.text(it, kind, whole, out)
	} else if known < len(decoded) {
		d.text(it, kind, rawjson.Escape(decoded[known:]), out)
	}
	return offset + len(decoded)
}

func (d *decoder) catchUpCall(it *outputItem, v rawjson.Value, out *providers.Output) {
	arguments := v.Get("arguments").Or(v.Get("input"))
	text := arguments.Text()
	if arguments.Kind() == rawjson.Object {
		text = rawjson.Escape(arguments.Raw())
	}
	d.catchUp(it, chat.ArgumentsEvent, text, 0, out)
}

// complete reads an item in its final form.
func (d *decoder) complete(it *outputItem, v rawjson.Value, out *providers.Output) {
	if it.closed || v.Kind() != rawjson.Object {
		return
	}
	switch kind := v.Get("type").String(); kind {
	case item.FunctionCall, item.CustomCall:
		d.announce(it, v, out)
		d.catchUpCall(it, v, out)
	case "message":
		offset := 0
		for _, part := range v.Get("content").Items() {
			offset = d.catchUp(it, chat.TextEvent, part.Get("text").Text(), offset, out)
			offset = d.catchUp(it, chat.RefusalEvent, part.Get("refusal").Text(), offset, out)
			out.Skip("annotations", part.Get("annotations"))
			if !part.Get("text").Or(part.Get("refusal")).Exists() {
				out.Skip("content", part)
			}
		}
		if phase := v.Get("phase"); phase.IsSet() && it.read > 0 {
			data := new(rawjson.Writer).Object().Key("phase").String(phase.String()).EndObject().Bytes()
			d.emit(it, chat.Event{Kind: chat.PhaseEvent, Seal: &chat.Seal{API: chat.Responses, Data: rawjson.MustParse(string(data))}}, out)
		}
	case "reasoning":
		if it.read == 0 {
			d.text(it, chat.ThinkingEvent, item.Thinking(v), out)
		}
		if item.IsEncrypted(v) {
			d.emit(it, chat.Event{Kind: chat.SealEvent, Seal: &chat.Seal{API: chat.Responses, Data: v.Clone()}}, out)
		}
	default:
		d.emit(it, chat.Event{Kind: chat.OpaqueEvent, Name: kind, Seal: &chat.Seal{API: chat.Responses, Data: v.Clone()}}, out)
	}
	d.close(it, out)
}

func (d *decoder) close(it *outputItem, out *providers.Output) {
	switch {
	case it.closed:
		return
	case it.isCustom:
		d.emit(it, chat.Event{Kind: chat.ArgumentsEvent, Text: rawjson.Text(item.InputClosing)}, out)
	case it.isCall && !it.hasArguments:
		d.emit(it, chat.Event{Kind: chat.ArgumentsEvent, Text: rawjson.Text("{}")}, out)
	}
	it.closed = true
	d.resume(out)
}
