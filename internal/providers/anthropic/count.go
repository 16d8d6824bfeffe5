package anthropic

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// CountCodec asks how many tokens a request's prompt has. The answer is the call's Usage.Prompt.
var CountCodec = &providers.Codec{
	API:         Codec.API,
	ValidName:   Codec.ValidName,
	ValidID:     Codec.ValidID,
	UniqueIDs:   Codec.UniqueIDs,
	ValidSchema: Codec.ValidSchema,
	Encode:      encodeCount,
}

func encodeCount(call *providers.Call) (providers.Decoder, *chat.Error) {
	e, err := begin(call, "/messages/count_tokens")
	if err != nil {
		return nil, err
	}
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
