// Package gemini is the client's side of Google's Gemini API.
package gemini

import (
	"net/http"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/sse"
)

// Dialect serves one call, such as "auto:generateContent". The URL holds what other APIs put in
// the body: the model, whether to stream, and in alt whether as events or as one JSON array.
func Dialect(call, alt string) (*dialect.Dialect, *chat.Error) {
	colon := strings.LastIndexByte(call, ':') // A model's name may have colons too.
	model, method := call[:max(colon, 0)], call[colon+1:]
	if model == "" {
		return nil, chat.Errorf(http.StatusNotFound, "unknown_url", "the path must end in a model and a method, as in auto:generateContent")
	}
	d := &dialect.Dialect{API: chat.Gemini, Model: model, WriteReply: writeReply, WriteError: WriteError}
	decode, streams := decodeGenerate, false
	switch method {
	case "generateContent":
	case "streamGenerateContent":
		streams = true
		d.NewStream = func(out *sse.Writer, req *chat.Request) chat.Stream { return newStream(out, req, alt != "sse") }
		if alt != "sse" {
			d.StreamType = "application/json"
		}
	case "countTokens":
		d.Operation, decode, d.WriteReply = chat.CountTokens, decodeCount, writeCount
	case "embedContent":
		d.API, d.Operation, decode, d.WriteReply = chat.Embeddings, chat.Embed, decodeEmbedding, writeEmbedding
	case "batchEmbedContents":
		d.API, d.Operation, decode, d.WriteReply = chat.Embeddings, chat.Embed, decodeEmbeddings, writeEmbeddings
	default:
		return nil, chat.Errorf(http.StatusNotFound, "unknown_url",
			"the gateway does not serve the method %.80q; it serves generateContent, streamGenerateContent, countTokens, embedContent and batchEmbedContents", method)
	}
	d.Decode = func(body rawjson.Value) (*chat.Request, *chat.Error) {
		body, err := canonical(body)
		if err != nil {
			return nil, err
		}
		req := &chat.Request{API: d.API, Operation: d.Operation, Model: model, Stream: streams}
		return req, decode(req, body)
	}
	return d, nil
}
