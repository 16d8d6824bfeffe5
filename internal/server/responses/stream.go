package responses

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
	"drover/internal/sse"
)

type stream struct {
	renderer
	// begun says that response.created has gone, and announced that it was the gateway's own.
	begun, announced bool
}

func newStream(out *sse.Writer, req *chat.Request) chat.Stream {
	return &stream{renderer: renderer{req: req, out: out}}
}

func (s *stream) Send(c *chat.Chunk) {
	switch {
	case c.Raw.Exists():
		s.identify(c)
		s.relay(c.Raw)
	case len(c.Events) > 0:
		s.begin(c)
		s.render(c.Events)
	}
}

// begin announces the response, once.
func (s *stream) begin(c *chat.Chunk) {
	s.identify(c)
	if s.begun {
		return
	}
	s.begun, s.announced = true, true
	for _, name := range [...]string{"response.created", "response.in_progress"} {
		s.writeState(s.event(name).Key("response").Object(), "in_progress").Literal(`"error":null,"incomplete_details":null,"usage":null`).EndObject()
		s.send()
	}
}

// relay passes a frame on as it is, unless the gateway's own events have taken its number or named the response.
func (s *stream) relay(frame rawjson.Value) {
	name, number, response := frame.Get("type").String(), frame.Get("sequence_number").Int(), frame.Get("response")
	switch {
	case !isEventName(name), s.announced && name == "response.created":
	case number >= s.sequence && (!s.announced || !response.IsSet()):
		s.sequence = number + 1
		s.out.Event(name, frame.Raw())
	default:
		if w := s.event(name).MembersOf(frame, "type", "sequence_number", "response"); response.IsSet() {
			w.Key("response").Object().Key("id").String(s.id).MembersOf(response, "id").EndObject()
		}
		s.send()
	}
	s.begun = true
}

// isEventName keeps an upstream's text from breaking the line that names an event.
func isEventName(name string) bool {
	for i := range len(name) {
		if name[i] < ' ' {
			return false
		}
	}
	return name != ""
}

// KeepAlive sends an event, since Codex does not count comments as signs of life.
// But SDKs want response.created first and hold on to its id, so a response that
// may be stored waits for the upstream's id, by which it can be continued.
func (s *stream) KeepAlive() {
	if store := s.req.Source.Get("store"); !s.begun && (!store.IsSet() || store.Bool()) {
		s.out.Comment("keep-alive")
		return
	}
	s.begin(&chat.Chunk{})
	s.event("keepalive")
	s.send()
}

func (s *stream) End(closing []chat.Chunk, ending *chat.Ending) {
	var last rawjson.Value
	for i := range closing {
		if c := &closing[i]; i == len(closing)-1 && c.Raw.Exists() {
			s.identify(c)
			last = c.Raw
		} else {
			s.Send(c)
		}
	}
	s.begin(&chat.Chunk{})
	s.closeItem(status(ending))
	s.sequence = max(s.sequence, last.Get("sequence_number").Int())
	own := last.Get("response")
	w := s.event("response."+status(ending)).MembersOf(last, "type", "sequence_number", "response").Key("response").Object()
	if own.IsSet() {
		w.Key("id").String(s.id).MembersOf(own, "id", "previous_response_id", "usage", "gateway")
	} else {
		s.writeEnded(w, ending)
	}
	w.Key("previous_response_id").StringOrNull(s.req.PreviousReply)
	writeEnding(w, own.Get("usage"), ending)
	w.EndObject()
	s.send()
}

// Fail sends both of the API's failures: SDKs raise on the first, and Codex reads the second.
func (s *stream) Fail(e *chat.Error) {
	s.begin(&chat.Chunk{})
	code := cmp.Or(e.Code, respond.ErrorType(e))
	describe := func(w *rawjson.Writer) *rawjson.Writer {
		return w.Key("code").String(code).Key("message").String(e.Error()).Key("param").StringOrNull(e.Param).MembersOf(e.Details)
	}
	w := describe(s.event("error"))
	describe(w.Key("error").Object().Key("type").String(respond.ErrorType(e))).EndObject()
	s.send()
	w = s.writeState(s.event("response.failed").Key("response").Object(), "failed")
	describe(w.Key("error").Object()).EndObject().Literal(`"incomplete_details":null,"usage":null`).EndObject()
	s.send()
}
