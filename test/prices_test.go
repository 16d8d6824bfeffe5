package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/test/harness"
)

// billedBy starts a gateway with one provider of a type, whose models are priced by the catalogue unless config says otherwise.
func billedBy(t *testing.T, kind, config string, answers ...harness.Answer) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, answers...)
	return harness.Start(t, "providers: [{name: up, type: %s, base_url: %q, api_key: k}]\n%s", kind, up.URL, config), up
}

func claudeSays(content, stop, usage string) harness.Answer {
	return harness.JSON(200, `{"id":"m1","type":"message","role":"assistant","model":"x","content":[`+content+`],`+stop+`,"usage":`+usage+`}`, "Request-Id", "req_7")
}

const (
	claudeText = `{"type":"text","text":"Hello"}`
	endsTurn   = `"stop_reason":"end_turn"`
)

func TestAnthropicIsBilledAsItBills(t *testing.T) {
	t.Parallel()
	const tokens = `"input_tokens":1000,"output_tokens":100`
	refuses := func(category string) string {
		return `"stop_reason":"refusal","stop_details":{"type":"refusal","category":` + category + `}`
	}
	fallsBack := func(category string) harness.Answer {
		return claudeSays(`{"type":"fallback","trigger":{"type":"refusal","category":"`+category+`"}},`+claudeText, endsTurn, `{`+tokens+`,"iterations":[
			{"type":"message","model":"claude-opus-5","input_tokens":1000,"output_tokens":0},{"type":"fallback_message","model":"claude-haiku-4-5-20251001",`+tokens+`}]}`)
	}
	const fallbacks, advisor = `,"fallbacks":[{"model":"claude-haiku-4-5"}]`, `,"tools":[{"type":"advisor_20260301","name":"advisor","model":"claude-fable-5-1"}]`
	cases := []struct {
		name, more, cost string
		answer           harness.Answer
	}{
		{"standard", "", "0.0075", claudeSays(claudeText, endsTurn, `{`+tokens+`,"inference_geo":"global"}`)},
		{"fast, asked for but not granted", `,"speed":"fast"`, "0.0075", claudeSays(claudeText, endsTurn, `{`+tokens+`,"speed":"standard"}`)},
		{"fast in a region, with searches", "", "0.0365", claudeSays(claudeText, endsTurn,
			`{`+tokens+`,"speed":"fast","inference_geo":"us","server_tool_use":{"web_search_requests":2,"web_fetch_requests":5}}`)},
		{"a free refusal", "", "0", claudeSays("", refuses(`"cyber"`), `{"input_tokens":1000,"output_tokens":0}`)},
		{"a billed refusal", "", "0.005", claudeSays("", refuses(`"bio"`), `{"input_tokens":1000,"output_tokens":0}`)},
		{"a late refusal", "", "0.0075", claudeSays(claudeText, refuses("null"), `{`+tokens+`}`)},
		{"a fallback after a free refusal", fallbacks, "0.0015", fallsBack("cyber")},
		{"a fallback after a billed refusal", fallbacks, "0.0065", fallsBack("bio")},
		{"the provider's own fallback", `,"fallbacks":"default"`, "0.0015", fallsBack("cyber")},
		{"a fallback that only the reply's model tells of", fallbacks, "0.0015",
			harness.JSON(200, `{"id":"m1","model":"claude-haiku-4-5-20251001","content":[`+claudeText+`],`+endsTurn+`,"usage":{`+tokens+`}}`, "Request-Id", "req_7")},
		{"a fallback that only its block tells of", fallbacks, "0.0015",
			claudeSays(`{"type":"fallback","to":{"model":"claude-haiku-4-5"}},`+claudeText, endsTurn, `{`+tokens+`}`)},
		{"an advisor", advisor, "0.0225", claudeSays(claudeText, endsTurn,
			`{`+tokens+`,"iterations":[{"type":"message",`+tokens+`},{"type":"advisor_message","model":"claude-fable-5-1",`+tokens+`}]}`)},
	}
	answers := map[string]harness.Answer{}
	for _, c := range cases {
		answers[c.name] = c.answer
	}
	g, _ := billedBy(t, "anthropic", "", byQuestion(answers))
	for _, c := range cases {
		reply := g.Post("/v1/messages", question("claude-opus-5", c.name, `,"max_tokens":200`+c.more)).Want(200, "usage.input_tokens", "1000")
		record := g.Record(reply.Header).Want(200, "steps.0.upstream_request_id", "req_7", "savings.routing_usd", "0")
		if got := record.Get("cost_usd").Raw; got != c.cost || reply.Get("usage.cost").Raw != c.cost {
			t.Errorf("%s: cost %s, want %s: %s", c.name, got, c.cost, record.Body)
		}
	}
	if got := g.Metric(`gateway_billed_units_total{model="claude-opus-5",provider="up",unit="web_searches"}`); got != 2 {
		t.Errorf("%v searches in the metrics", got)
	}
}

func TestAStreamedFallbackIsBilledByTheModelThatAnswered(t *testing.T) {
	t.Parallel()
	g, _ := billedBy(t, "anthropic", "", harness.Events(
		`{"type":"message_start","message":{"id":"m1","model":"claude-opus-5","content":[],"usage":{"input_tokens":1000,"output_tokens":0}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"fallback","trigger":{"type":"refusal","category":"bio"}}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":`+claudeText+`}`,
		`{"type":"content_block_stop","index":1}`,
		`{"type":"message_delta","delta":{`+endsTurn+`},"usage":{"output_tokens":100,"iterations":[{"type":"message","model":"claude-opus-5","input_tokens":1000},`+
			`{"type":"fallback_message","model":"claude-haiku-4-5","input_tokens":1000,"output_tokens":100}]}}`,
		`{"type":"message_stop"}`))
	reply := g.Post("/v1/messages", question("claude-opus-5", "go", `,"max_tokens":200,"fallbacks":[{"model":"claude-haiku-4-5"}]`+streamed)).Want(200)
	g.Record(reply.Header).Want(200, "cost_usd", "0.0065", "steps.0.upstream_model", "claude-opus-5", "steps.1.upstream_model", "claude-haiku-4-5")
}

func TestGeminisImagesAudioAndSearchesHaveTheirOwnPrices(t *testing.T) {
	t.Parallel()
	const searched = `,"groundingMetadata":{"webSearchQueries":["a","b","","a"]}`
	for _, c := range []struct{ model, candidate, usage, cost string }{
		{"gemini-3-pro-image-preview", "", `"promptTokenCount":100,"candidatesTokenCount":1320,"thoughtsTokenCount":300,"candidatesTokensDetails":[{"modality":"IMAGE","tokenCount":1120}]`, "0.1406"},
		{"gemini-2.5-flash", "", `"promptTokenCount":2000,"candidatesTokenCount":100,"promptTokensDetails":[{"modality":"AUDIO","tokenCount":1000}]`, "0.00155"},
		{"gemini-2.5-flash", searched, `"promptTokenCount":1000,"candidatesTokenCount":100`, "0.03555"},
		{"gemini-3.1-flash-lite", searched, `"promptTokenCount":1000,"candidatesTokenCount":100,"serviceTier":"flex"`, "0.0282"},
	} {
		g, _ := billedBy(t, "gemini", "", harness.JSON(200,
			`{"candidates":[{"content":{"parts":[{"text":"Hello"}]},"finishReason":"STOP"`+c.candidate+`}],"usageMetadata":{`+c.usage+`}}`))
		g.Chat(question(c.model, "go", "")).Want(200, "usage.cost", c.cost)
	}
}

func TestResponsesToolsAreBilledByUse(t *testing.T) {
	t.Parallel()
	g, _ := billedBy(t, "openai", "", harness.JSON(200, `{"id":"r1","status":"completed","service_tier":"flex","output":[
		{"id":"1","type":"web_search_call","action":{"type":"search"}},{"id":"2","type":"web_search_call","action":{"type":"open_page"}},
		{"id":"3","type":"file_search_call"},{"id":"4","type":"code_interpreter_call","container_id":"cntr_1"},{"id":"5","type":"code_interpreter_call","container_id":"cntr_1"}],
		"usage":{"input_tokens":1000,"output_tokens":100}}`))
	reply := g.Post("/v1/responses", `{"model":"gpt-6-sol","input":"go"}`).Want(200, "usage.cost", "0.044")
	g.Record(reply.Header).Want(200, "web_searches", "1", "file_searches", "1", "code_sessions", "1", "steps.0.mode", "flex")
	g.Post("/v1/responses", `{"model":"gpt-6-sol","input":"go","tools":[{"type":"code_interpreter","container":"cntr_1"}]}`).Want(200, "usage.cost", "0.014")
}

func TestConfiguredTiersUnitsAndFeesAreBilled(t *testing.T) {
	t.Parallel()
	const usage = `{"prompt_tokens":1000,"completion_tokens":100,"cost":0.0042,"prompt_tokens_details":{"audio_tokens":500},"completion_tokens_details":{"audio_tokens":50}}`
	g, _ := serve(t, `models:
  - {name: m, provider: up, price: {input: 1, output: 2, audio_input: 32, audio_output: 64, service_tiers: {priority: {input: 2, output: 4}}}}
  - {name: fee, provider: up, price: {per: {web_search: 0.02}}}
  - {name: unpriced, provider: up}`, byQuestion(map[string]harness.Answer{
		"audio":    saysHelloUsing(usage),
		"priority": harness.Events(strings.Replace(helloChunk, "{", `{"service_tier":"priority",`, 1), stopChunk, usageChunk, "[DONE]"),
		"other":    harness.JSON(200, `{"model":"fee","choices":[{"message":{"content":"a"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9}}`),
	}))
	for body, cost := range map[string]string{
		question("m", "audio", ""):                        "0.0198",
		question("unpriced", "audio", ""):                 "0.0042",
		question("m", "priority", streamed):               "0.00004",
		question("fee", "go", `,"web_search_options":{}`): "0.02",
		question("m", "other", ""):                        "0.000009",
		question("m", "other", `,"models":["fee"]`):       "0",
	} {
		if got := g.Record(g.Chat(body).Want(200).Header).Get("cost_usd").Raw; got != cost {
			t.Errorf("%s: cost %s, want %s", body, got, cost)
		}
	}
}

func TestModelsNamedInABodyObeyTheKeysList(t *testing.T) {
	t.Parallel()
	g, up := billedBy(t, "anthropic", `
models: [{name: small, provider: up, upstream_model: claude-haiku-4-5}, {name: claude-fable-5-1, provider: up, upstream_model: claude-sonnet-5}]
keys: [{name: app, key: app, models: [claude-opus-5, small, claude-fable-5-1]}, {name: thrifty, key: thrifty, budget: {usd: 100}}]`,
		claudeSays(claudeText, endsTurn, `{"input_tokens":1,"output_tokens":1}`))
	ask := func(key, more string) *harness.Reply {
		return g.Post("/v1/messages", question("claude-opus-5", "go", `,"max_tokens":200,`+more), "Authorization", "Bearer "+key)
	}
	for _, more := range []string{
		`"fallbacks":[{"model":"claude-haiku-4-5"},{"model":"claude-opus-4-8"}]`,
		`"fallbacks":[{"model":"claude-haiku-4-5","model":"claude-opus-4-8"}]`,
		`"fallbacks":[{"model":"claude-fable-5-1"}]`, // The key has this name, but for another model.
		`"fallbacks":"default"`,
		`"models":["claude-opus-4-8"]`,
		`"tools":[{"type":"advisor_20260301","name":"advisor","model":"claude-opus-4-8"}]`,
	} {
		ask("app", more).Want(403)
	}
	ask("thrifty", `"fallbacks":[{"model":"claude-unheard-of"}]`).Want(403)
	if len(up.Seen()) > 0 {
		t.Error("a refused request reached the provider")
	}
	ask("app", `"fallbacks":[{"model":"claude-haiku-4-5"}]`).Want(200)
	ask("app", `"tools":[{"name":"pick","input_schema":{"type":"object","properties":{"model":{"type":"string"}}}}]`).Want(200)
}

func TestABudgetReservesWhatTheRequestMayCost(t *testing.T) {
	t.Parallel()
	// The prompt is about 1,000 tokens, which cost a dollar. Each row would fit without what it adds.
	g, _ := billedBy(t, "anthropic", `
models:
  - {name: m, provider: up, price: {input: 1000, output: 1, regions: {us: 1.5}, service_tiers: {fast: {input: 2000, output: 2}}, per: {web_search: 0.1}}}
keys: [{name: app, key: app, budget: {usd: 1.4}}]`, claudeSays(claudeText, endsTurn, `{"input_tokens":0,"output_tokens":1}`))
	search := `,"tools":[{"type":"web_search_20250305","name":"web_search","max_uses":%d}]`
	for more, status := range map[string]int{
		"":                                      200,
		fmt.Sprintf(search, 3):                  200,
		fmt.Sprintf(search, 5):                  429,
		`,"speed":"fast"`:                       429,
		`,"inference_geo":"us"`:                 429,
		`,"cache_control":{"type":"ephemeral"}`: 200,
		`,"cache_control":{"type":"ephemeral","ttl":"1h"}`:                    429,
		`,"fallbacks":[{"model":"m"}]`:                                        429,
		`,"tools":[{"type":"advisor_20260301","name":"advisor","model":"m"}]`: 429,
	} {
		body := question("m", strings.Repeat("word", 1000), `,"max_tokens":200`+more)
		if got := g.Post("/v1/messages", body, "Authorization", "Bearer app").Status; got != status {
			t.Errorf("%s: status %d, want %d", more, got, status)
		}
	}
}

func TestPricesAreComparedWithASecondSource(t *testing.T) {
	t.Parallel()
	for _, source := range []string{
		`{"gpt-4o":{"litellm_provider":"openai","input_cost_per_token":2.5e-06,"output_cost_per_token":1.1e-05}}`,
		`[{"id":"openai","models":[{"id":"gpt-4o","prices":[{"prices":{"input_mtok":{"base":2.5},"output_mtok":11}},
			{"constraint":{"start_date":"2999-01-01"},"prices":{"input_mtok":9}}]}]}]`,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "theirs.json"), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		out, err := harness.Command(dir, nil, "prices", "compare", "theirs.json").CombinedOutput()
		text := strings.Join(strings.Fields(string(out)), " ")
		if err != nil || !strings.Contains(text, "Differences: 1.") || !strings.Contains(text, "openai gpt-4o output $10") {
			t.Errorf("%v: %s", err, out)
		}
	}
}

func TestTheAgeOfPricesAndTheModelsWithoutOneAreTold(t *testing.T) {
	t.Parallel()
	const models = "models: [{name: m, provider: up, price: {input: 1}, fallbacks: [up/spare]}]"
	g, up := serve(t, models, saysHello)
	date := g.Admin("GET", "/admin/outline", "").Want(200, "prices.unpriced.#", "1", "prices.unpriced.0", "up/spare").Get("prices.date").String()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "g.yaml"), fmt.Appendf(nil, oneProvider+models, up.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := harness.Command(dir, nil, "check", "--config", "g.yaml").CombinedOutput()
	if err != nil || date == "" || !strings.Contains(string(out), "prices are of "+date) || !strings.Contains(string(out), "up/spare") {
		t.Errorf("%v: %s", err, out)
	}
}
