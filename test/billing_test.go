package test

import (
	"testing"

	"drover/test/harness"
)

func TestEveryKindOfTokenIsBilledExactlyAndSurvivesACrash(t *testing.T) {
	t.Parallel()
	tests := []struct{ usage, cost string }{
		{`{"prompt_tokens":1,"completion_tokens":1}`, "0.0000007"},
		{`{"prompt_tokens":1000,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":600,"cache_write_tokens":100}}`, "0.000062"},
		{`{"prompt_tokens":1001,"completion_tokens":10}`, "0.002042"},
	}
	answers := map[string]harness.Answer{}
	for _, tt := range tests {
		answers[tt.usage] = saysHelloUsing(tt.usage)
	}
	g, _ := serve(t, `models:
  - name: m
    provider: up
    price: {input: 0.1, cached_input: 0.01, cache_write: 0.2, output: 0.6, above: [{tokens: 1000, input: 2, output: 4}]}`, byQuestion(answers))
	var last *harness.Reply
	for _, tt := range tests {
		last = g.Chat(question("m", tt.usage, `,"user":"ann"`), "X-Gateway-Tags", "red, blue").Want(200, "usage.cost", tt.cost, "header:x-gateway-cost-usd", tt.cost)
	}
	g.Kill()
	g.Run()
	g.Record(last.Header).Want(200, "user", "ann", "tags", `["red","blue"]`, "steps.0.type", "model")
	g.Admin("GET", "/admin/usage?by=user&tag=red", "").Want(200,
		"data.0.group", "ann", "data.0.requests", "3", "data.0.cached_tokens", "600", "data.0.cost_usd", "0.0021047")
	g.Admin("GET", "/admin/usage?by=user&top=1", "").Want(200, "data.#", "1", "data.0.group", "ann", "data.0.cost_usd", "0.0021047")
	g.Admin("GET", "/admin/usage?top=0", "").Want(400, "error.param", "top")
}

func TestMissingUsageIsEstimatedAndAMissingPriceIsNull(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel, harness.Events(helloChunk, stopChunk, "[DONE]"), streamsHello, saysHello)
	if record := g.Record(g.Chat(question("m", "go", streamed)).Header).Want(200, "estimated", "true"); record.Get("cost_usd").Float() == 0 {
		t.Errorf("a stream without usage was free: %s", record.Body)
	}
	if cost := g.Chat(question("m", "go", streamed+`,"stream_options":{"include_usage":true}`)).Joined("usage.cost"); cost != "0.00002" {
		t.Errorf("the stream's usage.cost is %q", cost)
	}
	if cost := g.Record(g.Chat(question("up/unpriced", "go", "")).Header).Get("cost_usd").Raw; cost != "null" {
		t.Errorf("an unknown price cost %s", cost)
	}
}
