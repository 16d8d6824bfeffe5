package completions

import (
	"cmp"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// renderer writes completions and their chunks. What a chunk's events say comes
// from them, and every other field from the upstream's own frame, if it was kept.
type renderer struct {
	w   *rawjson.Writer
	req *chat.Request
	// tool is set at the first call.
	tool func(name string) *chat.Tool

	id, model string
	created   int64
	// begun marks the choices whose role has been sent.
	begun [maxChoices]bool
	// inCustomCall says that the open call takes free text.
	inCustomCall bool
}

func writeReply(w *rawjson.Writer, req *chat.Request, reply *chat.Chunk, ending *chat.Ending) {
	r := renderer{w: w, req: req}
	r.identify(reply)
	r.head(reply.Raw)
	if reply.Raw.Exists() && !reply.Mended && !r.req.NoCallIDs {
		w.Key("choices").Value(reply.Raw.Get("choices"))
	} else {
		r.choices(reply, ending.Finish.Reason)
	}
	r.usage(reply.Raw.Get("usage"), ending)
	r.close(ending.Gateway)
}

// identify takes the reply's id and model from its first start.
func (r *renderer) identify(c *chat.Chunk) {
	for i := 0; r.id == "" && i < len(c.Events); i++ {
		if e := &c.Events[i]; e.Kind == chat.StartEvent {
			r.id, r.model = e.ID, e.Name
		}
	}
}

func (r *renderer) head(raw rawjson.Value) {
	if r.id == "" {
		r.id = r.req.ReplyID("chatcmpl-")
	}
	if r.created == 0 {
		r.created = cmp.Or(int64(raw.Get("created").Float()), time.Now().Unix())
	}
	object := "chat.completion"
	if r.req.Stream {
		object = "chat.completion.chunk"
	}
	r.w.Object().Key("id").String(r.id).Key("object").String(object).Key("created").Int64(r.created)
	r.w.Key("model").String(cmp.Or(r.model, r.req.Model))
	r.w.MembersOf(raw, "id", "object", "created", "model", "choices", "usage", "gateway")
}

func (r *renderer) close(gateway []byte) {
	if gateway != nil {
		r.w.Key("gateway").Raw(gateway)
	}
	r.w.EndObject()
}

// choices writes the frame's choices. Without a frame there is one, which ends for the given reason.
func (r *renderer) choices(c *chat.Chunk, final chat.FinishReason) {
	r.w.Key("choices").Array()
	if !c.Raw.Exists() {
		r.choice(0, rawjson.Value{}, c.Events, final)
	}
	for position, raw := range c.Raw.Get("choices").Items() {
		index, reason := position, chat.FinishReason("")
		if given := raw.Get("index"); given.IsSet() {
			index = given.Int()
		}
		for i := range c.Events {
			if e := &c.Events[i]; e.Kind == chat.FinishEvent && e.Choice == index {
				reason = e.Finish.Reason
			}
		}
		if index == 0 && reason != "" {
			reason = cmp.Or(final, reason) // A call may have come after the frame's own finish.
		}
		if index >= 0 && index < max(r.req.Choices, 1) {
			r.choice(index, raw, c.Events, reason)
		}
	}
	r.w.EndArray()
}

func (r *renderer) choice(index int, raw rawjson.Value, events []chat.Event, reason chat.FinishReason) {
	field := "message"
	if r.req.Stream {
		field = "delta"
	}
	own := raw.Get(field)
	r.w.Object().Key("index").Int(index).Key(field).Object()
	if !r.begun[index] {
		r.begun[index] = true
		r.w.Literal(`"role":"assistant"`)
	}
	hasCalls := r.calls(index, events)
	if !r.text("content", chat.TextEvent, index, events) {
		if own.Get("content").Kind() == rawjson.String || !r.req.Stream && !hasCalls && !own.Exists() {
			r.w.Literal(`"content":""`)
		} else if !r.req.Stream {
			r.w.Literal(`"content":null`)
		}
	}
	r.text("reasoning_content", chat.ThinkingEvent, index, events)
	if !r.text("refusal", chat.RefusalEvent, index, events) && !r.req.Stream {
		r.w.Literal(`"refusal":null`)
	}
	r.w.MembersOf(own, "role", "content", "reasoning_content", "refusal", "tool_calls", "function_call").EndObject()

	if r.req.NoCallIDs && reason == chat.ToolCalls {
		reason = "function_call"
	}
	r.w.Key("logprobs").Value(raw.Get("logprobs")).Key("finish_reason").StringOrNull(string(reason))
	r.w.MembersOf(raw, "index", field, "logprobs", "finish_reason").EndObject()
}

// text writes a choice's texts of one kind as a member, and reports whether there were any.
func (r *renderer) text(name string, kind chat.EventKind, choice int, events []chat.Event) bool {
	texts := make([]rawjson.Text, 0, 4)
	for i := range events {
		if events[i].Kind == kind && events[i].Choice == choice {
			texts = append(texts, events[i].Text)
		}
	}
	if len(texts) > 0 {
		r.w.Key(name).Text(texts...)
	}
	return len(texts) > 0
}

func (r *renderer) usage(own rawjson.Value, ending *chat.Ending) {
	u, w := ending.Usage, r.w
	w.Key("usage").Object().Key("prompt_tokens").Int(u.Prompt).Key("completion_tokens").Int(u.Completion).Key("total_tokens").Int(u.Total())
	w.Key("prompt_tokens_details").Object().Key("cached_tokens").Int(u.Cached)
	if u.CacheWrite > 0 {
		w.Key("cache_write_tokens").Int(u.CacheWrite)
	}
	w.MembersOf(own.Get("prompt_tokens_details"), "cached_tokens", "cache_write_tokens").EndObject()
	w.Key("completion_tokens_details").Object().Key("reasoning_tokens").Int(u.Reasoning)
	w.MembersOf(own.Get("completion_tokens_details"), "reasoning_tokens").EndObject()
	w.MembersOf(own, "prompt_tokens", "completion_tokens", "total_tokens", "prompt_tokens_details", "completion_tokens_details", "cost")
	w.Key("cost").Literal(ending.Cost).EndObject()
}
