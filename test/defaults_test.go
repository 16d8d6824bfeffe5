package test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/harness"
)

// bareRequests holds the least request of each client API, with room for a model and more members.
var bareRequests = map[string]string{
	"/v1/chat/completions": `{"model":%q,"messages":[{"role":"user","content":"hi"}]%s}`,
	"/v1/responses":        `{"model":%q,"input":"hi"%s}`,
	"/v1/messages":         `{"model":%q,"max_tokens":3000,"messages":[{"role":"user","content":"hi"}]%s}`,
}

// wantLastBody checks paths in an upstream's latest body against raw JSON, which is empty for what must be absent.
func wantLastBody(t *testing.T, up *harness.Upstream, pairs ...string) {
	t.Helper()
	body := lastSeen(up).JSON
	for i := 0; i < len(pairs); i += 2 {
		if got := body.Get(pairs[i]).Raw; got != pairs[i+1] {
			t.Errorf("%s is %s, want %s, in %s", pairs[i], got, pairs[i+1], body.Raw)
		}
	}
	seen := map[string]bool{}
	body.ForEach(func(key, _ gjson.Result) bool {
		if seen[key.Str] {
			t.Errorf("%s is repeated in %s", key.Str, body.Raw)
		}
		seen[key.Str] = true
		return true
	})
}

func TestDefaultsReachEveryAPIFromEveryDialectAndYield(t *testing.T) {
	t.Parallel()
	g, up := serveAgents(t, `
  - {name: chat, provider: a, upstream_model: gpt-5-mini, api: chat, defaults: &d {reasoning_effort: high, max_tokens: 5000, verbosity: low, seed: 7}}
  - {name: responses, provider: b, upstream_model: gpt-6.1-sol, api: responses, defaults: *d}
  - {name: adaptive, provider: c, upstream_model: claude-sonnet-5-5, defaults: *d}
  - {name: budget, provider: c, upstream_model: claude-haiku-4-5, defaults: {thinking: {type: enabled, budget_tokens: 2000}, stop: [END]}}
  - {name: google, provider: d, upstream_model: gemini-3.8-flash, defaults: *d, extra_body: {generationConfig: {seed: 9}}}
`, fake.Says("Hello"))
	for path, bare := range bareRequests {
		limit := "5000"
		if path == "/v1/messages" {
			limit = "3000"
		}
		for _, more := range []string{"", streamed} {
			g.Post(path, fmt.Sprintf(bare, "chat", more)).Want(200)
			wantLastBody(t, up["plain"], "reasoning_effort", `"high"`, "max_completion_tokens", limit, "verbosity", `"low"`, "seed", "7")
			reply := g.Post(path, fmt.Sprintf(bare, "responses", more)).Want(200)
			wantLastBody(t, up["reasoner"], "reasoning.effort", `"high"`, "max_output_tokens", limit, "text.verbosity", `"low"`, "seed", "")
			if adjusted := reply.Header.Get("X-Gateway-Adjusted"); !strings.Contains(adjusted, "seed=dropped") {
				t.Errorf("%s: the lost seed is not in %q", path, adjusted)
			}
			g.Post(path, fmt.Sprintf(bare, "adaptive", more)).Want(200)
			wantLastBody(t, up["bound"], "thinking.type", `"adaptive"`, "output_config.effort", `"high"`, "max_tokens", limit)
			g.Post(path, fmt.Sprintf(bare, "budget", more)).Want(200)
			wantLastBody(t, up["bound"], "thinking.budget_tokens", "2000", "stop_sequences", `["END"]`)
			g.Post(path, fmt.Sprintf(bare, "google", more)).Want(200)
			wantLastBody(t, up["gemini"], "generationConfig.thinkingConfig.thinkingLevel", `"HIGH"`, "generationConfig.maxOutputTokens", limit, "generationConfig.seed", "9")
		}
	}
	g.Chat(question("chat", "hi", `,"reasoning_effort":"low","max_tokens":70,"seed":0`)).Want(200)
	wantLastBody(t, up["plain"], "reasoning_effort", `"low"`, "max_completion_tokens", "70", "seed", "0")
	g.Post("/v1/messages", question("budget", "hi", `,"max_tokens":3000,"thinking":{"type":"disabled"},"stop_sequences":["X"]`)).Want(200)
	wantLastBody(t, up["bound"], "thinking.type", `"disabled"`, "stop_sequences", `["X"]`)
	g.Chat(question("budget", "hi", weatherTool+`,"tool_choice":"required"`))
	wantLastBody(t, up["bound"], "thinking", "", "tool_choice.type", `"any"`)
}

func TestEachCandidateGetsItsOwnPreset(t *testing.T) {
	t.Parallel()
	two := harness.JSON(200, `{"id":"c","choices":[{"index":0,"message":{"content":"a"},"finish_reason":"stop"},
		{"index":1,"message":{"content":"b"},"finish_reason":"stop"}],"usage":{"prompt_tokens":1,"completion_tokens":2}}`)
	g, up := serve(t, `retry: {base_delay: 1ms}
models:
  - {name: down, provider: up, defaults: {temperature: 0.1, n: 3}, extra_body: {first: true}, fallbacks: [spare]}
  - {name: spare, provider: up, defaults: {top_p: 0.5}, extra_body: {options: {a: 1, b: 12345678901234567890}, max_tokens: 100}}
  - {name: pair, provider: up, defaults: {n: 2}}`, byField("model", map[string]harness.Answer{"down": isOverloaded, "pair": two}))
	g.Chat(question("down", "hi", `,"options":{"a":0,"c":3},"max_tokens":900`)).Want(200)
	wantLastBody(t, up, "temperature", "", "n", "", "first", "", "top_p", "0.5", "options", `{"c":3,"a":1,"b":12345678901234567890}`, "max_tokens", "100")
	g.Chat(question("pair", "hi", "")).Want(200, "choices.1.message.content", "b")
	wantLastBody(t, up, "n", "2")
	g.Chat(question("pair", "hi", `,"n":1`)).Want(200, "choices.#", "1")
	wantLastBody(t, up, "n", "1")
}

func TestABudgetReservesWhatAPresetAsksFor(t *testing.T) {
	t.Parallel()
	// A token of output costs a cent, or two on the dearer tier, and the budget is a dollar.
	g, up := serve(t, `
models:
  - {name: plain, provider: up, defaults: {max_tokens: 80}, price: &p {input: 0, output: 10000, service_tiers: {priority: {input: 0, output: 20000}}}}
  - {name: tier, provider: up, price: *p, defaults: {max_tokens: 80, service_tier: priority}}
  - {name: pair, provider: up, price: *p, defaults: {max_tokens: 80, n: 2}}
  - {name: extra, provider: up, price: *p, extra_body: {max_tokens: 80, service_tier: priority}}
keys: [{name: app, key: app, budget: {usd: 1}}]`, saysHelloUsing(`{"prompt_tokens":1,"completion_tokens":1}`))
	g.Key = "app"
	for model, want := range map[string][2]int64{"plain": {80, 80}, "tier": {45, 50}, "pair": {45, 50}, "extra": {45, 50}} {
		g.Chat(question(model, "hi", "")).Want(200)
		if sent := lastSeen(up).JSON.Get("max_tokens").Int(); sent < want[0] || sent > want[1] {
			t.Errorf("%s was sent a cap of %d, want from %d to %d", model, sent, want[0], want[1])
		}
	}
}

func TestAChangedPresetMissesTheResponseCache(t *testing.T) {
	t.Parallel()
	const models = cachesResponses + "models: [{name: m, provider: up, %s}]"
	g, up := serve(t, fmt.Sprintf(models, "defaults: {seed: 1}"), saysHello)
	for _, next := range []string{"defaults: {seed: 2}", "defaults: {seed: 2}, extra_body: {a: 1}", "upstream_model: m"} {
		g.Chat(question("m", "hi", "")).Want(200)
		g.Chat(question("m", "hi", "")).Want(200, cacheHeader, "hit")
		g.Configure(oneProvider+models, up.URL, next)
		g.Signal(syscall.SIGHUP)
		harness.Eventually(t, "a miss under "+next, func() bool { return g.Chat(question("m", "hi", "")).Header.Get("X-Gateway-Cache") == "miss" })
	}
}

func TestFaultsInAPresetNameTheirLine(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	sh.write("gateway.yaml", `providers: [{name: up, type: compatible, base_url: "http://127.0.0.1:1"}]
models:
  - name: m
    provider: up
    defaults:
      temperature: warm
      reasoning_effort: hihg
      messages: []
      max_tokens: 0
    extra_body:
      Stream: true
      model: other
`)
	sh.configured(1, "check").says(":6: models[0].defaults.temperature must be a number", ":7: models[0].defaults.reasoning_effort",
		":8: models[0].defaults.messages is not a field", ":9: models[0].defaults.max_tokens must be 1 or more",
		":11: models[0].extra_body.Stream cannot be set", ":12: models[0].extra_body.model cannot be set")
}

func TestAnImportedThinkingModelThinks(t *testing.T) {
	t.Parallel()
	claude, local := harness.NewUpstream(t, fake.AnthropicBinding(fake.Says("Hello"))), harness.NewUpstream(t, saysHello)
	env := []string{"TEAM=blue"}
	g := harness.New(t, env, "--config", "gateway.yaml")
	sh := shell{t, g.Dir, env}
	sh.write("litellm.yaml", fmt.Sprintf(`model_list:
  - model_name: claude-sonnet-thinking
    litellm_params: {model: anthropic/claude-sonnet-4-5, api_base: %q, api_key: %s, thinking: {type: enabled, budget_tokens: 2048}}
  - model_name: qwen
    litellm_params:
      model: hosted_vllm/qwen
      api_base: %q
      temperature: 0
      top_p: 7
      stop: ["\n\n", "1"]
      extra_body: {chat_template_kwargs: {enable_thinking: True, a: "${x"}, team: os.environ/TEAM, stream: true}
`, claude.URL, fake.APIKey, local.URL))
	imported := sh.run(0, "import", "litellm", "litellm.yaml").says("top_p is not carried: it must be from 0 to 1", "extra_body.stream is not carried")
	sh.write("gateway.yaml", imported.out)
	g.Run()
	g.Chat(question("claude-sonnet-thinking", "hi", "")).Want(200)
	wantLastBody(t, claude, "thinking", `{"type":"enabled","budget_tokens":2048}`)
	g.Chat(question("qwen", "hi", "")).Want(200)
	wantLastBody(t, local, "temperature", "0", "top_p", "", "stop", `["\n\n","1"]`, "chat_template_kwargs", `{"enable_thinking":true,"a":"${x"}`, "team", `"blue"`)
}

func TestLiteLLMsFieldsAreHeededOrNamedAndNeverSent(t *testing.T) {
	t.Parallel()
	g, up := serveAgents(t, cachesResponses, fake.Says("Hello"))
	const theirs = `,"metadata":{"tags":["red","a,b"],"trace_id":"t"},"cache":{"no-cache":true,"ttl":5},"fallbacks":["other"],"num_retries":2`
	for path, bare := range bareRequests {
		for _, model := range agentModels {
			reply := g.Post(path, fmt.Sprintf(bare, model, theirs), "X-Litellm-Tags", "blue, red").Want(200, cacheHeader, "bypass")
			g.Record(reply.Header).Want(200, "tags", `["blue","red","a,b"]`)
			wantLastBody(t, up[model], "metadata.tags", "", "cache", "", "fallbacks", "", "num_retries", "")
			for _, note := range []string{"cache.ttl=dropped", "fallbacks=dropped", "num_retries=dropped"} {
				if adjusted := reply.Header.Get("X-Gateway-Adjusted"); !strings.Contains(adjusted, note) {
					t.Errorf("%s to %s: %s is not in %q", path, model, note, adjusted)
				}
			}
		}
	}
	g.Post("/v1/messages", fmt.Sprintf(bareRequests["/v1/messages"], "bound", `,"metadata":{"user_id":"u","tags":["red"]}`)).Want(200)
	wantLastBody(t, up["bound"], "metadata", `{"user_id":"u"}`)
	g.Chat(question("plain", "hi", ""), "X-Litellm-Tags", strings.Repeat("x", 200)).Want(200, "header:x-gateway-adjusted", "tags=some_dropped")
	for _, path := range []string{"/health", "/health/readiness", "/health/liveness", "/health/liveliness"} {
		g.Do("GET", path, "").Want(200)
	}
}

func TestALegacyCompletionTakesTheDefaultsThatItHas(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, fake.Media)
	g := harness.Start(t, `providers: [{name: up, type: openai, base_url: %q, api_key: %s}]
models:
  - {name: coder, provider: up, defaults: {max_tokens: 200, temperature: 0.2, stop: [END], reasoning_effort: low}}
  - {name: ceiling, provider: up, extra_body: {max_tokens: 300}}`, up.URL, fake.APIKey)
	g.Post("/v1/completions", `{"model":"coder","prompt":"f("}`).Want(200, "header:x-gateway-adjusted", "reasoning_effort=dropped")
	wantLastBody(t, up, "max_tokens", "200", "temperature", "0.2", "stop", `["END"]`, "reasoning_effort", "")
	g.Post("/v1/completions", `{"model":"coder","prompt":"f(","max_tokens":7,"temperature":0,"stop":null}`).Want(200)
	wantLastBody(t, up, "max_tokens", "7", "temperature", "0", "stop", `["END"]`)
	g.Post("/v1/completions", `{"model":"ceiling","prompt":"f("}`).Want(200)
	wantLastBody(t, up, "max_tokens", "300")
}

func TestLiteLLMsTagsAreReadFromAForm(t *testing.T) {
	t.Parallel()
	g, up := serveMedia(t, "", fake.Media)
	for _, fields := range [][]string{
		{"metadata[tags][]", "red,blue", "metadata[trace_id]", "t", "cache[ttl]", "5"},
		{"tags[]", "red,blue", "tags[]", "red,blue"},
		{"metadata", `{"tags":["red,blue"],"trace_id":"t"}`},
		{"litellm_metadata", `{"tags":["red,blue"]}`},
	} {
		reply := postForm(g, transcriptions, append(fields, "model", "whisper", "file@a.mp3", "a")...).Want(200)
		g.Record(reply.Header).Want(200, "tags", `["red,blue"]`)
		for _, theirs := range []string{"tags", "metadata", "cache"} {
			if strings.Contains(lastSeen(up).Text, theirs) {
				t.Errorf("of %q the provider got %s", fields, theirs)
			}
		}
	}
}
