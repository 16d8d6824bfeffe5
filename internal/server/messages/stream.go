package messages

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/sse"
)

type stream struct {
	out *sse.Writer
	req *chat.Request
	w   rawjson.Writer
	// name is the type of the event being written.
	name string

	started, refused bool
	// blocks counts the blocks that have ended, and open is the kind of the next, once it has begun.
	blocks int
	open   chat.PartKind
}

func newStream(out *sse.Writer, req *chat.Request) chat.Stream { return &stream{out: out, req: req} }

func (s *stream) Send(c *chat.Chunk) {
	if c.Raw.Exists() {
		s.relay(c)
		return
	}
	for i := range c.Events {
		s.render(&c.Events[i])
	}
}

func (s *stream) relay(c *chat.Chunk) {
	s.started = true
	name := c.Name
	if name == "" { // SDKs skip events without a name.
		name = string(c.Raw.Get("type").Text())
	}
	if block := c.Raw.Get("content_block"); c.Mended && block.Exists() {
		writeMendedBlock(s.w.Reset().Object().MembersOf(c.Raw, "content_block").Key("content_block"), block, c.Events)
		s.out.Event(name, s.w.EndObject().Bytes())
		return
	}
	s.out.Event(name, c.Raw.Raw())
}

func (s *stream) render(e *chat.Event) {
	if e.Kind == chat.StartEvent {
		s.start(e.ID, e.Name)
		s.endBlock()
		return
	}
	switch own := e.Seal.For(chat.Messages); e.Kind {
	case chat.TextEvent, chat.RefusalEvent:
		s.refused = s.refused || e.Kind == chat.RefusalEvent
		s.keepOpen(chat.TextPart, `{"type":"text","text":""}`)
		s.delta("text_delta", "text", e.Text)
	case chat.ThinkingEvent:
		s.keepOpen(chat.ThinkingPart, emptyThinking)
		s.delta("thinking_delta", "thinking", e.Text)
	case chat.CallEvent:
		writeBlock(s.beginBlock(chat.CallPart), &chat.Part{Kind: chat.CallPart, ID: e.ID, Name: e.Name})
		s.send()
	case chat.ArgumentsEvent:
		s.delta("input_json_delta", "partial_json", e.Text)
	case chat.SealEvent, chat.OpaqueEvent:
		s.sealed(own)
	}
}

const emptyThinking = `{"type":"thinking","thinking":"","signature":""}`

// sealed writes a signature or a whole block. Another API's only ends the thinking.
func (s *stream) sealed(own rawjson.Value) {
	switch {
	case own.Get("type").Is("thinking"):
		s.keepOpen(chat.ThinkingPart, emptyThinking)
		s.delta("signature_delta", "signature", own.Get("signature").Text())
	case own.Exists():
		s.beginBlock(chat.OpaquePart).Value(own)
		s.send()
	case s.open != chat.ThinkingPart:
		return
	}
	s.endBlock()
}

// start opens the message, once. Clients read the prompt's size here, so an estimate stands in until the end.
func (s *stream) start(id, model string) {
	if s.started {
		return
	}
	s.started = true
	writeHead(s.event("message_start").Key("message").Object(), cmp.Or(id, s.req.ReplyID("msg_")), cmp.Or(model, s.req.Model))
	s.w.Literal(`"content":[],"stop_reason":null,"stop_sequence":null`).Key("usage").Object()
	s.w.Key("input_tokens").Int(s.req.EstimatePrompt()).Literal(`"output_tokens":0`).EndObject().EndObject()
	s.send()
}

// keepOpen begins an empty block, unless one of that kind is open.
func (s *stream) keepOpen(kind chat.PartKind, empty string) {
	if s.open != kind {
		s.beginBlock(kind).Literal(empty)
		s.send()
	}
}

// beginBlock starts the event that opens a block. The caller writes the block and sends it.
func (s *stream) beginBlock(kind chat.PartKind) *rawjson.Writer {
	s.start("", "")
	s.endBlock()
	s.open = kind
	return s.event("content_block_start").Key("index").Int(s.blocks).Key("content_block")
}

func (s *stream) delta(kind, field string, text rawjson.Text) {
	s.event("content_block_delta").Key("index").Int(s.blocks).Key("delta").Object().Key("type").String(kind).Key(field).Text(text).EndObject()
	s.send()
}

func (s *stream) endBlock() {
	if s.open != 0 {
		s.event("content_block_stop").Key("index").Int(s.blocks)
		s.send()
		s.open, s.blocks = 0, s.blocks+1
	}
}

func (s *stream) event(name string) *rawjson.Writer {
	s.name = name
	return s.w.Reset().Object().Key("type").String(name)
}

func (s *stream) send() { s.out.Event(s.name, s.w.EndObject().Bytes()) }

func (s *stream) KeepAlive() {
	s.event("ping")
	s.send()
}

func (s *stream) End(closing []chat.Chunk, ending *chat.Ending) {
	var finish, usage rawjson.Value
	for i := range closing {
		if c := &closing[i]; !c.Raw.Exists() {
			s.Send(c)
		} else if c.Raw.Get("type").Is("message_delta") {
			finish, usage = finish.Or(c.Raw), c.Raw.Get("usage").Or(usage)
		}
	}
	s.start("", "")
	s.endBlock()
	if w := s.event("message_delta"); finish.Exists() {
		w.MembersOf(finish, "type", "usage")
	} else {
		writeFinish(w.Key("delta").Object(), ending.Finish, s.refused)
		w.EndObject()
	}
	writeUsage(&s.w, usage, ending)
	s.send()
	closeWith(s.event("message_stop"), ending.Gateway)
	s.out.Event(s.name, s.w.Bytes())
}

func (s *stream) Fail(e *chat.Error) {
	writeError(s.w.Reset(), e)
	s.out.Event("error", s.w.Bytes())
}
