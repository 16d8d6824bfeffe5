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

// Reader reads events, with either line ending, and skips comments.
type Reader struct {
	in         *bufio.Reader
	line, data []byte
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
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		for r.line = append(r.line[:0], line...); errors.Is(err, bufio.ErrBufferFull); r.line = append(r.line, line...) {
			if len(r.line) > MaxEvent {
				return nil, ErrTooLarge
			}
			line, err = r.in.ReadSlice('\n')
		}
		line = r.line
	}
	return bytes.TrimRight(line, "\r\n"), err
}
