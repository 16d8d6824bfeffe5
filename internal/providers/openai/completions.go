package openai

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// TextCompletions is the legacy Completions API.
var TextCompletions = &providers.Codec{API: chat.TextCompletions, Verbatim: true, Encode: encodeCompletion}

// defaultCompletionCap is what OpenAI takes for a max_tokens that is left out.
const defaultCompletionCap = 16

func encodeCompletion(call *providers.Call) (providers.Decoder, *chat.Error) {
	req, w := call.Request, &call.Body
	call.Path = "/completions"
	w.Object().Key("model").String(call.Endpoint.UpstreamModel).MembersOf(req.Source, "model", "gateway", "max_tokens", "stream_options")
	asked := req.Source.Get("max_tokens")
	switch {
	case req.MaxTokens == 0 || asked.IsSet() && asked.Int() == 0 && asked.Kind() == rawjson.Number:
		w.Optional("max_tokens", asked)
	case !asked.IsSet() && call.Endpoint.Via().HostsOpenAI: // A budget's cap must not lengthen the reply.
		w.Key("max_tokens").Int(min(req.MaxTokens, cmp.Or(call.Endpoint.Preset.Cap(), defaultCompletionCap)))
	default:
		w.Key("max_tokens").Int(req.MaxTokens)
	}
	if req.Stream && !call.Endpoint.Traits.NoStreamOptions {
		w.Key("stream_options").Object().MembersOf(req.Source.Get("stream_options"), "include_usage").Key("include_usage").Bool(true).EndObject()
	}
	w.EndObject()
	return &completion{req: req, open: map[int]bool{}}, nil
}

// completion reads a text completion.
type completion struct {
	req *chat.Request
	// open holds the choices that have begun and not finished.
	open map[int]bool
}

func (c *completion) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	if isFailure(body) {
		return providers.Failure(body)
	}
	c.read(body, out)
	out.Finished = body.Get("choices").Index(0).Exists()
	return nil
}

func (c *completion) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	if err := checkFrame(c.req, data); err != nil {
		return err
	}
	c.read(data, out)
	// Clients that did not ask for the usage take every chunk to have a choice.
	if data.Get("choices").Len() == 0 && !c.req.Source.Get("stream_options").Get("include_usage").Bool() {
		out.Raw = rawjson.Value{}
	}
	return nil
}

func (c *completion) read(body rawjson.Value, out *providers.Output) {
	readUsage(body, out)
	out.Add(chat.Event{Kind: chat.StartEvent, ID: body.Get("id").String(), Name: body.Get("model").String()})
	for _, choice := range body.Get("choices").Items() {
		index := min(count(choice.Get("index")), c.req.Choices)
		out.Add(chat.Event{Kind: chat.TextEvent, Choice: index, Text: choice.Get("text").Text()})
		c.open[index] = true
		if reason := choice.Get("finish_reason").String(); reason != "" {
			delete(c.open, index)
			out.Add(chat.Event{Kind: chat.FinishEvent, Choice: index, Finish: chat.Finish{Reason: chat.FinishReason(reason)}})
		}
		out.Finished = len(c.open) == 0
	}
}
