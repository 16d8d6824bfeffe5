package providers

import (
	"io"

	"drover/internal/sse"
)

// Framing is how an API cuts a streamed reply into frames.
type Framing struct {
	// ContentType marks a reply as a stream.
	ContentType string
	NewReader   func(io.Reader) FrameReader
}

// FrameReader reads the frames of one reply.
type FrameReader interface {
	// Next returns a frame's name, if it has one, and its JSON, which is valid
	// until the next call. After the last frame it returns io.EOF.
	Next() (name string, data []byte, err error)
}

// ServerSentEvents is the framing of a codec that names no other.
var ServerSentEvents = &Framing{
	ContentType: "text/event-stream",
	NewReader:   func(r io.Reader) FrameReader { return eventReader{sse.NewReader(r)} },
}

type eventReader struct{ events *sse.Reader }

func (r eventReader) Next() (string, []byte, error) {
	event, err := r.events.Next()
	if string(event.Data) == "[DONE]" {
		return "", nil, io.EOF
	}
	return event.Name, event.Data, err
}
