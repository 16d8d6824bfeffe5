package completions

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
	"drover/internal/sse"
)

type stream struct {
	renderer
	out        *sse.Writer
	wantsUsage bool
}

func newStream(out *sse.Writer, req *chat.Request) chat.Stream {
	return &stream{
		renderer:   renderer{w: new(rawjson.Writer), req: req},
		out:        out,
		wantsUsage: req.Source.Get("stream_options").Get("include_usage").Bool(),
	}
}

func (s *stream) Send(c *chat.Chunk) {
	s.identify(c)
	switch {
	case !worthSending(c):
	case c.Raw.Exists() && !c.Mended && !c.Raw.Get("usage").IsSet() && c.Raw.Get("id").Is(s.id) && s.req.Choices <= 1:
		s.begun[0] = true
		if s.created == 0 {
			s.created = int64(c.Raw.Get("created").Float())
		}
		s.out.Event("", c.Raw.Raw())
	default:
		s.render(c, "", nil)
	}
}

// worthSending leaves out frames that trip clients which index choices[0].delta:
// Azure's filter results, and usage, which comes once at the end.
func worthSending(c *chat.Chunk) bool {
	if !c.Raw.Exists() {
		return c.HasDelta()
	}
	return len(c.Events) > 0 || c.Raw.Get("choices").Index(0).Get("delta").IsSet()
}

func (s *stream) render(c *chat.Chunk, reason chat.FinishReason, gateway []byte) {
	s.w.Reset()
	s.head(c.Raw)
	s.choices(c, reason)
	s.close(gateway)
	s.out.Event("", s.w.Bytes())
}

// KeepAlive sends a comment. A chunk would fix an id that the upstream has not yet chosen.
func (s *stream) KeepAlive() { s.out.Comment("keep-alive") }

func (s *stream) End(closing []chat.Chunk, ending *chat.Ending) {
	finish, last := &chat.Chunk{}, rawjson.Value{}
	for i := range closing {
		c := &closing[i]
		s.identify(c)
		if c.Raw.Get("usage").IsSet() {
			last = c.Raw
		}
		if i == 0 && c.Raw.Exists() {
			finish = c
		} else if c.HasDelta() {
			if finish.HasDelta() && s.req.Choices <= 1 { // Some servers go on after a finish, whose own output must stay ahead.
				s.render(&chat.Chunk{Events: finish.Events}, "", nil)
				finish = &chat.Chunk{}
			}
			s.render(c, "", nil)
		}
	}
	if s.wantsUsage {
		s.render(finish, ending.Finish.Reason, nil)
		s.w.Reset()
		s.head(last)
		s.w.Literal(`"choices":[]`)
		s.usage(last.Get("usage"), ending)
		s.close(ending.Gateway)
		s.out.Event("", s.w.Bytes())
	} else {
		s.render(finish, ending.Finish.Reason, ending.Gateway)
	}
	s.out.Event("", []byte("[DONE]"))
}

func (s *stream) Fail(e *chat.Error) {
	respond.WriteError(s.w.Reset(), e)
	s.out.Event("", s.w.Bytes())
}
