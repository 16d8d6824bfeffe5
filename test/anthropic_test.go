package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

func serveAnthropic(t *testing.T, config string, answers ...harness.Answer) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, answers...)
	return harness.Start(t, "providers: [{name: up, type: anthropic, base_url: %q, api_key: %s}]\n%s", up.URL+"/v1", fake.APIKey, config), up
}

// thinksThenCalls calls a tool, and then tells what came back.
func thinksThenCalls(c *fake.Conversation) fake.Turn {
	if len(c.Results) == 0 {
		return fake.Turn{Thinking: "Ask the clock.", Calls: []fake.Call{{Name: "now", Arguments: `{"zone":"UTC"}`}}}
	}
	return fake.Turn{Text: strings.Join(slices.Concat(c.Thoughts, c.Results), " ")}
}

func TestChatClientsThinkingReturnsToAnthropic(t *testing.T) {
	t.Parallel()
	g, _ := serveAnthropic(t, "", fake.Anthropic(thinksThenCalls))
	const ask = `{"model":"claude-haiku-4-5","reasoning_effort":"low","temperature":0,"tools":[{"type":"function","function":{"name":"now"}}],
		"messages":[{"role":"user","content":"time?"}%s]%s}`
	first := g.Chat(fmt.Sprintf(ask, "", streamed)).Want(200)
	if got := first.Joined("choices.0.delta.tool_calls.0.function.arguments"); got != `{"zone":"UTC"}` {
		t.Fatalf("the arguments are %s", got)
	}
	round := fmt.Sprintf(`,{"role":"assistant","content":"","tool_calls":[{"id":%[1]q,"type":"function","function":{"name":"now","arguments":"{\"zone\":\"UTC\"}"}}]},
		{"role":"tool","tool_call_id":%[1]q,"content":"noon"}`, first.Joined("choices.0.delta.tool_calls.0.id"))
	g.Chat(fmt.Sprintf(ask, round, "")).Want(200, "choices.0.message.content", "Ask the clock. noon", "usage.prompt_tokens", "100")
}

// claudeCode takes a model's name.
const claudeCode = `{"model":%q,"max_tokens":128000,"stream":true,"metadata":{"user_id":"session_1"},
	"thinking":{"type":"adaptive"},"output_config":{"effort":"high"},"context_management":{"edits":[{"type":"clear_thinking_20251015","keep":"all"}]},
	"system":[{"type":"text","text":"You code.","cache_control":{"type":"ephemeral","ttl":"1h"}}],
	"tools":[{"name":"Read","input_schema":{"type":"object"},"defer_loading":true},{"type":"web_search_20250305","name":"web_search"}],
	"messages":[{"role":"user","content":"look"},{"role":"system","content":"Plan first."},
	{"role":"assistant","content":[{"type":"thinking","thinking":"made up","signature":""},{"type":"text","text":"\n"},
		{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{}},{"type":"web_search_tool_result","tool_use_id":"srvtoolu_1","content":[]},
		{"type":"tool_use","id":"functions.Read:0","name":"Read","input":{}}]},
	{"role":"user","content":[{"type":"tool_result","tool_use_id":"functions.Read:0","content":[{"type":"tool_reference","tool_name":"Read"},
		{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}]}]}]}`

func TestClaudeCodeIsServedByEveryKindOfModel(t *testing.T) {
	t.Parallel()
	claude, up := serveAnthropic(t, "", fake.Anthropic(fake.Says("Hello")))
	other, _ := serve(t, oneModel, streamsHello)
	for model, g := range map[string]*harness.Gateway{"claude-haiku-4-5": claude, "claude-sonnet-4-6": claude, "claude-opus-7": claude, "m": other} {
		reply := g.Post("/v1/v1/messages?beta=true", fmt.Sprintf(claudeCode, model), "anthropic-beta", "a,b").Want(200)
		if reply.Joined("delta.text") != "Hello" || reply.Joined("delta.stop_reason") != "end_turn" {
			t.Errorf("%s streamed %s", model, reply.Body)
		}
	}
	if seen := lastSeen(up); seen.URL.RawQuery != "beta=true" || seen.Header.Get("Anthropic-Beta") != "a,b" || !seen.JSON.Get("metadata").Exists() {
		t.Errorf("the upstream got %s, %v and %s", seen.URL, seen.Header, seen.JSON.Raw)
	}
}

func TestOverloadInsideAnthropicsStreamIsRetried(t *testing.T) {
	t.Parallel()
	busy := harness.Events(`{"type":"message_start","message":{"content":[]}}`, `{"type":"ping"}`, `{"type":"error","error":{"type":"overloaded_error","message":"busy"}}`)
	g, _ := serveAnthropic(t, oneModel+"retry: {base_delay: 1ms}", busy, fake.Anthropic(fake.Says("Hello")))
	reply := g.Post("/v1/messages", question("m", "hi", `,"max_tokens":9`+streamed)).Want(200, "header:x-gateway-attempts", "2")
	if reply.Joined("message.role") != "assistant" || reply.Joined("delta.text") != "Hello" {
		t.Errorf("the stream is %s", reply.Body)
	}
}

func TestAnthropicsCacheWritesAreBilledByLifetime(t *testing.T) {
	t.Parallel()
	using := func(usage string) harness.Answer {
		return harness.JSON(200, `{"content":[{"type":"text","text":"a"}],"stop_reason":"end_turn","usage":`+usage+`}`)
	}
	g, _ := serveAnthropic(t, "models: [{name: m, provider: up, price: {input: 2, cached_input: 0.2, cache_write: 2.5, output: 10}}]",
		using(`{"input_tokens":10,"cache_creation_input_tokens":2000,"cache_read_input_tokens":1000,"output_tokens":100}`),
		using(`{"input_tokens":0,"cache_creation_input_tokens":3000,"cache_creation":{"ephemeral_5m_input_tokens":1000,"ephemeral_1h_input_tokens":2000},"output_tokens":0}`))
	g.Chat(question("m", "hi", "")).Want(200, "usage.prompt_tokens", "3010", "usage.cost", "0.00622")
	g.Post("/v1/messages", question("m", "hi", `,"max_tokens":9`)).Want(200, "usage.input_tokens", "0", "usage.cost", "0.0105")
}

func TestCountTokensAsksAnthropicOrEstimates(t *testing.T) {
	t.Parallel()
	const path, estimate = "/v1/messages/count_tokens", "5"
	body := question("m", "four", "")
	g, _ := serveAnthropic(t, oneModel, fake.Anthropic(nil), isOverloaded, harness.JSON(400, `{"error":{"message":"bad image"}}`))
	g.Post(path, body).Want(200, "input_tokens", "42")
	g.Post(path, body).Want(200, "input_tokens", estimate)
	g.Post(path, body).Want(400, "type", "error", "error.message", "bad image")
	g.Post(path, question("absent", "four", "")).Want(404, "error.type", "not_found_error", "error.code", "model_not_found")

	other, up := serve(t, oneModel, saysHello)
	other.Post("/v1"+path, body).Want(200, "input_tokens", estimate)
	other.Do("GET", "/v1/v1/models", "").Want(200, "data.0.id", "m")
	if len(up.Seen()) > 0 {
		t.Error("a provider that cannot count was called")
	}
}
