package responses

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
)

// shape says how one kind of item is written and streamed.
type shape struct {
	// prefix starts the item's id. head holds its fixed members, and list names the one that holds its part.
	prefix, head, list string
	// part holds the part's fixed members, and field names the one for its text.
	part, field string
	// index places an event inside the item, and more is what its text events also carry.
	index, more string
	// These are the types of its events.
	partAdded, delta, textDone, partDone string
}

const assistantHead = `"type":"message","role":"assistant"`

var (
	textShape = &shape{
		prefix: "msg", head: assistantHead, list: "content", part: `"type":"output_text","annotations":[],"logprobs":[]`, field: "text",
		index: "content_index", more: `"logprobs":[]`,
		partAdded: "response.content_part.added", delta: "response.output_text.delta",
		textDone: "response.output_text.done", partDone: "response.content_part.done",
	}
	refusalShape = &shape{
		prefix: "msg", head: assistantHead, list: "content", part: `"type":"refusal"`, field: "refusal", index: "content_index",
		partAdded: "response.content_part.added", delta: "response.refusal.delta",
		textDone: "response.refusal.done", partDone: "response.content_part.done",
	}
	thinkingShape = &shape{
		prefix: "rs", head: `"type":"reasoning"`, list: "summary", part: `"type":"summary_text"`, field: "text", index: "summary_index",
		partAdded: "response.reasoning_summary_part.added", delta: "response.reasoning_summary_text.delta",
		textDone: "response.reasoning_summary_text.done", partDone: "response.reasoning_summary_part.done",
	}
	functionShape = &shape{
		prefix: "fc", field: "arguments",
		delta: "response.function_call_arguments.delta", textDone: "response.function_call_arguments.done",
	}
	customShape = &shape{
		prefix: "ctc", field: "input",
		delta: "response.custom_tool_call_input.delta", textDone: "response.custom_tool_call_input.done",
	}
)

// openItem is the item that is being written. Without a shape there is none.
type openItem struct {
	*shape
	id   string
	text rawjson.Text
	call chat.Part
	tool *chat.Tool
	// seal is the upstream's own form of a reasoning item.
	seal rawjson.Value
	// phase is a message's, which is known only at its end.
	phase rawjson.Value
}

func (r *renderer) render(events []chat.Event) {
	for i := range events {
		switch e := &events[i]; e.Kind {
		case chat.TextEvent:
			r.extend(textShape, e)
		case chat.RefusalEvent:
			r.extend(refusalShape, e)
		case chat.ThinkingEvent:
			r.extend(thinkingShape, e)
		case chat.ArgumentsEvent:
			r.write(e.Text)
		case chat.CallEvent:
			r.openCall(e)
		case chat.PhaseEvent:
			if r.open.shape == textShape {
				r.open.phase = e.Seal.For(chat.Responses).Get("phase")
			}
		case chat.SealEvent, chat.OpaqueEvent:
			own := e.Seal.For(chat.Responses)
			if e.Kind == chat.SealEvent && r.open.shape == thinkingShape {
				r.open.seal = own
				r.closeItem("completed")
			} else if own.Exists() {
				r.wholeItem(own)
			}
		}
	}
}

func (r *renderer) extend(s *shape, e *chat.Event) {
	if r.open.shape != s || r.open.phase.IsSet() {
		// Thinking from this API comes with its item's id, to which the encrypted content belongs.
		r.openItem(openItem{shape: s, id: cmp.Or(e.ID, item.NewID(s.prefix))})
	}
	r.write(e.Text)
}

func (r *renderer) openCall(e *chat.Event) {
	if r.tool == nil {
		r.tool = r.req.ToolFinder()
	}
	call := openItem{shape: functionShape, call: chat.Part{ID: e.ID, Name: e.Name}, tool: r.tool(e.Name)}
	if item.CallType(call.tool) == item.CustomCall {
		call.shape = customShape
	}
	call.id = item.NewID(call.prefix)
	r.openItem(call)
}

func (r *renderer) openItem(next openItem) {
	r.closeItem("completed")
	r.open = next
	if r.out == nil {
		return
	}
	r.open.writeItem(r.itemEvent("response.output_item.added"), "in_progress")
	r.send()
	r.sendPart(r.open.partAdded)
}

// write adds text to the open item. A custom tool's is known only once its wrapping is whole.
func (r *renderer) write(text rawjson.Text) {
	r.open.text = append(r.open.text, text...)
	if r.out != nil && r.open.shape != customShape {
		r.sendText(r.open.delta, "delta", text)
	}
}

func (r *renderer) closeItem(status string) {
	it := &r.open
	if it.shape == nil {
		return
	}
	if it.shape == customShape {
		it.call.Text = it.text
		_, it.text = item.Payload(&it.call, it.tool)
	}
	if r.out != nil {
		if it.shape == customShape {
			r.sendText(it.delta, "delta", it.text)
		}
		r.sendText(it.textDone, it.field, it.text)
		r.sendPart(it.partDone)
		it.writeItem(r.itemEvent("response.output_item.done"), status)
		r.send()
	} else if it.seal.Exists() {
		it.id = cmp.Or(it.seal.Get("id").String(), it.id) // No other has been announced.
	}
	it.writeItem(&r.output, status)
	r.open = openItem{}
	r.count++
}

func (r *renderer) wholeItem(own rawjson.Value) {
	r.closeItem("completed")
	if r.out != nil {
		for _, name := range [...]string{"response.output_item.added", "response.output_item.done"} {
			r.itemEvent(name).Value(own)
			r.send()
		}
	}
	r.output.Value(own)
	r.count++
}

func (r *renderer) itemEvent(name string) *rawjson.Writer {
	return r.event(name).Key("output_index").Int(r.count).Key("item")
}

// innerEvent starts an event about the inside of the open item.
func (r *renderer) innerEvent(name string) *rawjson.Writer {
	w := r.event(name).Key("item_id").String(r.open.id).Key("output_index").Int(r.count)
	if r.open.index != "" {
		w.Key(r.open.index).Int(0)
	}
	return w
}

func (r *renderer) sendText(name, field string, text rawjson.Text) {
	w := r.innerEvent(name).Key(field).Text(text)
	if r.open.more != "" {
		w.Literal(r.open.more)
	}
	r.send()
}

func (r *renderer) sendPart(name string) {
	if name != "" {
		r.open.writePart(r.innerEvent(name).Key("part"))
		r.send()
	}
}

func (it *openItem) writePart(w *rawjson.Writer) {
	w.Object().Literal(it.part).Key(it.field).Text(it.text).EndObject()
}

func (it *openItem) writeItem(w *rawjson.Writer, status string) {
	w.Object().Key("id").String(it.id)
	switch {
	case it.seal.Exists():
		w.MembersOf(it.seal, "id")
	case it.list == "":
		item.WriteCallHead(w, &it.call, it.tool)
		w.Key(it.field).Text(it.text)
	default:
		w.Literal(it.head).Optional("phase", it.phase).Key(it.list).Array()
		if len(it.text) > 0 {
			it.writePart(w)
		}
		w.EndArray()
	}
	if it.shape != thinkingShape { // Reasoning is refused as input if it has a status.
		w.Key("status").String(status)
	}
	w.EndObject()
}
