package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

func TestNoRefusalIsRetriedOnceTheClientHasSeenOutput(t *testing.T) {
	t.Parallel()
	turn := fmt.Sprintf(`{"role":"user","content":%q},{"role":"assistant","content":"ok"},`, padding(200))
	body := `{"model":"m","stream":true,"messages":[` + strings.Repeat(turn, 8) + `{"role":"user","content":"go"}]}`
	for name, refusal := range map[string]string{
		"an overflow":        `{"error":{"code":"context_length_exceeded","message":"maximum context length is 1000"}}`,
		"refused thinking":   `{"error":{"code":"invalid_encrypted_content","message":"no"}}`,
		"an unknown field":   `{"error":{"code":400,"message":"stream_options is not supported"}}`,
		"a passing overload": `{"error":{"code":503,"message":"overloaded"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			g, up := serve(t, oneModel+"policy: {context: trim}", harness.Events(helloChunk, refusal), streamsHello)
			reply := g.Chat(body)
			if text := reply.Joined("choices.0.delta.content"); text != "Hello" || reply.Joined("error.message") == "" || len(up.Seen()) != 1 {
				t.Errorf("after %d calls the client got %s", len(up.Seen()), reply.Body)
			}
		})
	}
}

func TestRepairKeepsLogprobsAndARebuiltStreamSaysThatItDropsThem(t *testing.T) {
	t.Parallel()
	const logprobs = `"logprobs":{"content":[{"token":"t","logprob":-0.5}]}`
	streams := func(text string) harness.Answer {
		return harness.Events(fmt.Sprintf(`{"id":"c1","choices":[{"index":0,"delta":{"role":"assistant","content":%q},%s}]}`, text, logprobs), stopChunk, "[DONE]")
	}
	says := func(text string) harness.Answer {
		return harness.JSON(200, fmt.Sprintf(`{"choices":[{"index":0,"message":{"role":"assistant","content":%q},%s,"finish_reason":"stop"}]}`, text, logprobs))
	}
	const wrong, right, wanted, path = `{"city":7}`, `{"city":"Rome"}`, `,"logprobs":true`, "choices.0.logprobs.content.0.logprob"
	g, _ := serve(t, oneModel+"policy: {structured_output: repair}\ntools: [{name: weather, cache: {ttl: 1h, scope: key}}]",
		says(wrong), says(right), streams(wrong), streams(right))

	g.Chat(question("m", "go", cityFormat+wanted)).Want(200, replyText, right, path, "-0.5", "header:x-gateway-adjusted", "structured_output=repaired")
	repaired := g.Chat(question("m", "go", cityFormat+wanted+streamed)).Want(200, "header:x-gateway-adjusted", "structured_output=repaired")
	if repaired.Joined("choices.0.delta.content") != right || repaired.Joined(path) != "-0.5" {
		t.Errorf("got %s", repaired.Body)
	}
	g.Chat(question("m", "go", weatherTool+wanted+streamed)).Want(200, "header:x-gateway-adjusted", "logprobs=dropped")
}

func TestCountTokensUsesThePoolAndIsRecordedFree(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, harness.JSON(401, `{"error":{"type":"authentication_error"}}`), fake.Anthropic(fake.Says("hi")))
	g := harness.Start(t, `
providers: [{name: up, type: anthropic, base_url: %q, api_keys: [%[2]s, %[2]s-too], headers: {x-api-key: %[2]s}}]
models: [{name: m, provider: up, price: {input: 1, output: 2}, limits: {rpm: 1, max_wait: 0s}}]
keys: [{name: k, key: any-key, budget: {usd: 1, period: day}}]`, up.URL+"/v1", fake.APIKey)

	counted := g.Post("/v1/messages/count_tokens", question("m", "four", "")).Want(200, "input_tokens", "42")
	g.Record(counted.Header).Want(200, "api", "count_tokens", "attempts", "2", "prompt_tokens", "0", "cost_usd", "0")
	g.Post("/v1/messages", question("m", "hi", `,"max_tokens":9`)).Want(200) // Counting took nothing from the model's rpm.
}
