package responses

import (
	"cmp"
	"time"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
	"drover/internal/sse"
)

// renderer builds a response from events. With out set, it also streams each step.
type renderer struct {
	req *chat.Request
	out *sse.Writer
	// tool is set at the first call.
	tool func(name string) *chat.Tool
	// w holds the event in the making, name its type, and sequence its number.
	w        rawjson.Writer
	name     string
	sequence int

	id, model string
	created   int64
	// output holds the items that are done, count of them, and open is the one after.
	output rawjson.Writer
	count  int
	open   openItem
}

// echoed lists the request's fields that a response repeats, and their defaults.
var echoed = [...]struct{ name, fallback string }{
	{"instructions", "null"}, {"max_output_tokens", "null"}, {"metadata", "{}"}, {"parallel_tool_calls", "true"},
	{"reasoning", "null"}, {"temperature", "null"}, {"top_p", "null"}, {"text", `{"format":{"type":"text"}}`},
	{"tool_choice", `"auto"`}, {"tools", "[]"},
}

func writeReply(w *rawjson.Writer, req *chat.Request, reply *chat.Chunk, ending *chat.Ending) {
	w.Object()
	if reply.Raw.Exists() {
		w.MembersOf(reply.Raw, "previous_response_id", "usage", "gateway")
	} else {
		r := renderer{req: req}
		r.identify(reply)
		r.render(reply.Events)
		r.closeItem(status(ending))
		r.writeEnded(w, ending)
	}
	w.Key("previous_response_id").StringOrNull(req.PreviousReply)
	writeEnding(w, reply.Raw.Get("usage"), ending)
	w.EndObject()
}

// identify names the response, after the chunk's start if it has one, unless it has its name.
func (r *renderer) identify(c *chat.Chunk) {
	for i := range c.Events {
		if e := &c.Events[i]; e.Kind == chat.StartEvent && r.model == "" {
			r.model = e.Name
			if c.Raw.Exists() {
				r.id = cmp.Or(r.id, e.ID)
			}
		}
	}
	if r.id == "" {
		r.id = item.ResponseID(r.req)
	}
	if r.created == 0 {
		r.created = time.Now().Unix()
	}
}

func status(ending *chat.Ending) string {
	if reason := ending.Finish.Reason; reason == chat.Length || reason == chat.ContentFilter {
		return "incomplete"
	}
	return "completed"
}

// writeState writes the members of a response that do not depend on how it ends.
func (r *renderer) writeState(w *rawjson.Writer, status string) *rawjson.Writer {
	w.Key("id").String(r.id).Literal(`"object":"response"`).Key("created_at").Int64(r.created).Key("status").String(status)
	w.Key("model").String(cmp.Or(r.model, r.req.Model)).Key("output").Array().Raw(r.output.Bytes()).EndArray()
	for _, field := range echoed {
		if v := r.req.Source.Get(field.name); v.IsSet() {
			w.Key(field.name).Value(v)
		} else {
			w.Key(field.name).Literal(field.fallback)
		}
	}
	return w
}

func (r *renderer) writeEnded(w *rawjson.Writer, ending *chat.Ending) {
	r.writeState(w, status(ending)).Literal(`"error":null`).Key("incomplete_details")
	switch ending.Finish.Reason {
	case chat.Length:
		w.Literal(`{"reason":"max_output_tokens"}`)
	case chat.ContentFilter:
		w.Literal(`{"reason":"content_filter"}`)
	default:
		w.Null()
	}
}

// writeEnding writes the billed counts, with whatever else the upstream's own usage says.
func writeEnding(w *rawjson.Writer, own rawjson.Value, ending *chat.Ending) {
	u := ending.Usage
	w.Key("usage").Object().Key("input_tokens").Int(u.Prompt).Key("output_tokens").Int(u.Completion).Key("total_tokens").Int(u.Total())
	w.Key("input_tokens_details").Object().Key("cached_tokens").Int(u.Cached).Key("cache_write_tokens").Int(u.CacheWrite)
	w.MembersOf(own.Get("input_tokens_details"), "cached_tokens", "cache_write_tokens").EndObject()
	w.Key("output_tokens_details").Object().Key("reasoning_tokens").Int(u.Reasoning)
	w.MembersOf(own.Get("output_tokens_details"), "reasoning_tokens").EndObject()
	w.MembersOf(own, "input_tokens", "output_tokens", "total_tokens", "input_tokens_details", "output_tokens_details", "cost")
	w.Key("cost").Literal(ending.Cost).EndObject()
	if ending.Gateway != nil {
		w.Key("gateway").Raw(ending.Gateway)
	}
}

// event starts an event, which send ends.
func (r *renderer) event(name string) *rawjson.Writer {
	r.name = name
	return r.w.Reset().Object().Key("type").String(name).Key("sequence_number").Int(r.sequence)
}

func (r *renderer) send() {
	r.sequence++
	r.out.Event(r.name, r.w.EndObject().Bytes())
}
