package sse

import (
	"bytes"
	"io"
)

// Writer gathers events until they are sent on.
type Writer struct {
	buf []byte
}

// Event adds an event whose data is one JSON value. The name may be empty.
func (w *Writer) Event(name string, data []byte) {
	if name != "" {
		w.buf = append(append(append(w.buf, "event: "...), name...), '\n')
	}
	// JSON has line breaks only between tokens, but here they would end the field.
	if bytes.IndexByte(data, '\n') >= 0 || bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.Join(bytes.FieldsFunc(data, func(r rune) bool { return r == '\n' || r == '\r' }), nil)
	}
	w.buf = append(append(append(w.buf, "data: "...), data...), '\n', '\n')
}

// Comment adds a line that clients skip.
func (w *Writer) Comment(text string) { w.buf = append(w.buf, ": "+text+"\n\n"...) }

// Bare adds bytes that are no event.
func (w *Writer) Bare(pieces ...[]byte) {
	for _, piece := range pieces {
		w.buf = append(w.buf, piece...)
	}
}

// Len returns the bytes gathered.
func (w *Writer) Len() int { return len(w.buf) }

// WriteTo sends on what has been gathered.
func (w *Writer) WriteTo(out io.Writer) (int64, error) {
	n, err := out.Write(w.buf)
	w.buf = w.buf[:0]
	return int64(n), err
}
