// Package embeddings is the client's side of OpenAI's Embeddings API.
package embeddings

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
)

// Dialect serves embeddings, which are never streamed.
var Dialect = &dialect.Dialect{API: chat.Embeddings, Operation: chat.Embed, Decode: decode, WriteReply: writeReply, WriteError: respond.WriteError}

var known = []string{"model", "input", "encoding_format", "dimensions", "user", "stream", "gateway"}

// maxInputs is OpenAI's own bound.
const maxInputs = 2048

func decode(body rawjson.Value) (*chat.Request, *chat.Error) {
	f := dialect.Open(body)
	req := &chat.Request{
		API:       chat.Embeddings,
		Operation: chat.Embed,
		Source:    body,
		Native:    f.Sort(known),
		Model:     f.Name("model"),
		User:      f.Optional("user", rawjson.String).String(),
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
	f.Fail(readInputs(req, f.Required("input", rawjson.String, rawjson.Array)).Within("input"))
	return req, f.Err
}

func readInputs(req *chat.Request, input rawjson.Value) *chat.Error {
	if input.Kind() == rawjson.String || input.Index(0).Kind() == rawjson.Number {
		return addInput(req, input)
	}
	if count := input.Len(); count == 0 || count > maxInputs {
		return chat.Invalid("", "must hold from 1 to %d inputs", maxInputs)
	}
	for i, item := range input.Items() {
		if err := addInput(req, item); err != nil {
			return err.Within("[%d]", i)
		}
	}
	return nil
}

func addInput(req *chat.Request, source rawjson.Value) *chat.Error {
	input := chat.Input{Text: source.Text()}
	for i, token := range source.Items() {
		if token.Kind() != rawjson.Number {
			return dialect.WrongKind("", token, rawjson.Number).Within("[%d]", i)
		}
		input.Tokens++
	}
	if input.Estimate() == 0 {
		return chat.Invalid("", "must be a string or an array of tokens, and not empty")
	}
	req.Inputs = append(req.Inputs, input)
	return nil
}
