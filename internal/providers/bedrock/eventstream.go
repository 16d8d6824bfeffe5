package bedrock

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"

	"github.com/aws/smithy-go/eventstream"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// maxFrame is the bound that AWS puts on a frame's payload and headers.
const maxFrame = 24<<20 + 128<<10

// EventStream is AWS's binary framing. Its reader unwraps InvokeModel's chunks,
// and returns an exception as a classified error.
var EventStream = &providers.Framing{
	ContentType: "application/vnd.amazon.eventstream",
	FirstBytes:  "\x00\x01", // The top byte of a length within maxFrame.
	NewReader: func(r io.Reader) providers.FrameReader {
		return &frameReader{stream: bufio.NewReader(r), decoder: eventstream.NewDecoder()}
	},
}

type frameReader struct {
	stream  *bufio.Reader
	decoder *eventstream.Decoder
	// These are reused from frame to frame.
	payload, event []byte
	doc            rawjson.Document
}

func (r *frameReader) Next() (string, []byte, error) {
	frame, err := r.read()
	if err != nil {
		return "", nil, err
	}
	header := func(name string) string {
		text, _ := frame.Headers.Get(name).(eventstream.StringValue)
		return string(text)
	}
	switch kind := header(":message-type"); kind {
	case "event":
		if name := header(":event-type"); name != "chunk" {
			return name, frame.Payload, nil
		}
		return r.unwrap(frame.Payload)
	case "exception":
		return "", nil, exception(header(":exception-type"), frame.Payload)
	case "error":
		body := new(rawjson.Writer).Object().Key("message").String(header(":error-message")).EndObject()
		return "", nil, exception(header(":error-code"), body.Bytes())
	default:
		return "", nil, chat.Broken("the upstream sent a frame of the unknown type %.40q", kind)
	}
}

// read returns io.EOF only between frames.
func (r *frameReader) read() (frame eventstream.Message, err error) {
	length, err := r.stream.Peek(4)
	if len(length) == 0 {
		return frame, err
	}
	if err == nil {
		if binary.BigEndian.Uint32(length) > maxFrame { // The decoder has no bound of its own.
			return frame, chat.Broken("the upstream sent a frame larger than %d MiB", maxFrame>>20)
		}
		frame, err = r.decoder.Decode(r.stream, r.payload)
		r.payload = frame.Payload
	}
	switch {
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	case errors.Is(err, eventstream.ChecksumError{}):
		err = chat.Broken("the upstream sent a frame with a wrong checksum")
	}
	return frame, err
}

// unwrap returns the model's own event, under the name that it has as a server-sent one.
func (r *frameReader) unwrap(chunk []byte) (string, []byte, error) {
	v, err := r.doc.Parse(chunk)
	if err == nil {
		r.event, err = base64.StdEncoding.AppendDecode(r.event[:0], v.Get("bytes").Text().Bytes())
	}
	if err == nil {
		v, err = r.doc.Parse(r.event)
	}
	if err != nil {
		return "", nil, chat.Broken("the upstream sent a chunk that cannot be read: %v", err)
	}
	return v.Get("type").String(), r.event, nil
}
