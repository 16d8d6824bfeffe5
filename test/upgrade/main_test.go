// Package upgrade checks that this gateway opens what the released one stored, and runs beside it.
// README.md says how the files in testdata are made.
package upgrade

import (
	"fmt"
	"net/http"
	"testing"

	"drover/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// config suits both releases. Its budgets are totals, so that no period ends between storing and reading.
const config = `
providers:
  - {name: up, type: compatible, base_url: %[1]q}
  - {name: google, type: gemini, base_url: %[2]q, api_key: k}
  - {name: anthropic, type: anthropic, base_url: %[3]q, api_key: k}
models:
  - {name: m, provider: up, price: {input: 0, output: 100}}
  - {name: dear, provider: up, price: {input: 100, cached_input: 10, output: 200}}
  - {name: scarce, provider: up, limits: {tpm: 10, max_wait: 0s}}
  - {name: gemini, provider: google}
  - {name: claude, provider: anthropic, upstream_model: claude-haiku-4-5-20251001}
routes: [{name: auto, tiers: {simple: {models: [m]}, complex: {models: [dear]}}}]
tools: [{name: get_weather, cache: {ttl: 1h}}]
teams: [{name: retail}, {name: lab, budget: {usd: 0.004, period: total}}]
keys:
  - {name: agent, key: any-key}
  - {name: repeater, key: repeater-key, policy: {response_cache: {ttl: 1h}}}
  - {name: capped, key: capped-key, budget: {usd: 0.008, period: total}}
  - {name: member, key: member-key, team: lab}
  - {name: app, key: app-key, user_budget: {usd: 0.004, period: total}}
`

// providers are the upstreams of config.
type providers struct{ compatible, gemini, anthropic *harness.Upstream }

func startProviders(t *testing.T) *providers {
	return &providers{
		compatible: harness.NewUpstream(t, forecaster),
		gemini: harness.NewUpstream(t, harness.JSON(200, `{"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[
			{"functionCall":{"id":"call_gemini_0123456789","name":"book","args":{}},"thoughtSignature":"Z2VtaW5p"}]}}]}`)),
		anthropic: harness.NewUpstream(t, harness.JSON(200, `{"id":"msg_1","type":"message","role":"assistant","stop_reason":"tool_use","content":[
			{"type":"thinking","thinking":"I should book.","signature":"Y2xhdWRl"},{"type":"tool_use","id":"call_claude_0123456789","name":"book","input":{}}],
			"usage":{"input_tokens":10,"output_tokens":40}}`)),
	}
}

// forecaster asks for the weather in the city that it is told, if it has tools, and repeats the result.
// Each of its replies costs 0.004 USD on the model m.
func forecaster(w http.ResponseWriter, seen *harness.Seen) {
	last := seen.JSON.Get("messages.@reverse.0")
	message, finish, prompt := `"content":"Hello"`, "stop", 10
	switch said := last.Get("content").String(); {
	case seen.JSON.Get("model").String() == "scarce":
		prompt = 1_000_000_000 // A debt that takes 190 years to repay.
	case last.Get("role").String() == "tool":
		message = fmt.Sprintf(`"content":%q`, "It is "+said)
	case seen.JSON.Get("tools").Exists():
		message, finish = toolCall(said, "get_weather", `{"city":"`+said+`"}`), "tool_calls"
	}
	harness.JSON(200, fmt.Sprintf(`{"id":"c1","choices":[{"index":0,"message":{"role":"assistant",%s},"finish_reason":%q}],
		"usage":{"prompt_tokens":%d,"completion_tokens":40,"prompt_tokens_details":{"cached_tokens":4}}}`, message, finish, prompt))(w, seen)
}

func callID(label string) string { return "call_" + label + "_0123456789" }

func toolCall(label, tool, arguments string) string {
	return fmt.Sprintf(`"tool_calls":[{"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]`, callID(label), tool, arguments)
}

// prepare configures a gateway, with more added to config, and leaves it to be run.
func (p *providers) prepare(t *testing.T, binary, more string) *harness.Gateway {
	g := harness.New(t, nil, "--config", "gateway.yaml")
	g.Binary = binary
	g.Configure(config+"%[4]s", p.compatible.URL, p.gemini.URL, p.anthropic.URL, more)
	return g
}

func (p *providers) start(t *testing.T, binary, more string) *harness.Gateway {
	t.Helper()
	g := p.prepare(t, binary, more)
	g.Run()
	return g
}

func redisAt(url string) string    { return fmt.Sprintf("redis: {url: %q}\n", url) }
func databaseAt(url string) string { return fmt.Sprintf("database: {url: %q}\n", url) }

// ask says hello to a model, with a key and further headers.
func ask(g *harness.Gateway, key, model string, headers ...string) *harness.Reply {
	return g.Chat(`{"model":"`+model+`","max_tokens":40,"messages":[{"role":"user","content":"Hi"}]}`, append(headers, "Authorization", "Bearer "+key)...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
