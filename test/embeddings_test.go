package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"

	"drover/test/fake"
	"drover/test/harness"
)

const embedder = "models: [{name: e, provider: up, context_window: 100, price: {input: 1000, output: 0}}]\n"

func embed(g *harness.Gateway, model, input, more string) *harness.Reply {
	return g.Post("/v1/embeddings", fmt.Sprintf(`{"model":%q,"input":%s%s}`, model, input, more))
}

func repeated(item string, times int) string {
	return "[" + strings.Join(slices.Repeat([]string{item}, times), ",") + "]"
}

func TestEmbeddingsWorkOnEachProvider(t *testing.T) {
	for _, tt := range []struct {
		kind, tokens, cost, estimated string
		upstream                      harness.Answer
	}{
		{"openai", "5", "0.005", "false", fake.OpenAI(nil)},
		{"azure", "5", "0.005", "false", fake.Azure(nil)},
		{"gemini", "6", "0.006", "true", fake.Gemini(nil)},
	} {
		t.Run(tt.kind, func(t *testing.T) {
			g, _, client := serveFake(t, tt.kind, embedder, tt.upstream)
			got, err := client.Embeddings.New(t.Context(), openai.EmbeddingNewParams{
				Model: "e", Dimensions: openai.Int(2), Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: []string{"a", "bcd"}},
			})
			if err != nil || len(got.Data) != 2 || got.Data[1].Index != 1 || !slices.Equal(got.Data[1].Embedding, []float64{3, 2.75}) {
				t.Fatalf("%+v, %v", got, err)
			}
			reply := g.Post("/embeddings", `{"model":"e","input":"hello","dimensions":1,"encoding_format":"base64","gateway":{}}`)
			reply.Want(200, "data.0.embedding", "AACgQA==", "usage.prompt_tokens", tt.tokens, "usage.cost", tt.cost)
			g.Record(reply.Header).Want(200, "prompt_tokens", tt.tokens, "completion_tokens", "0", "cost_usd", tt.cost, "estimated", tt.estimated)
		})
	}
}

func TestEmbeddingWindowHoldsEachInputApart(t *testing.T) {
	g, _, _ := serveFake(t, "compatible", embedder, fake.OpenAI(nil))
	embed(g, "e", repeated(`"`+strings.Repeat("word", 90)+`"`, 20), "").Want(200, "data.#", "20")
	embed(g, "e", repeated(repeated("100257", 100), 20), "").Want(200, "data.#", "20")
	embed(g, "e", repeated("1", 200), "").Want(400, "error.code", "context_length_exceeded", "error.param", "input")
}

func TestEmbeddingsAreLimited(t *testing.T) {
	g, _, _ := serveFake(t, "openai", embedder+"keys: [{name: k, key: any-key, limits: {rpm: 1, tpm: 150, max_wait: 0s}}]", fake.OpenAI(nil))
	embed(g, "e", repeated(repeated("1", 90), 2), "").Want(400, "error.code", "request_exceeds_limit")
	embed(g, "e", `"a"`, "").Want(200)
	embed(g, "e", `"a"`, "").Want(429, "error.code", "rate_limit_exceeded")
}

func TestEmbeddingsAreRefusedByName(t *testing.T) {
	up := harness.NewUpstream(t, fake.Gemini(nil))
	g := harness.Start(t, `
providers: [{name: up, type: gemini, base_url: %[1]q, api_key: k}, {name: other, type: anthropic, base_url: %[1]q, api_key: k}]
routes: [{name: auto, tiers: {simple: {models: [gemini-2.5-flash]}, moderate: {models: [gemini-2.5-flash]}, complex: {models: [gemini-2.5-pro]}}}]
`, up.URL)
	const model = "gemini-embedding-001"
	for _, tt := range []struct{ model, input, more, param string }{
		{"auto", `"a"`, "", "model"},
		{"other/unknown", `"a"`, "", "model"},
		{model, `[1,2]`, "", "input"},
		{model, repeated(`"a"`, 2049), "", "input"},
		{model, `[]`, "", "input"},
		{model, `["a",""]`, "", "input[1]"},
		{model, `[[1,"a"]]`, "", "input[0][1]"},
		{model, `"a"`, streamed, "stream"},
		{model, `"a"`, `,"dimensions":-1`, "dimensions"},
		{model, `"a"`, `,"encoding_format":"hex"`, "encoding_format"},
	} {
		embed(g, tt.model, tt.input, tt.more).Want(400, "error.param", tt.param)
	}
	if calls := len(up.Seen()); calls > 0 {
		t.Errorf("%d refused requests went upstream", calls)
	}
}

func TestMissingEmbeddingIsAnError(t *testing.T) {
	g, _ := serve(t, embedder+"retry: {max_attempts: 1}", harness.JSON(200, `{"data":[{"embedding":[1]}]}`))
	embed(g, "e", `["a","b"]`, "").Want(502, "error.code", "upstream_error")
}
