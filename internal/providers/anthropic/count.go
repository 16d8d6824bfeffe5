package anthropic

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

func (h *Host) encodeCount(call *providers.Call) (providers.Decoder, *chat.Error) {
	e, err := h.begin(call, "/messages/count_tokens")
	if err != nil {
		return nil, err
	}
	e.envelope(true)
	return countDecoder{}, e.prompt()
}

type countDecoder struct{}

func (countDecoder) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	tokens := body.Get("input_tokens").Int()
	if tokens <= 0 {
		return chat.Broken("the upstream's reply holds no count")
	}
	out.Usage.Prompt, out.Counted, out.Finished = tokens, true, true
	return nil
}

func (d countDecoder) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	return d.Whole(data, out)
}
