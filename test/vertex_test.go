package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const vertexProviders = `providers:
  - {name: google, type: vertex, project: acme, base_url: %[1]q, api_key: %[2]s}
  - {name: belgium, type: vertex, project: acme, region: europe-west1, base_url: %[1]s/v1, api_key: %[2]s}
  - {name: express, type: vertex, base_url: %[1]q, api_key: %[2]s}
`

func serveVertex(t *testing.T, more string, answer harness.Answer) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, answer)
	return harness.Start(t, "%s", fmt.Sprintf(vertexProviders, up.URL, fake.APIKey)+more), up
}

func TestVertexFindsEachModelAndItsPrice(t *testing.T) {
	t.Parallel()
	const global, belgium = "/v1/projects/acme/locations/global", "/v1/projects/acme/locations/europe-west1"
	g, up := serveVertex(t, "", fake.Vertex(func(*fake.Conversation) fake.Turn {
		return fake.Turn{Text: "Hello", Usage: fake.Usage{Prompt: 1000, Completion: 100}}
	}))
	for _, tt := range []struct{ model, path, cost string }{
		{"google/gemini-3.5-flash", global + "/publishers/google/models/gemini-3.5-flash:generateContent", "0.0024"},
		{"gemini-2.5-flash", global + "/publishers/google/models/gemini-2.5-flash:generateContent", "0.00055"},
		{"belgium/publishers/google/models/gemini-3.5-flash", belgium + "/publishers/google/models/gemini-3.5-flash:generateContent", "0.00264"},
		{"express/gemini-3.5-flash", "/v1/publishers/google/models/gemini-3.5-flash:generateContent", "0.0024"},
		{"google/claude-haiku-4-5@20251001", global + "/publishers/anthropic/models/claude-haiku-4-5@20251001:rawPredict", "0.0015"},
		{"belgium/claude-haiku-4-5-20251001", belgium + "/publishers/anthropic/models/claude-haiku-4-5@20251001:rawPredict", "0.00165"},
	} {
		reply := g.Chat(question(tt.model, "Hi", "")).Want(200, "choices.0.message.content", "Hello", "header:x-gateway-cost-usd", tt.cost)
		if path := lastSeen(up).URL.Path; reply.Status == 200 && path != tt.path {
			t.Errorf("%s went to %s", tt.model, path)
		}
	}
}

func TestVertexBillsTheTypeOfTraffic(t *testing.T) {
	t.Parallel()
	reply := func(traffic string) harness.Answer {
		return harness.JSON(200, `{"candidates":[{"content":{"parts":[{"text":"Hello"}]},"finishReason":"STOP"}],
			"usageMetadata":{"promptTokenCount":1000,"candidatesTokenCount":100,"trafficType":"`+traffic+`"}}`)
	}
	costs := map[string]string{"ON_DEMAND": "0.0012", "ON_DEMAND_PRIORITY": "0.0024", "PROVISIONED_THROUGHPUT": "0.00012"}
	answers := map[string]harness.Answer{}
	for traffic := range costs {
		answers[traffic] = reply(traffic)
	}
	g, _ := serveVertex(t, `models: [{name: m, provider: belgium, upstream_model: gemini-3.5-flash,
  price: {input: 1, output: 2, service_tiers: {priority: {input: 2, output: 4}, provisioned_throughput: {input: 0.1, output: 0.2}}}}]`,
		byField("contents.0.parts.0.text", answers))
	for traffic, cost := range costs {
		g.Chat(question("m", traffic, "")).Want(200, "header:x-gateway-cost-usd", cost)
	}
}

func TestVertexGetsOnlyWhatItsClaudeTakes(t *testing.T) {
	t.Parallel()
	const model = "google/claude-sonnet-5-5"
	g, up := serveVertex(t, "", fake.Vertex(fake.Says("Hello")))
	reply := g.Post("/v1/messages?beta=true", question(model, "Hi", `,"max_tokens":99,"service_tier":"auto",
		"tools":[{"type":"web_fetch_20250910","name":"web_fetch"},{"type":"web_search_20250305","name":"web_search"}]`),
		"Anthropic-Version", "2023-06-01", "Anthropic-Beta", "oauth-2025-04-20, interleaved-thinking-2025-05-14,prompt-caching-scope-2026-01-05")
	reply.Want(200, "content.0.text", "Hello")
	for _, note := range []string{"service_tier=dropped", "tools.web_fetch_20250910=dropped", "anthropic-beta=some_dropped"} {
		if adjusted := reply.Header.Get("X-Gateway-Adjusted"); !strings.Contains(adjusted, note) {
			t.Errorf("%s is missing from %s", note, adjusted)
		}
	}
	sent := lastSeen(up)
	if sent.Header.Get("Anthropic-Beta") != "interleaved-thinking-2025-05-14" || sent.JSON.Get("tools.#.name").Raw != `["web_search"]` {
		t.Errorf("Vertex got %v %s", sent.Header["Anthropic-Beta"], sent.Text)
	}

	g.Chat(imageAt(model)).Want(400, "error.param", "messages[0]")
	g.Post("/v1/messages", question(model, "Hi", `,"max_tokens":99,"inference_geo":"us"`)).Want(400)
	if calls := len(up.Seen()); calls != 1 {
		t.Errorf("Vertex had %d calls, of which it would refuse all but one", calls)
	}
}

func imageAt(model string) string {
	return fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://example.com/cat"}}]}]}`, model)
}

func TestAnImageAtAURLGoesWhereItCanBeFetched(t *testing.T) {
	t.Parallel()
	g, up := serveVertex(t, "models: [{name: m, provider: google, upstream_model: claude-sonnet-5-5, fallbacks: [google/gemini-3.8-flash]}]",
		fake.Vertex(fake.Says("A cat")))
	g.Chat(imageAt("m")).Want(200, "choices.0.message.content", "A cat")
	if sent := lastSeen(up); sent.JSON.Get("contents.0.parts.0.fileData.fileUri").Str != "https://example.com/cat" {
		t.Errorf("Vertex got %s", sent.Text)
	}
}

func TestCloudsCountTokens(t *testing.T) {
	t.Parallel()
	foundry := harness.NewUpstream(t, fake.Foundry(fake.Says("")))
	g, _ := serveVertex(t, fmt.Sprintf("  - {name: azure, type: azure, base_url: '%s/openai/v1?api-version=preview', api_key: %s}\n", foundry.URL, fake.APIKey),
		fake.Vertex(fake.Says("")))
	for _, model := range []string{"google/claude-sonnet-5-5", "google/gemini-3.8-flash", "azure/claude-sonnet-5-5"} {
		more := `,"system":"Be brief.","tools":[{"name":"now","input_schema":{"type":"object"}}],"tool_choice":{"type":"auto"}`
		g.Post("/v1/messages/count_tokens", question(model, "Hi", more)).Want(200, "input_tokens", "42")
		g.Post("/v1beta/models/"+model+":countTokens", `{"contents":[{"parts":[{"text":"Hi"}]}]}`).Want(200, "totalTokens", "42")
		g.Post("/v1/models/"+model+":countTokens", `{"generateContentRequest":{"model":"models/other","contents":[{"parts":[{"text":"Hi"}]}],
			"systemInstruction":{"parts":[{"text":"Be brief."}]},"tools":[{"functionDeclarations":[{"name":"now"}]}],
			"toolConfig":{"functionCallingConfig":{"mode":"AUTO"}},"safetySettings":[]}}`).Want(200, "totalTokens", "42")
	}
}

func TestAFoundryResourceIsProbedWhateverPathItsAddressHas(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, harness.JSON(200, `{"data":[]}`))
	for _, path := range []string{"", "/anthropic", "/anthropic/v1", "/anthropic/v1/messages"} {
		sh := shell{t: t, dir: t.TempDir()}
		sh.write("gateway.yaml", fmt.Sprintf("providers: [{name: azure, type: azure, base_url: %q, api_key: k}]", up.URL+path))
		sh.configured(0, "check", "--probe")
		if got := lastSeen(up).URL.Path; got != "/openai/v1/models" {
			t.Errorf("with %q, the probe went to %s", path, got)
		}
	}
}

func TestVertexCachesClaudesPrompt(t *testing.T) {
	t.Parallel()
	g, _ := serveVertex(t, "", fake.Vertex(fake.WithPromptCache(fake.Says("Hello"))))
	request := question("google/claude-sonnet-5-5", strings.Repeat("Long. ", 2000), `,"tools":[{"type":"function","function":{"name":"now"}}]`)
	g.Chat(request).Want(200, "usage.prompt_tokens_details.cached_tokens", "0")
	if second := g.Chat(request).Want(200); second.Get("usage.prompt_tokens_details.cached_tokens").Int() < 3000 {
		t.Errorf("the prompt was not read from the cache: %s", second.Get("usage"))
	}
}

func TestVertexEmbedsByEachModelsMethod(t *testing.T) {
	t.Parallel()
	g, up := serveVertex(t, "", fake.Vertex(nil))
	for _, tt := range []struct {
		model                 string
		inputs, length, calls int
	}{
		{"text-embedding-005", 251, 1, 2},
		{"text-embedding-005", 12, 8000, 3},
		{"gemini-embedding-001", 2, 1, 2},
		{"gemini-embedding-2", 2, 1, 2},
	} {
		before, text := len(up.Seen()), strings.Repeat("a", tt.length)
		inputs := strings.Repeat(`"`+text+`",`, tt.inputs-1) + `"last"`
		g.Post("/v1/embeddings", fmt.Sprintf(`{"model":"google/%s","dimensions":2,"input":[%s]}`, tt.model, inputs)).Want(200,
			"data.#", fmt.Sprint(tt.inputs), fmt.Sprintf("data.#(index==%d).embedding", tt.inputs-1), "[4,3.75]",
			"usage.prompt_tokens", fmt.Sprint(tt.inputs*fake.TokensPerInput))
		if calls := len(up.Seen()) - before; calls != tt.calls {
			t.Errorf("%+v took %d calls", tt, calls)
		}
	}
	for model, path := range map[string]string{"text-embedding-005": "instances.0.task_type", "gemini-embedding-2": "embedContentConfig.taskType"} {
		g.Post("/v1beta/models/google/"+model+":embedContent", `{"content":{"parts":[{"text":"a"}]},"taskType":"RETRIEVAL_QUERY"}`).Want(200, "embedding.values.#", "3")
		if sent := lastSeen(up); sent.JSON.Get(path).Str != "RETRIEVAL_QUERY" {
			t.Errorf("%s got %s", model, sent.Text)
		}
	}
	g.Post("/v1/embeddings", fmt.Sprintf(`{"model":"google/text-embedding-005","input":%q}`, strings.Repeat("a", 9000))).
		Want(200, "header:x-gateway-adjusted", "input=truncated")
}
