package test

import (
	"strings"
	"testing"

	"drover/test/harness"
)

// centModels is two providers with a model each, and a second model at the first. A reply costs a cent a token.
const centModels = `
providers:
  - {name: east, type: compatible, base_url: "%[1]s"PROVIDER}
  - {name: west, type: compatible, base_url: "%[1]s"}
x-cent: &cent {max_output_tokens: 50, price: {input: 0, output: 10000}}
models:
  - {<<: *cent, name: first, provider: eastMODEL}
  - {<<: *cent, name: beside, provider: east}
  - {<<: *cent, name: spare, provider: west}
routes: [{name: auto, tiers: {simple: {models: [first]}, complex: {models: [spare]}}}]
`

func TestBudgetsOfTheGatewayAProviderAndAModel(t *testing.T) {
	t.Parallel()
	const budget = "budget: {usd: 2, period: month}"
	for _, tt := range []struct {
		name, config, state, message string
		// The statuses of the other model at the provider, and of the route, once the budget is spent.
		beside, auto int
	}{
		{"gateway", centModels + budget, "gateway", "the gateway has", 429, 429},
		{"provider", strings.Replace(centModels, "PROVIDER", ", "+budget, 1), "providers.0", `provider "east" has`, 429, 200},
		{"model", strings.Replace(centModels, "MODEL", ", "+budget, 1), "models.0", `model "first" has`, 200, 200},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			up := harness.NewUpstream(t, usesTokens(30))
			g := harness.Start(t, strings.NewReplacer("PROVIDER", "", "MODEL", "").Replace(tt.config), up.URL)
			// Six replies of 30 cents leave 20, to which the seventh is capped.
			if codes := stampede(30, func(int) *harness.Reply { return g.Chat(question("first", "go", "")) }); codes[""] != 7 || codes["insufficient_quota"] != 23 {
				t.Errorf("the replies were %v", codes)
			}
			g.Kill()
			g.Run()
			if message := g.Chat(question("east/first", "go", "")).Want(429).Get("error.message").Str; !strings.HasPrefix(message, tt.message) {
				t.Errorf("the refusal is %q", message)
			}
			g.Admin("GET", "/admin/limits", "").Want(200, tt.state+".budget.spent_usd", "2")
			g.Chat(question("beside", "go", "")).Want(tt.beside)
			if reply := g.Chat(question("auto", "go", "")).Want(tt.auto); tt.auto == 200 {
				reply.Want(200, "header:x-gateway-model", "spare")
			}
		})
	}
}

func TestAModelsBudgetCountsItsCallsInRequestsThatAnotherAnswered(t *testing.T) {
	t.Parallel()
	failsAfterUse := harness.Events(`{"choices":[],"usage":{"prompt_tokens":1,"completion_tokens":20}}`, `{"error":{"message":"overloaded","code":503}}`)
	up := harness.NewUpstream(t, byField("model", map[string]harness.Answer{"first": failsAfterUse, "spare": usesTokens(30)}))
	config := strings.NewReplacer("PROVIDER", ", budget: {usd: 9}", "MODEL", ", fallbacks: [spare], budget: {usd: 9}", "provider: west}", "provider: west, budget: {usd: 9}}")
	g := harness.Start(t, config.Replace(centModels), up.URL)
	g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-model", "spare", "header:x-gateway-cost-usd", "0.5")
	for range 2 { // As counted live, and then as read from the ledger.
		g.Admin("GET", "/admin/limits", "").Want(200, "models.0.budget.spent_usd", "0.2", "providers.0.budget.spent_usd", "0.2", "models.2.budget.spent_usd", "0.3")
		g.Kill()
		g.Run()
	}
}

func TestAModelWithoutAPriceCannotEscapeTheGatewaysBudget(t *testing.T) {
	t.Parallel()
	g, up := serve(t, "budget: {usd: 2}", saysHello)
	g.Chat(question("up/unpriced", "go", "")).Want(403)
	if len(up.Seen()) != 0 {
		t.Error("it was called")
	}
}
