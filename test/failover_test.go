package test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drover/test/fake"
	"drover/test/harness"
)

func TestRefusedKeyIsSetAsideAndTheNextOneServes(t *testing.T) {
	t.Parallel()
	var refusals atomic.Int32
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		answer := fake.Gemini(fake.Says("Hello"))
		if seen.Header.Get("X-Goog-Api-Key") != fake.APIKey {
			refusals.Add(1)
			answer = harness.JSON(400, `{"error":{"status":"INVALID_ARGUMENT","message":"API key expired.","details":[{"reason":"API_KEY_INVALID"}]}}`)
		}
		answer(w, seen)
	})
	g := harness.Start(t, `retry: {max_attempts: 1}
providers: [{name: pool, type: gemini, base_url: %q, api_keys: [expired-key, %s]}, {name: dry, type: gemini, base_url: %[1]q, api_keys: [expired-key, another-key]}]`, up.URL, fake.APIKey)
	for i := range 20 {
		g.Chat(question("pool/m", fmt.Sprint(i), "")).Want(200, "choices.0.message.content", "Hello")
	}
	if n := refusals.Load(); n != 1 {
		t.Errorf("the expired key was tried %d times", n)
	}
	g.Chat(question("dry/m", "go", "")).Want(502, "error.code", "upstream_error", "header:x-gateway-attempts", "2")
}

func TestGeminisQuotasHoldItOffWithoutAHeader(t *testing.T) {
	t.Parallel()
	exhausted := func(detail string) harness.Answer {
		return harness.JSON(429, `{"error":{"status":"RESOURCE_EXHAUSTED","details":[`+detail+`]}}`)
	}
	for _, detail := range []string{`{"retryDelay":"600.500s"}`, `{"violations":[{"quotaId":"RequestsPerDay"}]},{"retryDelay":"0.001s"}`} {
		up := harness.NewUpstream(t, exhausted(detail), fake.Gemini(fake.Says("Hello")))
		g := harness.Start(t, "providers: [{name: up, type: gemini, base_url: %q, api_key: %s}]\n%s", up.URL, fake.APIKey, withFallback)
		g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-model", "second", "header:x-gateway-attempts", "2")
		g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-model", "second", "header:x-gateway-attempts", "1")
	}
}

func TestConversationsDivideByWeightAndStayWhileTheirDeploymentIsWell(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	g, up := serve(t, "models: [{name: m, deployments: [{provider: up, upstream_model: big, weight: 3}, {provider: up, upstream_model: small}]}]",
		byField("model", map[string]harness.Answer{"big": func(w http.ResponseWriter, seen *harness.Seen) {
			map[bool]harness.Answer{false: saysHello, true: isOverloaded}[down.Load()](w, seen)
		}}))
	servedBy := func(conversation, turns int) string {
		later := strings.Repeat(`,{"role":"assistant","content":"Hello"},{"role":"user","content":"more"}`, turns)
		g.Chat(fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":"topic %d"}%s]}`, conversation, later)).Want(200)
		return lastSeen(up).JSON.Get("model").Str
	}
	var onBig []int
	for i := range 100 {
		first := servedBy(i, 0)
		if second := servedBy(i, 1); second != first {
			t.Errorf("conversation %d moved from %s to %s", i, first, second)
		}
		if first == "big" {
			onBig = append(onBig, i)
		}
	}
	if len(onBig) < 62 || len(onBig) > 88 {
		t.Fatalf("three quarters of the weight got %d of 100 conversations", len(onBig))
	}
	down.Store(true)
	if got := servedBy(onBig[0], 2); got != "small" {
		t.Errorf("the conversation stayed on %s", got)
	}
}

func TestRetiredModelIsSetAsideInARouteAndReportedOutsideOne(t *testing.T) {
	t.Parallel()
	g, up := serve(t, `models: [{name: old, provider: up}, {name: new, provider: up}]
routes: [{name: auto, strategy: tiers, tiers: {simple: {models: [old]}, complex: {models: [new]}}}]`,
		byField("model", map[string]harness.Answer{"old": harness.JSON(404, `{"error":{"code":"model_not_found","message":"old is gone"}}`)}))
	for range 3 {
		g.Chat(question("auto", "hi", "")).Want(200, "header:x-gateway-model", "new")
	}
	if calls := callsTo(up, "old"); calls != 1 {
		t.Errorf("the retired model got %d calls", calls)
	}
	g.Chat(question("old", "hi", "")).Want(404, "error.message", "old is gone")
}

func TestEveryAttemptThatUsedTokensIsBilledAtItsOwnPrice(t *testing.T) {
	t.Parallel()
	malformed := harness.NewUpstream(t, harness.JSON(200,
		`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}],"usageMetadata":{"promptTokenCount":1000,"thoughtsTokenCount":100}}`))
	busy := harness.NewUpstream(t, harness.Events(`{"type":"message_start","message":{"content":[],"usage":{"input_tokens":200}}}`,
		`{"type":"ping"}`, `{"type":"error","error":{"type":"overloaded_error","message":"busy"}}`))
	g := harness.Start(t, `providers:
  - {name: g, type: gemini, base_url: %q, api_key: k}
  - {name: a, type: anthropic, base_url: %q, api_key: k}
  - {name: c, type: compatible, base_url: %q}
models:
  - {name: first, provider: g, price: {input: 10, output: 100}, fallbacks: [second, third]}
  - {name: second, provider: a, price: {input: 5, output: 5}}
  - {name: third, provider: c, price: {input: 1, output: 2}}`, malformed.URL, busy.URL, harness.NewUpstream(t, streamsHello).URL)
	client := newMessagesClient(g, sdkSetup{})
	client.say("go")
	turn := mustNext(t, client, "first", true)
	if turn.text != "Hello" {
		t.Errorf("the text is %q", turn.text)
	}
	g.Record(turn.header).Want(200, "attempts", "3", "prompt_tokens", "1210", "completion_tokens", "105", "cost_usd", "0.02102")
}

func TestSilenceEndsACallButASlowStreamRunsOn(t *testing.T) {
	t.Parallel()
	silent := harness.Steps(harness.Events(`{"choices":[]}`), harness.Until(nil))
	// The stream lasts longer than the timeout, in pauses far below it.
	slow := func(w http.ResponseWriter, seen *harness.Seen) {
		for range 50 {
			harness.Events(helloChunk)(w, seen)
			time.Sleep(50 * time.Millisecond)
		}
		streamsHello(w, seen)
	}
	g, _ := serve(t, withFallback+"timeouts: {idle: 2s}", silent, slow)
	reply := g.Chat(question("first", "go", streamed)).Want(200, "header:x-gateway-model", "second")
	if reply.Joined("choices.0.delta.content") != strings.Repeat("Hello", 51) || reply.Joined("choices.0.finish_reason") != "stop" {
		t.Errorf("the stream is %s", reply.Body)
	}
}

func TestShippedTiersServeEveryDialect(t *testing.T) {
	t.Parallel()
	shipped, err := os.ReadFile("../configs/tiers.yaml")
	if err != nil {
		t.Fatal(err)
	}
	openAI := func(model fake.Model) harness.Answer {
		return func(w http.ResponseWriter, seen *harness.Seen) {
			map[bool]harness.Answer{false: fake.OpenAI(model), true: fake.Responses(model)}[seen.URL.Path == "/v1/responses"](w, seen)
		}
	}
	fakes := map[string]func(fake.Model) harness.Answer{"openai": openAI, "anthropic": fake.Anthropic, "gemini": fake.Gemini, "deepseek": fake.DeepSeek}
	config := regexp.MustCompile(`type: \w+`).ReplaceAllStringFunc(string(shipped), func(line string) string {
		kind, version := strings.TrimPrefix(line, "type: "), "/v1"
		if kind == "gemini" {
			version = "/v1beta"
		}
		return line + "\n    base_url: " + harness.NewUpstream(t, fakes[kind](errandRunner)).URL + version
	})
	g := harness.Start(t, "%s", regexp.MustCompile(`\$\{\w+\}`).ReplaceAllString(config, fake.APIKey))
	for _, model := range []string{"auto", "gemini-3.1-flash-lite", "gpt-6-luna", "gpt-6.1-sol", "claude-sonnet-5-5"} {
		eachClient(t, model, func(t *testing.T, dialect string, stream bool) {
			got, want, _ := runErrands(t, g, dialect, stream, func(int) string { return model })
			wantAllButThoughts(t, got, want)
		})
	}
	g.Chat(question("auto", "hi", "")).Want(200, "header:x-gateway-model", "deepseek-flash")
	for _, model := range []string{"auto", "claude-sonnet-5-5", "claude-opus-7"} {
		if reply := g.Post("/v1/messages?beta=true", fmt.Sprintf(claudeCode, model)).Want(200); reply.Joined("delta.stop_reason") != "tool_use" {
			t.Errorf("Claude Code got from %s: %s", model, reply.Body)
		}
	}
}
