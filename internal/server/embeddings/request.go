// Package embeddings is the client's side of OpenAI's Embeddings API.
package embeddings

import (
	"bytes"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
)

// Dialect serves embeddings, which are never streamed.
var Dialect = &dialect.Dialect{API: chat.Embeddings, Decode: decode, WriteReply: writeReply, WriteError: respond.WriteError}

var known = []string{"model", "input", "encoding_format", "dimensions", "user", "stream", "gateway"}

// maxInputs is OpenAI's own bound.
const maxInputs = 2048

// decode makes one message, with a text part for each input.
func decode(body rawjson.Value) (*chat.Request, *chat.Error) {
	f := dialect.Open(body)
	req := &chat.Request{
		API:    chat.Embeddings,
		Source: body,
		Native: f.Sort(known),
		Model:  f.Name("model"),
		User:   f.Optional("user", rawjson.String).String(),
	}
	f.Count("dimensions")
	if format := f.Optional("encoding_format", rawjson.String); format.IsSet() && !format.Is("float") && !format.Is("base64") {
		f.Fail(chat.Invalid("encoding_format", `must be "float" or "base64"`))
	}
	if f.Optional("stream", rawjson.Bool).Bool() {
		f.Fail(chat.Invalid("stream", "cannot be used with embeddings"))
	}
	for _, option := range []string{"prompt", "tools"} {
		if body.Get("gateway").Get(option).IsSet() {
			f.Fail(chat.Invalid("gateway."+option, "cannot be used with embeddings"))
		}
	}
	var in inputs
	f.Fail(in.read(f.Required("input", rawjson.String, rawjson.Array)).Within("input"))
	req.Messages = []chat.Message{{Role: chat.User, Parts: in.parts}}
	return req, f.Err
}

type inputs struct {
	parts []chat.Part
	// blank stands in for tokens, whose text is unknown, so that estimates count them.
	blank []byte
}

func (in *inputs) read(input rawjson.Value) *chat.Error {
	if input.Kind() == rawjson.String || input.Index(0).Kind() == rawjson.Number {
		return in.add(input)
	}
	if count := input.Len(); count == 0 || count > maxInputs {
		return chat.Invalid("", "must hold from 1 to %d inputs", maxInputs)
	}
	for i, item := range input.Items() {
		if err := in.add(item); err != nil {
			return err.Within("[%d]", i)
		}
	}
	return nil
}

func (in *inputs) add(input rawjson.Value) *chat.Error {
	part := chat.Part{Kind: chat.TextPart, Text: input.Text(), Source: input}
	for i, token := range input.Items() {
		if token.Kind() != rawjson.Number {
			return dialect.WrongKind("", token, rawjson.Number).Within("[%d]", i)
		}
	}
	if size := input.Len() * chat.BytesPerToken; size > 0 {
		if size > len(in.blank) {
			in.blank = bytes.Repeat([]byte(" "), size)
		}
		part.Text = in.blank[:size:size]
	}
	if len(part.Text) == 0 {
		return chat.Invalid("", "must be a string or an array of tokens, and not empty")
	}
	in.parts = append(in.parts, part)
	return nil
}
