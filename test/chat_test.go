package test

import (
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"drover/test/harness"
)

func streamsCalls(calls ...string) harness.Answer {
	var events []string
	for _, call := range calls {
		events = append(events, `{"id":"c1","model":"m","choices":[{"index":0,"delta":{"tool_calls":[`+call+`]}}]}`)
	}
	return harness.Events(append(events, strings.Replace(stopChunk, "stop", "tool_calls", 1), usageChunk, "[DONE]")...)
}

func TestOfficialSDKCompletesAStreamedParallelToolRound(t *testing.T) {
	t.Parallel()
	const (
		stock = `"id":"a1","type":"function","function":{"name":"stock","arguments":"{\"sku\":\"a\"}"}}`
		price = `"id":"b2","type":"function","function":{"name":"price","arguments":"{\"sku\":\"b\"}"}}`
	)
	upstreams := map[string]harness.Answer{
		"calls with their own indexes": streamsCalls(`{"index":0,`+stock, `{"index":1,`+price),
		"calls with no index":          streamsCalls(`{`+stock, `{`+price),
		"calls that share index 0":     streamsCalls(`{"index":0,`+stock, `{"index":0,`+price),
	}
	asked := byQuestion(upstreams)
	g, up := serve(t, oneModel+"routes: [{name: auto, tiers: {complex: {models: [m]}}}]", asked, saysHello, asked, saysHello, asked, saysHello)
	client := openai.NewClient(option.WithBaseURL(g.URL+"/v1"), option.WithAPIKey(g.Key), option.WithMaxRetries(0), option.WithUnsafeAllowHTTP())
	for name := range upstreams {
		t.Run(name, func(t *testing.T) {
			params := openai.ChatCompletionNewParams{Model: "auto", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(name)}}
			for _, tool := range []string{"stock", "price"} {
				params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: tool}))
			}
			var whole openai.ChatCompletionAccumulator
			stream := client.Chat.Completions.NewStreaming(t.Context(), params)
			for stream.Next() {
				whole.AddChunk(stream.Current())
			}
			if err := stream.Err(); err != nil {
				t.Fatal(err)
			}
			params.Messages = append(params.Messages, whole.Choices[0].Message.ToParam())
			for _, call := range whole.Choices[0].Message.ToolCalls {
				params.Messages = append(params.Messages, openai.ToolMessage(call.Function.Name+call.Function.Arguments, call.ID))
			}
			reply, err := client.Chat.Completions.New(t.Context(), params)
			if err != nil || reply.Choices[0].Message.Content != "Hello" {
				t.Fatalf("the second turn gave %v, %v", reply, err)
			}
			got := lastSeen(up).JSON.Get(`messages.#(role=="tool")#.[tool_call_id,content]`).Raw
			if want := `[["a1","stock{\"sku\":\"a\"}"],["b2","price{\"sku\":\"b\"}"]]`; got != want {
				t.Errorf("the upstream got the results %s, want %s", got, want)
			}
		})
	}
}

func TestRepeatedCallIDReachesTheClientOnce(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel, streamsCalls(
		`{"id":"k7","type":"function","function":{"name":"stock","arguments":"{\"sku\":"},"index":0}`,
		`{"id":"k7","type":"function","function":{"name":"","arguments":"\"a\"}"},"index":0}`))
	reply := g.Chat(question("m", "go", streamed)).Want(200)
	for field, want := range map[string]string{"id": "k7", "type": "function", "function.name": "stock", "function.arguments": `{"sku":"a"}`} {
		if got := reply.Joined("choices.0.delta.tool_calls.0." + field); got != want {
			t.Errorf("%s adds up to %q, want %q", field, got, want)
		}
	}
}

func TestOddStreamsEndWholeAndAreBilled(t *testing.T) {
	t.Parallel()
	upstreams := map[string]harness.Answer{
		"usage that the client did not ask for": streamsHello,
		"a clean close without DONE":            harness.Events(helloChunk, stopChunk, usageChunk),
		"content filter chunks at both ends": harness.Events(`{"id":"","model":"","choices":[],"prompt_filter_results":[]}`, helloChunk, stopChunk,
			`{"id":"","model":"","choices":[{"index":0,"finish_reason":null,"content_filter_results":{}}]}`, usageChunk, "[DONE]"),
	}
	g, up := serve(t, oneModel, byQuestion(upstreams))
	for name := range upstreams {
		reply := g.Chat(question("m", name, streamed)).Want(200)
		if reply.Joined("choices.0.delta.content") != "Hello" || reply.Joined("choices.0.finish_reason") != "stop" || !strings.HasSuffix(reply.Body, "data: [DONE]\n\n") {
			t.Errorf("%s: the stream is not whole:\n%s", name, reply.Body)
		}
		for _, event := range reply.Events() {
			if !event.Get("choices.0.delta").Exists() || event.Get("id").String() != "c1" {
				t.Errorf("%s: a chunk lacks a delta or the reply's id: %s", name, event)
			}
		}
		if !lastSeen(up).JSON.Get("stream_options.include_usage").Bool() {
			t.Errorf("%s: the upstream was not asked for usage", name)
		}
		g.Record(reply.Header).Want(200, "status", "200", "prompt_tokens", "10", "completion_tokens", "5", "cost_usd", "0.00002", "estimated", "false")
	}
}

func TestZerosImagesAndUnknownFieldsPassUntouched(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel, saysHello)
	fields := map[string]string{
		"temperature": `0`, "seed": `0`, "logprobs": `false`, "novel": `{"big":12345678901234567890123,"x":1.50}`,
		"response_format": `{"type":"json_schema","json_schema":{"name":"r","schema":{"type":"object"}}}`,
		"messages":        `[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}],"novel":1}]`,
	}
	body := `{"model":"m","gateway":{}`
	for name, value := range fields {
		body += `,"` + name + `":` + value
	}
	g.Post("/chat/completions", body+"}").Want(200, "novel", "[1.0]", "header:x-gateway-model", "m", "header:x-gateway-provider", "up")
	fields["top_p"], fields["max_tokens"], fields["gateway"] = "", "", ""
	for name, want := range fields {
		if got := lastSeen(up).JSON.Get(name).Raw; got != want {
			t.Errorf("the upstream got %s as %q, want %q", name, got, want)
		}
	}
}
