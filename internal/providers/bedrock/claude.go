package bedrock

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/anthropic"
	"drover/internal/rawjson"
)

// invokeModel is the Messages API as InvokeModel has it.
var invokeModel = (&anthropic.Host{
	Locate:       locate,
	Version:      "bedrock-2023-05-31",
	ModelInPath:  true,
	StreamInPath: true,
	BetasInBody:  true,
	TakesBeta:    takesBeta,
	Drops:        []string{"cache_control", "service_tier", "speed"},
	Refuses:      []string{"mcp_servers", "container", "inference_geo"},
	LacksTools:   []string{"web_search_", "web_fetch_", "code_execution_", "advisor_", "mcp_toolset"},
	InlineMedia:  true,
	MaxBytes:     20e6,
	Framing:      EventStream,
}).Codec()

// Messages calls Claude by InvokeModel.
var Messages = wrapped(encodeMessages, Refusal)

// CountTokens asks how many tokens such a call's prompt has.
var CountTokens = wrapped(encodeCount, refuseCount)

func wrapped(encode func(*providers.Call) (providers.Decoder, *chat.Error), refusal providers.Classifier) *providers.Codec {
	codec := *invokeModel
	codec.Encode, codec.Refusal = encode, refusal
	return &codec
}

func locate(call *providers.Call) {
	call.Path, call.Query = modelPath(call.Endpoint.UpstreamModel, "invoke"), ""
	if call.Request.Stream {
		call.Path += "-with-response-stream"
	}
}

// betas lists how the names begin that Bedrock knows. Any other fails the request.
var betas = []string{
	"computer-use-", "token-efficient-tools-", "interleaved-thinking-", "output-128k-", "dev-full-thinking-", "context-1m-",
	"context-management-", "compact-", "effort-", "fine-grained-tool-streaming-", "tool-search-tool-", "tool-examples-",
}

func takesBeta(name string) bool {
	return slices.ContainsFunc(betas, func(start string) bool { return strings.HasPrefix(name, start) })
}

// betaNames replaces the beta that Bedrock has under other names.
var betaNames = strings.NewReplacer("advanced-tool-use-2025-11-20", "tool-search-tool-2025-10-19,tool-examples-2025-10-29")

func encodeMessages(call *providers.Call) (providers.Decoder, *chat.Error) {
	if asked := call.Header["Anthropic-Beta"]; asked != nil {
		call.Header.Set("Anthropic-Beta", betaNames.Replace(strings.Join(asked, ",")))
	}
	capOutput(call)
	return invokeModel.Encode(call)
}

// encodeCount wraps the body of a whole call, cap and all. Only a foundation model's own id is taken.
func encodeCount(call *providers.Call) (providers.Decoder, *chat.Error) {
	if _, err := encodeMessages(call); err != nil {
		return nil, err
	}
	call.Path = modelPath(modelBehind(call.Endpoint), "count-tokens")
	body := base64.StdEncoding.AppendEncode(nil, call.Body.Bytes())
	call.Body.Reset().Object().Key("input").Object().Key("invokeModel").Object().Key("body").Text(body).EndObject().EndObject().EndObject()
	return providers.WholeOnly(readCount), nil
}

func readCount(body rawjson.Value, out *providers.Output) *chat.Error {
	tokens := body.Get("inputTokens").Int()
	if tokens <= 0 {
		return chat.Broken("the upstream's reply holds no count")
	}
	out.Usage.Prompt, out.Counted, out.Finished = tokens, true, true
	return nil
}

// refuseCount spares the target. Counting has its own permission and quota, and is not there for every model or region.
func refuseCount(status int, header http.Header, body []byte) *chat.Error {
	e := Refusal(status, header, body)
	e.Class, e.Inconclusive, e.RetryAfter = chat.Unsupported, true, 0
	return e
}
