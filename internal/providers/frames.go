package providers

import (
	"io"
	"strings"

	"drover/internal/sse"
)

// Framing is how an API cuts a streamed reply into frames.
type Framing struct {
	// ContentType marks a reply as a stream.
	ContentType string
	// FirstBytes, if set, holds the bytes that a stream may begin with. They count for more than the header.
	FirstBytes string
	NewReader  func(io.Reader) FrameReader
}

// isStream goes by a body's opening where it can, since servers and proxies mislabel both kinds of reply.
func (f *Framing) isStream(contentType string, opening []byte) bool {
	if f.FirstBytes != "" && len(opening) > 0 {
		if first := opening[0]; first == '{' || first == '[' {
			return false
		} else if strings.IndexByte(f.FirstBytes, first) >= 0 {
			return true
		}
	}
	return strings.HasPrefix(contentType, f.ContentType)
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
	FirstBytes:  ":deir", // A comment, data, event, id or retry.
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
