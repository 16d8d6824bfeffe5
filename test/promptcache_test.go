package test

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// inputOnly prices input as Anthropic does, and output at nothing, so that a cost is an input cost.
const inputOnly = `models: [{name: m, provider: up, upstream_model: claude-sonnet-4-6, price: {input: 3, cached_input: 0.3, cache_write: 3.75, output: 0}}]
keys: [{name: auto, key: auto-key}, {name: "off", key: off-key, policy: {prompt_caching: off}}]
`

// researcher makes one call a turn, and 12 in every fifth, which is more blocks than a mark looks back.
func researcher(c *fake.Conversation) fake.Turn {
	turn := calling("search", `{}`)
	if c.JSON.Get(`messages.#(role=="assistant")#|#`).Int()%5 == 4 {
		turn.Calls = slices.Repeat(turn.Calls, 12)
	}
	return turn
}

func TestPromptCachingCutsTheInputCostOfTwentyTurns(t *testing.T) {
	t.Parallel()
	g, _ := serveAnthropic(t, inputOnly, fake.Anthropic(fake.WithPromptCache(researcher)))
	spend := func(t *testing.T, key, dialect string, stream bool) (cost, saved float64) {
		g.Key = key
		client := sdkDialects[dialect](g, sdkSetup{system: dialect + padding(2000), tools: []string{"search"}})
		client.say("Research this.")
		var headers []http.Header
		for range 20 {
			turn := mustNext(t, client, "m", stream)
			for _, call := range turn.calls {
				client.answer(call, padding(300))
			}
			headers = append(headers, turn.header)
		}
		for _, header := range headers {
			record := g.Record(header)
			cost, saved = cost+record.Get("cost_usd").Float(), saved+record.Get("savings.prompt_cache_usd").Float()
		}
		return cost, saved
	}
	for dialect, stream := range map[string]bool{"chat": false, "messages": true, "responses": true} {
		without, _ := spend(t, "off-key", dialect, stream)
		with, saved := spend(t, "auto-key", dialect, stream)
		t.Logf("%s, simulated: input costs $%.4f without and $%.4f with, which is %.1f%% less", dialect, without, with, 100*(1-with/without))
		if with > 0.4*without || math.Abs(without-with-saved) > 1e-9 {
			t.Errorf("%s: the cost went from %v to %v, and the ledger claims a saving of %v", dialect, without, with, saved)
		}
	}
}

func TestCacheMarksGoOnlyWhereTheyAreLikelyToPay(t *testing.T) {
	t.Parallel()
	g, up := serveAnthropic(t, inputOnly, fake.Anthropic(fake.WithPromptCache(fake.Says("ok"))))
	g.Key = "auto-key"
	marks := func() int { return strings.Count(lastSeen(up).JSON.Raw, "cache_control") }

	g.Record(g.Chat(question("m", padding(5000), "")).Header).Want(200, "savings.prompt_cache_usd", "0", "status", "200")
	if marks() > 0 {
		t.Error("a lone request without tools was marked")
	}
	if wasted := g.Record(g.Chat(question("m", padding(5000), weatherTool)).Header); wasted.Get("savings.prompt_cache_usd").Float() >= 0 {
		t.Errorf("a write that nobody read shows as no loss: %.500s", wasted.Body)
	}

	block := func(ttl string) string {
		return fmt.Sprintf(`{"type":"text","text":%q,"cache_control":{"type":"ephemeral","ttl":%q}}`, padding(2000), ttl)
	}
	own := fmt.Sprintf(`{"model":"m","max_tokens":9,"messages":[{"role":"user","content":[%s,%s,%[2]s,%[2]s]},{"role":"assistant","content":"ok"},%s]}`,
		block("1h"), block("5m"), userSays("more"))
	for _, path := range []string{"/v1/chat/completions", "/v1/messages"} {
		g.Record(g.Post(path, own).Want(200).Header).Want(200, "savings.prompt_cache_usd", "0")
		if got := lastSeen(up).JSON.Get("messages.0.content.#.cache_control.ttl").Raw; marks() != 4 || got != `["1h","5m","5m","5m"]` {
			t.Errorf("%s: the client's four marks became %d, with the lifetimes %s", path, marks(), got)
		}
	}

	ask := fmt.Sprintf(`{"model":"m","messages":[{"role":"system","content":"Be brief."},%s]%s}`, userSays(padding(3000)), weatherTool)
	late := g.Chat(continued(ask, g.Chat(ask), userSays("again"), `{"role":"system","content":"Use metres."}`)).Want(200)
	if sent := lastSeen(up).JSON; late.Get("usage.prompt_tokens_details.cached_tokens").Int() < 3000 || !strings.Contains(sent.Get("messages").Raw, "Use metres.") {
		t.Errorf("a late system message broke the cache: %s", late.Body)
	}
}

func TestOpenAIGetsOneCacheKeyForAConversation(t *testing.T) {
	t.Parallel()
	g, up := serveAgents(t, "", forecaster)
	for _, model := range []string{"plain", "reasoner"} {
		keyFor := func(ask string) (*harness.Reply, string) {
			reply := g.Chat(ask).Want(200)
			return reply, lastSeen(up[model]).JSON.Get("prompt_cache_key").Str
		}
		ask := question(model, padding(2000), weatherTool)
		reply, first := keyFor(ask)
		_, second := keyFor(answered(ask, reply, "sun"))
		_, lone := keyFor(question(model, padding(2000), ""))
		_, own := keyFor(question(model, padding(2000), weatherTool+`,"prompt_cache_key":"mine"`))
		if first == "" || second != first || lone != "" || own != "mine" {
			t.Errorf("%s got the keys %q", model, []string{first, second, lone, own})
		}
	}
}

func TestSavingsAddUpNetOfRetriesRepairsAndSummaries(t *testing.T) {
	t.Parallel()
	model := fake.Anthropic(fake.WithPromptCache(func(c *fake.Conversation) fake.Turn {
		if len(c.Tools) > 0 {
			return learner(c)
		}
		return fake.Turn{Text: "ok"}
	}))
	broken := harness.Events(`{"type":"message_start","message":{"content":[],"usage":{"input_tokens":1000}}}`, `{"type":"error","error":{"type":"overloaded_error"}}`)
	g, _ := serveAnthropic(t, `
retry: {base_delay: 1ms}
policy: {tool_arguments: repair, context: summarize, response_cache: {ttl: 1h}}
models:
  - {name: cheap, provider: up, context_window: 16000, price: {input: 1, cached_input: 0.1, cache_write: 1.25, output: 5}}
  - {name: dear, provider: up, price: {input: 10, output: 50}}
routes: [{name: auto, baseline: dear, tiers: {simple: {models: [cheap]}, complex: {models: [cheap]}}}]`, broken, model)

	sources := []string{"routing", "prompt_cache", "response_cache"}
	totals := map[string]float64{}
	for _, tt := range []struct{ name, ask, signs string }{
		{"a retry", question("cheap", "retried", streamed), "-00"},
		{"a route", question("auto", "hi", ""), "+00"},
		{"a repeat", question("auto", "hi", ""), "00+"},
		{"a repair", question("cheap", "go", weatherTool), "-00"},
		{"a failure", question("auto", "hopeless", weatherTool), "-00"},
		{"a cache write", longChat("cheap", 5, "first"), "0-0"},
		{"a cache read", longChat("cheap", 5, "second"), "0+0"},
		{"a summary", longChat("cheap", 20, "last"), "--0"},
	} {
		record := g.Record(g.Chat(tt.ask).Header)
		signs, rest := "", record.Get("baseline_cost_usd").Float()-record.Get("cost_usd").Float()
		for _, source := range sources {
			saving := record.Get("savings." + source + "_usd").Float()
			signs += map[[2]bool]string{{}: "0", {true, false}: "-", {false, true}: "+"}[[2]bool{saving < 0, saving > 0}]
			rest, totals[source] = rest-saving, totals[source]+saving
		}
		if signs != tt.signs || math.Abs(rest) > 1e-12 {
			t.Errorf("%s saved %s, want %s, and %v is unexplained: %s", tt.name, signs, tt.signs, rest, record.Body)
		}
	}
	report := g.Admin("GET", "/admin/usage?by=key", "")
	for _, source := range sources {
		ledger, metric := report.Get("data.0."+source+"_savings_usd").Float(), metricValue(g, fmt.Sprintf("gateway_savings_usd{source=%q}", source))
		if math.Abs(ledger-totals[source]) > 1e-12 || math.Abs(metric-totals[source]) > 1e-12 {
			t.Errorf("%s saved %v, but the report says %v and the metrics %v", source, totals[source], ledger, metric)
		}
	}
}
