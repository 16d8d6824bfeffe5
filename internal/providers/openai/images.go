package openai

import (
	"bytes"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// images reads images that were made or edited.
type images struct{ req *chat.Request }

func newImages(req *chat.Request) providers.Decoder { return images{req} }

func (images) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	if isFailure(body) {
		return providers.Failure(body)
	}
	made := body.Get("data")
	if made.Kind() != rawjson.Array || made.Len() == 0 {
		return chat.Botched("the upstream's reply has no images")
	}
	addImages(made.Len(), body.Get("usage"), out)
	return nil
}

func (d images) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	if err := checkFrame(d.req, data); err != nil {
		return err
	}
	out.Opaque, out.Finished = true, false // Another image may follow one that is complete.
	if bytes.HasSuffix(data.Get("type").Text(), []byte(".completed")) {
		addImages(1, data.Get("usage"), out)
	}
	return nil
}

func addImages(made int, usage rawjson.Value, out *providers.Output) {
	var u chat.Usage
	readTokens(usage, &u)
	u.Images, u.ImageInput, u.ImageOutput = made, count(usage.Get("input_tokens_details").Get("image_tokens")), u.Completion
	if drawn := usage.Get("output_tokens_details").Get("image_tokens"); drawn.IsSet() {
		u.ImageOutput = count(drawn)
	}
	out.Usage.Add(u)
	finish(usage, out)
}
