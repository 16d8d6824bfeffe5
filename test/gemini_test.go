package test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"drover/test/fake"
	"drover/test/harness"
)

// serveFake starts a gateway whose provider "up" is of some type, and a stock client for it.
func serveFake(t *testing.T, kind, config string, answer harness.Answer) (*harness.Gateway, *harness.Upstream, *openai.Client) {
	t.Helper()
	up := harness.NewUpstream(t, answer)
	g := harness.Start(t, "providers: [{name: up, type: %s, base_url: %q, api_key: %s}]\n%s", kind, up.URL, fake.APIKey, config)
	return g, up, new(openai.NewClient(option.WithBaseURL(g.URL+"/v1"), option.WithAPIKey(g.Key), option.WithMaxRetries(0)))
}

// shopper makes two calls at once, and then tells what came back to it.
func shopper(c *fake.Conversation) fake.Turn {
	if len(c.Results) == 0 {
		return fake.Turn{Thinking: "check both", Calls: []fake.Call{{Name: "stock", Arguments: `{"sku":"a"}`}, {Name: "price", Arguments: `{"sku":"b"}`}}}
	}
	return fake.Turn{Text: fmt.Sprint(c.Results, c.Thoughts)}
}

// shop runs the shopper's round as a stock client that answers the last call first, and returns the final text.
func shop(t *testing.T, client *openai.Client, model string, stream bool) string {
	t.Helper()
	params := openai.ChatCompletionNewParams{Model: model, Messages: []openai.ChatCompletionMessageParamUnion{openai.DeveloperMessage("Be brief."), openai.UserMessage("go")}}
	for _, name := range []string{"stock", "price"} {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: name}))
	}
	first := nextMessage(t, client, params, stream)
	params.Messages = append(params.Messages, first.ToParam())
	for _, call := range slices.Backward(first.ToolCalls) {
		params.Messages = append(params.Messages, openai.ToolMessage(call.Function.Name+call.Function.Arguments, call.ID))
	}
	return nextMessage(t, client, params, stream).Content
}

func nextMessage(t *testing.T, client *openai.Client, params openai.ChatCompletionNewParams, stream bool) openai.ChatCompletionMessage {
	t.Helper()
	if !stream {
		reply, err := client.Chat.Completions.New(t.Context(), params)
		if err != nil {
			t.Fatal(err)
		}
		return reply.Choices[0].Message
	}
	var whole openai.ChatCompletionAccumulator
	chunks := client.Chat.Completions.NewStreaming(t.Context(), params)
	for chunks.Next() {
		whole.AddChunk(chunks.Current())
	}
	if err := chunks.Err(); err != nil {
		t.Fatal(err)
	}
	return whole.Choices[0].Message
}

func TestGeminiGetsItsSignatureBackThoughTheClientDroppedIt(t *testing.T) {
	_, _, client := serveFake(t, "gemini", "", fake.Gemini(shopper))
	for _, model := range []string{"gemini-2.5-flash", "gemini-3.8-flash"} {
		for _, stream := range []bool{false, true} {
			if got := shop(t, client, model, stream); got != `[stock{"sku":"a"} price{"sku":"b"}] [check both]` {
				t.Errorf("%s, stream %t: %s", model, stream, got)
			}
		}
	}
}

func TestGeminiTakesLegacyFunctionsAndCallsThatItNeverSigned(t *testing.T) {
	g, _, _ := serveFake(t, "gemini", "", fake.Gemini(func(c *fake.Conversation) fake.Turn {
		return fake.Turn{Calls: []fake.Call{{Name: "now", Arguments: fmt.Sprintf(`{"after":%q}`, c.Results[0])}}}
	}))
	reply := g.Chat(`{"model":"gemini-3.8-flash","functions":[{"name":"now"}],"messages":[{"role":"user","content":"go"},
		{"role":"assistant","content":null,"function_call":{"name":"now","arguments":"{}"}},{"role":"function","name":"now","content":"noon"}]}`)
	reply.Want(200, "choices.0.finish_reason", "function_call", "choices.0.message.function_call.arguments", `{"after":"noon"}`,
		"header:x-gateway-adjusted", "thought_signature=skipped", "usage.completion_tokens_details.reasoning_tokens", "5")
	g.Record(reply.Header).Want(200, "prompt_tokens", "100", "completion_tokens", "20", "estimated", "false")
}

func TestGeminiStreamAsOneArrayReachesAStreamingClient(t *testing.T) {
	losesQuery := func(_ http.ResponseWriter, seen *harness.Seen) { seen.URL.RawQuery = "" }
	_, _, client := serveFake(t, "gemini", "", harness.Steps(losesQuery, fake.Gemini(shopper)))
	if got := shop(t, client, "gemini-3.8-flash", true); got != `[stock{"sku":"a"} price{"sku":"b"}] [check both]` {
		t.Error(got)
	}
}
