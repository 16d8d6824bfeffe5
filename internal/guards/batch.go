package guards

import (
	"bytes"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Batch gathers texts, so that each guard is asked once about all of them. Each method returns a
// function that gives what it was given as it stands after a check, and whether that has changed it.
// Texts are added in the order in which the model reads them.
type Batch struct {
	texts []*text
	// buffer holds the texts that had escapes, and the documents that have changed.
	buffer []byte
	// parsed indexes one call's arguments at a time.
	parsed rawjson.Document
}

type text struct {
	plain   []byte
	changed bool
	// key names the member of a tool's own object that holds the text, which may be all that marks it as a secret.
	key rawjson.Text
}

// NewBatch returns a batch that works in a buffer, to which its results then refer.
func NewBatch(buffer []byte) *Batch { return &Batch{buffer: buffer[:0]} }

func (b *Batch) decode(escaped rawjson.Text) []byte {
	if bytes.IndexByte(escaped, '\\') < 0 {
		return escaped
	}
	start := len(b.buffer)
	b.buffer = escaped.AppendDecoded(b.buffer)
	return slices.Clip(b.buffer[start:])
}

// String adds a plain text.
func (b *Batch) String(s string) func() (string, bool) {
	t := &text{plain: []byte(s)}
	b.texts = append(b.texts, t)
	return func() (string, bool) { return string(t.plain), t.changed }
}

// JSON adds some strings of a document. A number with a finding becomes a string.
func (b *Batch) JSON(document []byte, strings []chat.WireString) func() ([]byte, bool) {
	texts := make([]text, len(strings))
	var nested map[int]func() ([]byte, bool)
	b.texts = slices.Grow(b.texts, len(strings))
	for i, s := range strings {
		t := &texts[i]
		if t.plain = b.decode(s.Text); s.InData {
			t.key = s.Key
		}
		if s.InData || !s.Key.Is("arguments") {
			b.texts = append(b.texts, t)
			continue
		}
		if nested == nil {
			nested = map[int]func() ([]byte, bool){}
		}
		nested[i] = b.arguments(t.plain)
	}
	return func() ([]byte, bool) {
		for i, result := range nested {
			texts[i].plain, texts[i].changed = result()
		}
		var edits []chat.WireString
		for i, t := range texts {
			if t.changed {
				edits = append(edits, chat.WireString{Start: strings[i].Start, End: strings[i].End, Text: t.plain})
			}
		}
		if len(edits) == 0 {
			return document, false
		}
		start := len(b.buffer)
		b.buffer = appendSpliced(b.buffer, document, edits, rawjson.AppendEscaped[[]byte])
		return slices.Clip(b.buffer[start:]), true
	}
}

// arguments adds a call's arguments value by value, so that no finding can leave them broken.
func (b *Batch) arguments(plain []byte) func() ([]byte, bool) {
	if object, err := b.parsed.Parse(plain); err == nil {
		return b.JSON(object.Raw(), chat.DataStrings(object))
	}
	return b.plain(plain)
}

func (b *Batch) plain(plain []byte) func() ([]byte, bool) {
	t := &text{plain: plain}
	b.texts = append(b.texts, t)
	return func() ([]byte, bool) { return t.plain, t.changed }
}

// Messages adds the text, arguments and results of messages that the gateway has made or kept.
func (b *Batch) Messages(messages []chat.Message) func() ([]chat.Message, bool) {
	results := map[*chat.Part]func() ([]byte, bool){}
	for p := range chat.PartsOf(messages) {
		switch p.Kind {
		case chat.CallPart:
			results[p] = b.arguments(b.decode(p.Arguments()))
		case chat.TextPart, chat.ResultPart:
			results[p] = b.plain(b.decode(p.ResultText()))
		}
	}
	return func() ([]chat.Message, bool) {
		return chat.EditParts(messages, func(p *chat.Part) *chat.Part {
			if result := results[p]; result != nil {
				if plain, changed := result(); changed {
					return p.WithText(rawjson.Escape(plain))
				}
			}
			return nil
		})
	}
}

// appendSpliced appends a document with other strings in some places. write appends the text of each.
func appendSpliced(dst, document []byte, edits []chat.WireString, write func(dst, text []byte) []byte) []byte {
	slices.SortFunc(edits, func(a, b chat.WireString) int { return a.Start - b.Start })
	out, done := slices.Grow(dst, len(document)), 0
	for _, edit := range edits {
		out = append(append(out, document[done:edit.Start]...), '"')
		out, done = append(write(out, edit.Text), '"'), edit.End
	}
	return append(out, document[done:]...)
}
