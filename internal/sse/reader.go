// Package sse reads and writes server-sent events whose data is JSON.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MaxEvent bounds one event. A whole reply can arrive on one line.
const MaxEvent = 32 << 20

// ErrTooLarge reports an event over MaxEvent.
var ErrTooLarge = errors.New("a stream event is larger than 32 MiB")

// Event is valid until the next read.
type Event struct {
	Name string
	Data []byte
}

// Reader reads events, whose lines end in LF, CRLF or CR, and skips comments.
type Reader struct {
	in         *bufio.Reader
	line, data []byte
	// afterCR says that an LF would belong to the line before. Waiting to see would hold an event back.
	afterCR bool
}

// NewReader reads events from r.
func NewReader(r io.Reader) *Reader { return &Reader{in: bufio.NewReaderSize(r, 2048)} }

// Next returns the next event that has data, or io.EOF.
func (r *Reader) Next() (Event, error) {
	name := ""
	r.data = r.data[:0]
	for {
		line, err := r.readLine()
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte(":"))
		switch string(field) {
		case "event":
			name = string(bytes.TrimSpace(value))
		case "data":
			// The space that joins lines is as good as a newline between JSON tokens.
			r.data = append(append(r.data, ' '), value...)
		}
		data := bytes.TrimSpace(r.data)
		switch {
		case len(r.data) > MaxEvent:
			return Event{}, ErrTooLarge
		case err != nil && !errors.Is(err, io.EOF):
			return Event{}, err
		case len(data) > 0 && (len(line) == 0 || err != nil): // Some servers omit the last blank line.
			return Event{Name: name, Data: data}, nil
		case err != nil:
			return Event{}, err
		case len(line) == 0:
			name = ""
		}
	}
}

func (r *Reader) readLine() ([]byte, error) {
	r.line = r.line[:0]
	for len(r.line) <= MaxEvent {
		if _, err := r.in.Peek(1); err != nil {
			return r.line, err
		}
		ready, _ := r.in.Peek(r.in.Buffered()) // Neither this nor a Discard of what is buffered can fail.
		end, afterCR := lineEnd(ready), r.afterCR
		r.afterCR = end < len(ready) && ready[end] == '\r'
		_, _ = r.in.Discard(min(end+1, len(ready)))
		switch {
		case afterCR && ready[0] == '\n':
		case end == len(ready):
			r.line = append(r.line, ready...)
		case len(r.line) == 0:
			return ready[:end], nil
		default:
			r.line = append(r.line, ready[:end]...)
			return r.line, nil
		}
	}
	return nil, ErrTooLarge
}

// lineEnd returns the place of the first CR or LF, or the length of text. It is much faster than bytes.IndexAny.
func lineEnd(text []byte) int {
	text, _, _ = bytes.Cut(text, []byte("\n"))
	text, _, _ = bytes.Cut(text, []byte("\r"))
	return len(text)
}
