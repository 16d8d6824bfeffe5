// Package dialect says what a client's API must provide, and helps to read its requests.
package dialect

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/sse"
)

// Dialect is one of the APIs that clients speak.
type Dialect struct {
	API       chat.API
	Operation chat.Operation
	// Model is set where the URL names the model, and not the body.
	Model string
	// Decode checks a request's body, which is an object, and indexes it.
	Decode func(body rawjson.Value) (*chat.Request, *chat.Error)
	// DecodeForm, if set, does so for a multipart body, whose texts are given as an object. Decode may then be nil.
	DecodeForm func(texts rawjson.Value, files []chat.File) (*chat.Request, *chat.Error)
	// WriteReply writes a whole reply: the chunk's Raw with the ending patched in
	// if it has one, and otherwise its events.
	WriteReply func(w *rawjson.Writer, req *chat.Request, reply *chat.Chunk, ending *chat.Ending)
	// NewStream starts a streamed reply.
	NewStream func(out *sse.Writer, req *chat.Request) chat.Stream
	// StreamType is the content type of a stream that is not server-sent events.
	StreamType string
	// WriteError writes the body of an error reply.
	WriteError func(w *rawjson.Writer, e *chat.Error)
}

// ModelOf returns the model that a request asks for, even one that cannot be decoded.
func (d *Dialect) ModelOf(body rawjson.Value) string {
	return cmp.Or(d.Model, body.Get("model").String())
}
