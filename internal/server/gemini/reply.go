package gemini

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

var finishReasons = map[chat.FinishReason]string{chat.Length: "MAX_TOKENS", chat.ContentFilter: "SAFETY"}

// response writes Gemini's response objects, which are alike in a stream and in a whole reply.
type response struct {
	partBuilder
	req       *chat.Request
	id, model string
}

func newResponse(req *chat.Request) response {
	showsThoughts := req.Source.Get("generationConfig").Get("thinkingConfig").Get("includeThoughts").Bool()
	return response{req: req, partBuilder: partBuilder{showsThoughts: showsThoughts}}
}

func writeReply(w *rawjson.Writer, req *chat.Request, c *chat.Chunk, ending *chat.Ending) {
	r := newResponse(req)
	if isRelayed(c) {
		r.relayLast(w, c.Raw, c.Raw.Get("usageMetadata"), ending)
		return
	}
	r.take(c.Events)
	r.renderLast(w, ending)
}

func isRelayed(c *chat.Chunk) bool { return c.Raw.Kind() == rawjson.Object }

func (r *response) take(events []chat.Event) {
	for i := range events {
		if e := &events[i]; e.Kind == chat.StartEvent { // The first of several model calls names the reply.
			r.id, r.model = cmp.Or(r.id, e.ID), cmp.Or(r.model, e.Name)
		}
		r.add(&events[i])
	}
}

// render writes the parts that are ready, and leaves the object open.
func (r *response) render(w *rawjson.Writer, finishReason string) {
	r.write(w.Object().Key("candidates").Array().Object().Key("content").Object().Literal(`"role":"model"`).Key("parts"))
	if w.EndObject(); finishReason != "" {
		w.Key("finishReason").String(finishReason)
	}
	if r.id == "" {
		r.id = r.req.ReplyID("")
	}
	w.Literal(`"index":0`).EndObject().EndArray().Key("modelVersion").String(cmp.Or(r.model, r.req.Model)).Key("responseId").String(r.id)
}

func (r *response) renderLast(w *rawjson.Writer, ending *chat.Ending) {
	reason := ending.Finish.Reason
	if r.refused && reason == chat.Stop {
		reason = chat.ContentFilter
	}
	r.end()
	r.render(w, cmp.Or(finishReasons[reason], "STOP"))
	closeWith(w, rawjson.Value{}, ending)
}

func (r *response) relayLast(w *rawjson.Writer, raw, usage rawjson.Value, ending *chat.Ending) {
	w.Object().MembersOf(raw, "usageMetadata", "gateway")
	if !raw.Get("responseId").Exists() {
		w.Key("responseId").String(r.req.ReplyID(""))
	}
	closeWith(w, usage, ending)
}

// closeWith ends a last response. Gemini's own count stands, with its details, unless more than that was billed.
func closeWith(w *rawjson.Writer, own rawjson.Value, ending *chat.Ending) {
	u := ending.Usage
	if w.Key("usageMetadata").Object(); own.Exists() && own.Get("totalTokenCount").Int() == u.Total() {
		w.MembersOf(own, "cost")
	} else {
		w.Key("promptTokenCount").Int(u.Prompt).Key("candidatesTokenCount").Int(max(u.Completion-u.Reasoning, 0)).Key("totalTokenCount").Int(u.Total())
		if u.Cached > 0 {
			w.Key("cachedContentTokenCount").Int(u.Cached)
		}
		if u.Reasoning > 0 {
			w.Key("thoughtsTokenCount").Int(u.Reasoning)
		}
	}
	if w.Key("cost").Literal(ending.Cost).EndObject(); ending.Gateway != nil {
		w.Key("gateway").Raw(ending.Gateway)
	}
	w.EndObject()
}

func writeCount(w *rawjson.Writer, _ *chat.Request, _ *chat.Chunk, ending *chat.Ending) {
	w.Object().Key("totalTokens").Int(ending.Usage.Prompt).EndObject()
}
