package passthrough

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
	"drover/internal/sse"
)

// writeReply relays a reply, with the cost in its usage if it has one.
func writeReply(w *rawjson.Writer, _ *chat.Request, reply *chat.Chunk, ending *chat.Ending) {
	w.Object().MembersOf(reply.Raw, "usage", "gateway")
	usage := reply.Raw.Get("usage")
	if usage.Kind() == rawjson.Object {
		w.Key("usage").Object().MembersOf(usage, "cost").Key("cost").Literal(ending.Cost).EndObject()
	} else {
		w.Optional("usage", usage)
	}
	if ending.Gateway != nil {
		w.Key("gateway").Raw(ending.Gateway)
	}
	w.EndObject()
}

// stream relays the upstream's events.
type stream struct {
	out *sse.Writer
	req *chat.Request
}

func newStream(out *sse.Writer, req *chat.Request) chat.Stream { return stream{out, req} }

func (s stream) Send(c *chat.Chunk) {
	if c.Raw.Exists() {
		s.out.Event(c.Name, c.Raw.Raw())
	}
}

func (s stream) KeepAlive() { s.out.Comment("keep-alive") }

func (s stream) End(closing []chat.Chunk, ending *chat.Ending) {
	for i := range closing {
		if i < len(closing)-1 || !closing[i].Raw.Exists() {
			s.Send(&closing[i])
			continue
		}
		var last rawjson.Writer
		writeReply(&last, s.req, &closing[i], ending)
		s.out.Event(closing[i].Name, last.Bytes())
	}
	if s.req.Expected.Images == 0 { // OpenAI ends a stream of images without it.
		s.out.Event("", []byte("[DONE]"))
	}
}

func (s stream) Fail(e *chat.Error) {
	var body rawjson.Writer
	respond.WriteError(&body, e)
	s.out.Event("", body.Bytes())
}
