package messages

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

var stopReasons = map[chat.FinishReason]string{chat.Length: "max_tokens", chat.ToolCalls: "tool_use", chat.ContentFilter: "refusal"}

func writeReply(w *rawjson.Writer, req *chat.Request, c *chat.Chunk, ending *chat.Ending) {
	w.Object()
	switch {
	case c.Raw.Exists() && c.Mended:
		w.MembersOf(c.Raw, "content", "usage", "gateway")
		writeMendedContent(w, c.Raw.Get("content"), c.Events)
	case c.Raw.Exists():
		w.MembersOf(c.Raw, "usage", "gateway")
	default:
		renderReply(w, req, c.Events, ending.Finish)
	}
	writeUsage(w, c.Raw.Get("usage"), ending)
	closeWith(w, ending.Gateway)
}

// writeMendedContent writes the upstream's blocks, with the call ids that the events give.
func writeMendedContent(w *rawjson.Writer, content rawjson.Value, events []chat.Event) {
	w.Key("content").Array()
	for _, block := range content.Items() {
		events = writeMendedBlock(w, block, events)
	}
	w.EndArray()
}

// writeMendedBlock returns the events that are left for later blocks.
func writeMendedBlock(w *rawjson.Writer, block rawjson.Value, events []chat.Event) []chat.Event {
	for i := 0; block.Get("type").Is("tool_use") && i < len(events); i++ {
		if events[i].Kind == chat.CallEvent {
			w.Object().MembersOf(block, "id").Key("id").String(events[i].ID).EndObject()
			return events[i+1:]
		}
	}
	w.Value(block)
	return events
}

func renderReply(w *rawjson.Writer, req *chat.Request, events []chat.Event, finish chat.Finish) {
	var reply chat.Reply
	for i := range events {
		if events[i].Kind != chat.StartEvent || reply.ID == "" { // The first of several model calls names the reply.
			reply.Add(&events[i])
		}
	}
	writeHead(w, cmp.Or(reply.ID, req.ReplyID("msg_")), cmp.Or(reply.Model, req.Model))
	w.Key("content").Array()
	for i := range reply.Parts {
		writeBlock(w, &reply.Parts[i])
	}
	if len(reply.Refusal) > 0 {
		writeBlock(w, &chat.Part{Kind: chat.TextPart, Text: reply.Refusal})
	}
	w.EndArray()
	writeFinish(w, finish, len(reply.Refusal) > 0)
}

func writeHead(w *rawjson.Writer, id, model string) {
	w.Key("id").String(id).Literal(`"type":"message","role":"assistant"`).Key("model").String(model)
}

// writeBlock writes a part, unless only another API knows it. Another
// provider's thinking has an empty signature, by which it is known when it comes back.
func writeBlock(w *rawjson.Writer, p *chat.Part) {
	switch own := p.Seal.For(chat.Messages); {
	case p.Kind == chat.TextPart:
		w.Object().Literal(`"type":"text"`).Key("text").Text(p.Text).EndObject()
	case p.Kind == chat.CallPart:
		w.Object().Literal(`"type":"tool_use"`).Key("id").String(p.ID).Key("name").String(p.Name).Key("input")
		if input, ok := p.ArgumentsObject(); ok {
			w.Value(input).EndObject()
		} else {
			w.Literal("{}").EndObject()
		}
	case own.Exists() && !own.Get("type").Is("thinking"):
		w.Value(own)
	case p.Kind == chat.ThinkingPart && (own.Exists() || len(p.Text) > 0):
		w.Object().Literal(`"type":"thinking"`).Key("thinking").Text(p.Text).Key("signature").Text(own.Get("signature").Text()).EndObject()
	}
}

func writeFinish(w *rawjson.Writer, finish chat.Finish, refused bool) {
	if own := finish.Native.For(chat.Messages); own.Exists() {
		w.MembersOf(own)
		return
	}
	if refused && finish.Reason == chat.Stop {
		finish.Reason = chat.ContentFilter
	}
	w.Key("stop_reason").String(cmp.Or(stopReasons[finish.Reason], "end_turn")).Literal(`"stop_sequence":null`)
}

var countFields = []string{"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens", "cost"}

func writeUsage(w *rawjson.Writer, own rawjson.Value, ending *chat.Ending) {
	u := ending.Usage
	w.Key("usage").Object()
	if own.Get("iterations").Len() > 0 {
		w.MembersOf(own, "cost") // Clients add some iterations to the totals, as the ending already has.
	} else {
		w.Key("input_tokens").Int(u.Uncached()).Key("cache_creation_input_tokens").Int(u.CacheWrite)
		w.Key("cache_read_input_tokens").Int(u.Cached).Key("output_tokens").Int(u.Completion).MembersOf(own, countFields...)
	}
	if !own.Exists() && u.Reasoning > 0 {
		w.Key("output_tokens_details").Object().Key("thinking_tokens").Int(u.Reasoning).EndObject()
	}
	w.Key("cost").Literal(ending.Cost).EndObject()
}

func closeWith(w *rawjson.Writer, gateway []byte) {
	if gateway != nil {
		w.Key("gateway").Raw(gateway)
	}
	w.EndObject()
}
