package test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// serveTiers starts the route auto, over a small model and a large one. The small one is down for a result of "crash".
func serveTiers(t *testing.T, more string, model fake.Model) *harness.Gateway {
	t.Helper()
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		if seen.JSON.Get("model").Str == "small" && seen.JSON.Get("messages.@reverse.0.content").Str == "crash" {
			isOverloaded(w, seen)
			return
		}
		fake.OpenAI(model)(w, seen)
	})
	return harness.Start(t, `
providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]
models:
  - {name: small, provider: up, price: {input: 1, cached_input: 1, output: 2}}
  - {name: large, provider: up, price: {input: 2, cached_input: 0.2, output: 4}}
routes: [{name: auto, baseline: large, tool_weight: 1, tiers: {simple: {models: [small]}, complex: {models: [large]}}}]
%s`, up.URL, fake.APIKey, more)
}

// clumsy always calls the weather. As the small model, it gets the arguments wrong if it is told "clumsy".
func clumsy(c *fake.Conversation) fake.Turn {
	if c.Said[0] == "clumsy" && c.JSON.Get("model").Str == "small" {
		return calling("weather", `{"city":7}`)
	}
	return calling("weather", `{"city":"Rome"}`)
}

func TestAToolLoopStaysOnItsModelUntilThatFails(t *testing.T) {
	t.Parallel()
	g := serveTiers(t, "keys: [{name: a, key: any-key}, {name: b, key: repair-key, policy: {tool_arguments: repair}}]", clumsy)
	loop := func(first string, results []string, want ...string) {
		t.Helper()
		ask := question("auto", first, weatherTool)
		for i, model := range want {
			ask = answered(ask, g.Chat(ask).Want(200, modelHeader, model), results[i%len(results)])
		}
	}
	loop("steady", []string{"sun"}, "small", "small", "small")
	loop("unlucky", []string{"crash", "sun", "sun"}, "small", "large", "large", "large")
	loop("clumsy", []string{"bad city"}, "small", "small", "large", "large")

	eachClient(t, "moved up", func(t *testing.T, dialect string, stream bool) {
		client := sdkDialects[dialect](g, sdkSetup{tools: []string{"weather"}})
		client.say(t.Name())
		for _, step := range [][2]string{{"small", "crash"}, {"large", "sun"}, {"large", "sun"}} {
			turn := mustNext(t, client, "auto", stream)
			if client.answer(turn.calls[0], step[1]); turn.header.Get("X-Gateway-Model") != step[0] {
				t.Errorf("%s answered, want %s", turn.header.Get("X-Gateway-Model"), step[0])
			}
		}
	})

	// This client rewrites the call ids, so only its session tells the model.
	ask, session := question("auto", "renamed", weatherTool), []string{"X-Session-Id", "s1"}
	ask = answered(ask, g.Chat(ask, session...), "crash")
	ask = strings.ReplaceAll(answered(ask, g.Chat(ask, session...), "sun"), `"call_`, `"mine_`)
	g.Chat(ask).Want(200, modelHeader, "small")
	g.Chat(ask, session...).Want(200, modelHeader, "large")

	g.Key = "repair-key"
	loop("clumsy", []string{"sun"}, "large", "large")
}

func TestAGatewayRunLoopMovesUpFromAModelThatKeepsErring(t *testing.T) {
	t.Parallel()
	tool := harness.NewUpstream(t, harness.JSON(200, `"sun"`))
	g := serveTiers(t, fmt.Sprintf(hostedWeather, tool.URL), func(c *fake.Conversation) fake.Turn {
		if strings.HasSuffix(strings.Join(c.Results, ""), "sun") {
			return fake.Turn{Text: "done"}
		}
		return clumsy(c)
	})
	g.Chat(question("auto", "clumsy", ","+runsWeather)).Want(200, replyText, "done", modelHeader, "large", "header:x-gateway-attempts", "4")
}

func TestANewQuestionStaysWhereItsCachedPromptIsCheaper(t *testing.T) {
	t.Parallel()
	g := serveTiers(t, "", fake.Says("ok"))
	for tokens, want := range map[int]string{300: "small", 8000: "large"} {
		ask := question("auto", padding(tokens), "")
		first := g.Chat(ask, "X-Session-Id", want).Want(200, modelHeader, "large")
		g.Chat(continued(ask, first, userSays("Thanks.")), "X-Session-Id", want).Want(200, modelHeader, want)
	}
}

// serveClaudes starts routes over two Anthropic models, with a baseline that needs cache marks and one that does not.
func serveClaudes(t *testing.T) *harness.Gateway {
	t.Helper()
	up := harness.NewUpstream(t, fake.Anthropic(fake.WithPromptCache(fake.Says("ok"))))
	return harness.Start(t, `
providers: [{name: up, type: anthropic, base_url: %[1]q, api_key: %[2]s}, {name: idle, type: openai, base_url: %[1]q, api_key: %[2]s}]
models:
  - {name: small, provider: up, price: {input: 1, cached_input: 0.1, cache_write: 1.25, output: 0}}
  - {name: large, provider: up, price: &dear {input: 2, cached_input: 0.2, cache_write: 2.5, output: 0}}
  - {name: other, provider: idle, price: *dear}
routes:
  - {name: auto, baseline: large, tool_weight: 1, tiers: &both {simple: {models: [small]}, complex: {models: [large]}}}
  - {name: moved, baseline: other, tool_weight: 1, tiers: *both}`, up.URL+"/v1", fake.APIKey)
}

func TestNoConversationStaysForACacheThatWasNeverWritten(t *testing.T) {
	t.Parallel()
	g := serveClaudes(t)
	for tools, want := range map[string]string{"": "small", weatherTool: "large"} {
		ask := question("auto", padding(8000), tools)
		first := g.Chat(ask, "X-Session-Id", want).Want(200, modelHeader, "large")
		g.Chat(continued(ask, first, userSays("Thanks.")), "X-Session-Id", want).Want(200, modelHeader, want)
	}
}

func TestABaselineThatCachesByItselfKeepsItsHits(t *testing.T) {
	t.Parallel()
	g := serveClaudes(t)
	g.Chat(question("auto", padding(8000), weatherTool)).Want(200)
	for route, hitPrice := range map[string]float64{"auto": 2, "moved": 0.2} {
		record := g.Record(g.Chat(question(route, padding(8000), weatherTool)).Header)
		hits := record.Get("cached_tokens").Float()
		want := (hits*hitPrice + (record.Get("prompt_tokens").Float()-hits)*2) / 1e6
		if got := record.Get("baseline_cost_usd").Float(); hits < 4000 || math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: with %v hits the baseline is %v, want %v", route, hits, got, want)
		}
	}
}
