package providers

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// WholeOnly is the decoder of an API that has no streams.
type WholeOnly func(body rawjson.Value, out *Output) *chat.Error

// Whole reads the reply.
func (read WholeOnly) Whole(body rawjson.Value, out *Output) *chat.Error { return read(body, out) }

// Frame refuses a stream.
func (WholeOnly) Frame(rawjson.Value, *Output) *chat.Error {
	return chat.Broken("the upstream answered with a stream, which was not asked for")
}

// CheckEmbeddings finishes a reply whose Raw, in OpenAI's shape, has a vector for each input.
func CheckEmbeddings(inputs int, out *Output) *chat.Error {
	data := out.Raw.Get("data")
	if data.Len() != inputs {
		return chat.Broken("the upstream gave %d embeddings for %d inputs", data.Len(), inputs)
	}
	for i, item := range data.Items() {
		if vector := item.Get("embedding"); len(vector.Text()) == 0 && vector.Index(0).Kind() != rawjson.Number {
			return chat.Broken("the upstream's embedding %d is not a vector", i)
		}
	}
	out.Finished = true
	return nil
}
