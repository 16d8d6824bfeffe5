package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/harness"
)

func TestDeploymentsServeFromTheLowestOrderUp(t *testing.T) {
	t.Parallel()
	g, up := serve(t, `
models:
  - name: m
    deployments:
      - {provider: up, upstream_model: third, order: 3, weight: 100}
      - {provider: up, upstream_model: second, order: 2}
      - {provider: up, upstream_model: first, order: 1, limits: {rpm: 10}}`, saysHello)
	for i := range 12 {
		g.Chat(question("m", fmt.Sprint("question ", i), "")).Want(200)
	}
	if first, third := callsTo(up, "first"), callsTo(up, "third"); first < 10 || third != 0 {
		t.Errorf("the first got %d calls, and the third %d", first, third)
	}
}

func TestContextFallbacksServeOnlyAPromptThatIsTooLong(t *testing.T) {
	t.Parallel()
	tooLong := harness.JSON(400, `{"error":{"message":"This model's maximum context length is 1000 tokens.","code":"context_length_exceeded"}}`)
	g, up := serve(t, `
retry: {max_attempts: 1}
models:
  - {name: small, provider: up, context_window: 1000, context_fallbacks: [large]}
  - {name: large, provider: up, context_window: 100000}`,
		byField("model", map[string]harness.Answer{"large": saysHello, "small": byQuestion(map[string]harness.Answer{"close": tooLong, "down": isOverloaded})}))
	g.Chat(question("small", "down", "")).Want(503)
	if callsTo(up, "large") != 0 {
		t.Error("an outage went to the context fallback")
	}
	g.Chat(question("small", "close", "")).Want(200, "header:x-gateway-model", "large")
	g.Chat(question("small", strings.Repeat("word ", 4000), "")).Want(200, "header:x-gateway-model", "large")
	if calls := callsTo(up, "small"); calls != 2 {
		t.Errorf("the small model got %d calls, though one prompt was plainly too long", calls)
	}
}
