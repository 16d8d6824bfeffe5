package guards

import (
	"bytes"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Masked counts the values that have placeholders. s may be nil.
func (s *Screen) Masked() int {
	if s == nil {
		return 0
	}
	return len(s.placeholders.byValue)
}

// Restore returns a text with the values in place of their placeholders. s may be nil.
func (s *Screen) Restore(text rawjson.Text) rawjson.Text {
	if s.Masked() > 0 {
		text = s.placeholders.restore(text, insideString())
	}
	return text
}

// RestoreJSON is Restore for all the strings of a value.
func (s *Screen) RestoreJSON(v rawjson.Value) rawjson.Value {
	if s.Masked() == 0 || !s.placeholders.anyIn(v.Raw()) {
		return v
	}
	return s.restoreStrings(v, chat.DataStrings(v), nil)
}

// restoreStrings gives a string that is one of the pieces that piece's text, and restores any other by itself.
func (s *Screen) restoreStrings(v rawjson.Value, all []chat.WireString, pieces []*piece) rawjson.Value {
	var edits []chat.WireString
	for _, w := range all {
		was := w.Text
		if i := slices.IndexFunc(pieces, func(p *piece) bool { return bytes.Equal(p.was, was) }); i >= 0 {
			w.Text, pieces = pieces[i].restored, pieces[i+1:]
		} else if len(pieces) == 1 && bytes.Equal(pieces[0].was.Bytes(), was) { // Free text, which its event has as part of an object.
			w.Text = pieces[0].restored.Bytes()
		} else if !w.Key.Is("partial_json") { // No event says what such a piece is inside of.
			w.Text = s.Restore(was)
		}
		if !bytes.Equal(w.Text, was) {
			edits = append(edits, w)
		}
	}
	if len(edits) > 0 {
		v, _ = rawjson.Parse(appendSpliced(nil, v.Raw(), edits, func(dst, text []byte) []byte { return append(dst, text...) })) // Only the contents of strings have changed.
	}
	return v
}

// maxHeld bounds the chunks that wait for the rest of what may be a placeholder.
const maxHeld = 4096

// Restorer restores a reply, however it is cut into chunks. A chunk that ends in the start of a
// placeholder waits for the next. Every chunk is kept, and so is all else in the upstream's frames.
type Restorer struct {
	screen *Screen
	held   []heldChunk
	// flows has the text or the arguments that each choice is writing.
	flows map[int]*flow
}

type heldChunk struct {
	chat.Chunk
	pieces []*piece
}

// piece is the text of one event. undecided is the end of it that is not yet in restored.
type piece struct {
	event                    int
	was, restored, undecided rawjson.Text
}

type flow struct {
	kind    chat.EventKind
	at      nesting
	pending []*piece
}

// NewRestorer returns a Restorer for one reply.
func (s *Screen) NewRestorer() *Restorer { return &Restorer{screen: s, flows: map[int]*flow{}} }

// Add takes the next chunk, and returns those that are ready.
func (r *Restorer) Add(c *chat.Chunk) []chat.Chunk {
	held := heldChunk{Chunk: c.Clone()}
	for i, e := range held.Events {
		f := r.flows[e.Choice]
		if f != nil && f.kind != e.Kind && e.Kind != chat.StartEvent {
			f.settle(&r.screen.placeholders, true)
			f, r.flows[e.Choice] = nil, nil
		}
		if e.Kind != chat.TextEvent && e.Kind != chat.ArgumentsEvent && e.Kind != chat.RefusalEvent || len(e.Text) == 0 {
			continue
		}
		if f == nil {
			f = &flow{kind: e.Kind, at: insideString()}
			r.flows[e.Choice] = f
		}
		p := &piece{event: i, was: e.Text, undecided: e.Text}
		held.pieces, f.pending = append(held.pieces, p), append(f.pending, p)
		f.settle(&r.screen.placeholders, false)
	}
	if r.held = append(r.held, held); len(r.held) > maxHeld {
		return r.End()
	}
	return r.ready()
}

// End returns the chunks that are still held.
func (r *Restorer) End() []chat.Chunk {
	for _, f := range r.flows {
		if f != nil {
			f.settle(&r.screen.placeholders, true)
		}
	}
	return r.ready()
}

func (r *Restorer) ready() (chunks []chat.Chunk) {
	for ; len(r.held) > 0; r.held = r.held[1:] {
		h := &r.held[0]
		if slices.ContainsFunc(h.pieces, func(p *piece) bool { return len(p.undecided) > 0 }) {
			break
		}
		chunks = append(chunks, r.rewritten(h))
	}
	return chunks
}

func (r *Restorer) rewritten(h *heldChunk) chat.Chunk {
	changed := false
	for _, p := range slices.Backward(h.pieces) {
		changed = changed || !bytes.Equal(p.was, p.restored)
		if h.Events[p.event].Text = p.restored; len(p.restored) == 0 {
			h.Events = slices.Delete(h.Events, p.event, p.event+1)
		}
	}
	if changed || r.screen.placeholders.anyIn(h.Raw.Raw()) {
		h.Raw = r.screen.restoreStrings(h.Raw, chat.ReplyStrings(h.Raw), h.pieces)
	}
	if strings.HasPrefix(h.ContentType, "text/") {
		h.Bytes = r.screen.placeholders.restore(h.Bytes, nesting{})
	}
	return h.Chunk
}

// settle decides all of the pending text that it can. A value goes to the piece in which its placeholder starts.
func (f *flow) settle(known *placeholders, ended bool) {
	var text []byte
	for _, p := range f.pending {
		text = append(text, p.undecided...)
	}
	done := 0
	for start, m := range known.in(text) {
		f.advance(start-done, true)
		f.pending[0].restored = append(f.pending[0].restored, f.at.escape(m.Value)...)
		f.advance(len(m.Placeholder), false)
		done = start + len(m.Placeholder)
	}
	rest := len(text) - done
	if !ended {
		rest -= known.begun(text[done:])
	}
	f.advance(rest, true)
}

// advance decides so many bytes, which are kept or left out.
func (f *flow) advance(size int, keep bool) {
	for size > 0 {
		p := f.pending[0]
		decided := p.undecided[:min(size, len(p.undecided))]
		if f.at.read(decided); keep {
			p.restored = append(p.restored, decided...)
		}
		size -= len(decided)
		if p.undecided = p.undecided[len(decided):]; len(p.undecided) == 0 {
			f.pending = f.pending[1:]
		}
	}
}
