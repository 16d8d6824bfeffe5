//go:build console

package console

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// hostile would show as an image and a bold word if it were ever read as markup.
const hostile = `<img src=x onerror=alert(1)><b id="injected">x</b>`

const oneModel = `providers: [{name: up, type: openai, base_url: "%s/v1", api_key: ` + fake.APIKey + `}]
models: [{name: small, provider: up, price: {input: 1, output: 2}}]
`

const everything = `log: {bodies: true}
retry: {max_attempts: 3, base_delay: 1ms, max_delay: 2ms}
providers:
  - {name: up, type: openai, base_url: "%s/v1", api_key: ` + fake.APIKey + `}
  - {name: down, type: openai, base_url: "%s/v1", api_key: ` + fake.APIKey + `}
models:
  - {name: small, provider: up, price: {input: 100, cached_input: 100, output: 200}, limits: {rpm: 600, tpm: 900000}}
  - {name: large, provider: up, price: {input: 1000, cached_input: 1000, output: 2000}, max_output_tokens: 100}
  - {name: mystery, provider: up}
  - {name: flaky, provider: down, price: {input: 1, output: 1}}
routes:
  - {name: auto, baseline: large, tiers: {simple: {models: [small]}, complex: {models: [large]}}}
  - {name: lavish, baseline: small, tiers: {simple: {models: [large]}}}
teams: [{name: retail, budget: {usd: 5000, period: month}, limits: {rpm: 600}}]
keys: [{name: shop, key: shop-secret}]
tools: [{name: get_weather, cache: {ttl: 1h}}]
prompts: [{name: support, template: "%s"}]
`

// assistant calls a tool if it has one, reports a result if it got one, and otherwise echoes.
func assistant(c *fake.Conversation) fake.Turn {
	switch {
	case len(c.Results) > 0:
		return fake.Turn{Text: "It is " + c.Results[0]}
	case len(c.Tools) > 0:
		return fake.Turn{Calls: []fake.Call{{Name: c.Tools[0], Arguments: `{"city":"Paris"}`}}}
	}
	return fake.Turn{Text: "You said: " + c.Said[len(c.Said)-1]}
}

// site is a gateway with one of everything.
type site struct {
	*harness.Gateway
	up, down string
}

func startSite(t *testing.T) site {
	s := site{
		Gateway: harness.New(t, nil, "--config", "gateway.yaml"),
		up:      harness.NewUpstream(t, fake.OpenAI(assistant)).URL,
		down:    harness.NewUpstream(t, harness.JSON(503, `{"error":{"message":`+quote(hostile)+`}}`)).URL,
	}
	s.Key = "shop-secret"
	s.writePrompt("Be brief.")
	s.Run()
	return s
}

func (s site) writePrompt(template string) { s.Configure(everything, s.up, s.down, template) }

// ask sends a request, waits until the ledger has it, and returns its id.
func (s site) ask(model, extra string, headers ...string) string {
	body := fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":%s}]%s}`, model, quote(hostile), extra)
	return s.Record(s.Chat(body, headers...).Header).Get("id").String()
}

func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return strings.TrimSpace(out.String())
}
