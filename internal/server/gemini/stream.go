package gemini

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/sse"
)

// stream writes responses as events, or as the items of one JSON array.
type stream struct {
	response
	out            *sse.Writer
	w              rawjson.Writer
	isArray, begun bool
}

func newStream(out *sse.Writer, req *chat.Request, isArray bool) chat.Stream {
	return &stream{response: newResponse(req), out: out, isArray: isArray}
}

func (s *stream) Send(c *chat.Chunk) {
	if isRelayed(c) {
		s.send(c.Raw.Raw())
		return
	}
	if s.take(c.Events); s.complete() > 0 {
		s.render(s.w.Reset(), "")
		s.send(s.w.EndObject().Bytes())
	}
}

func (s *stream) send(object []byte) {
	switch {
	case !s.isArray:
		s.out.Event("", object)
	case s.begun:
		s.out.Bare([]byte(",\n"), object)
	default:
		s.out.Bare([]byte("["), object)
	}
	s.begun = true
}

func (s *stream) sendLast(object []byte) {
	if s.send(object); s.isArray {
		s.out.Bare([]byte("]"))
	}
}

// KeepAlive writes blank lines, since Google's SDKs take a comment for a broken response.
func (s *stream) KeepAlive() { s.out.Bare([]byte("\n\n")) }

func (s *stream) End(closing []chat.Chunk, ending *chat.Ending) {
	var last, usage rawjson.Value
	for i := range closing {
		c := &closing[i]
		if !isRelayed(c) {
			s.take(c.Events)
			continue
		}
		if last.Exists() {
			s.send(last.Raw())
		}
		last, usage = c.Raw, c.Raw.Get("usageMetadata").Or(usage)
	}
	if last.Exists() {
		s.relayLast(s.w.Reset(), last, usage, ending)
	} else {
		s.renderLast(s.w.Reset(), ending)
	}
	s.sendLast(s.w.Bytes())
}

// Fail writes the error as no event, as Gemini does. Node's SDK would skip it in one.
func (s *stream) Fail(e *chat.Error) {
	if WriteError(s.w.Reset(), e); s.isArray {
		s.sendLast(s.w.Bytes())
	} else {
		s.out.Bare(s.w.Bytes(), []byte("\n"))
	}
}
