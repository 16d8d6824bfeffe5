package messages

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// CountDialect serves count_tokens, for any model.
var CountDialect = &dialect.Dialect{API: chat.Messages, Operation: chat.CountTokens, Decode: decodeCount, WriteReply: writeCount, WriteError: writeError}

func decodeCount(body rawjson.Value) (*chat.Request, *chat.Error) {
	req, err := decodePrompt(body)
	if err == nil {
		req.Operation, req.Stream = chat.CountTokens, false
	}
	return req, err
}

func writeCount(w *rawjson.Writer, _ *chat.Request, _ *chat.Chunk, ending *chat.Ending) {
	w.Object().Key("input_tokens").Int(ending.Usage.Prompt).EndObject()
}
