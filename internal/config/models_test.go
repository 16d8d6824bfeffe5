package config

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/providers"
)

func TestProviders(t *testing.T) {
	c := parse(t, `
timeouts: {connect: 3s}
providers:
  - {name: a, type: anthropic, base_url: "https://api.anthropic.com/", api_keys: [k1, k2], timeouts: {idle: 5}}
  - {name: b, type: azure, base_url: "https://x.example/openai/?api-version=2024-10-21", headers: {X.Team-ID: Ab}}
  - {name: c, type: gemini}
`)
	a, b := c.Providers[0], c.Providers[1]
	equal(t, "a bare default host", a.BaseURL, "https://api.anthropic.com/v1")
	equal(t, "pool", a.APIKeys, []string{"k1", "k2"})
	equal(t, "timeouts", a.Timeouts, providers.Timeouts{Connect: 3 * time.Second, Idle: 5 * time.Second})
	equal(t, "query", []string{b.BaseURL, b.Query}, []string{"https://x.example/openai", "api-version=2024-10-21"})
	equal(t, "no key", b.APIKeys, []string{""})
	equal(t, "headers", b.Headers, http.Header{"X.team-Id": {"Ab"}})
	equal(t, "default", c.Providers[2].BaseURL, "https://generativelanguage.googleapis.com/v1beta")
}

func TestAConfiguredPriceKeepsWhatStillFitsOfTheCatalogues(t *testing.T) {
	for entry, want := range map[string]string{
		"name: gpt-5.5": "{5 0.5 5 30} [{272000 {10 1 10 45}}]",
		"name: gpt-5.5, price: {input: 5, output: 30}": "{5 0.5 5 30} [{272000 {10 1 10 45}}]",
		"name: gpt-5.5, price: {output: 20}":           "{5 0.5 5 20} []",
		"name: gpt-5.5, price: {input: 1, output: 2}":  "{1 1 1 2} []",
		"name: gpt-5.5, price: {input: 0, output: 0}":  "{0 0 0 0} []",
		"name: m, price: {input: 0.02}":                "{0.02 0.02 0.02 0.02} []",
		"name: m, like: gpt-4o":                        "{2.5 1.25 2.5 10} []",
		"name: m, price: {input: 2, cached_input: 0.2, output: 10, above: [{tokens: 9, input: 8}, {tokens: 5, input: 4, output: 15}]}": "{2 0.2 2 10} [{5 {4 0.4 4 15}} {9 {8 0.8 8 10}}]",
	} {
		p := parse(t, openAI+"models: [{provider: openai, "+entry+"}]").Models[0].Deployments[0].Price
		equal(t, entry, fmt.Sprint(textRates(p.Rates), longPrompts(p)), want)
	}
}

func textRates(r billing.Rates) any {
	return struct{ Input, Cached, Write, Output billing.Money }{r.Input, r.CachedInput, r.CacheWrite, r.Output}
}

func longPrompts(p *billing.Price) (tiers []any) {
	for _, tier := range p.Above {
		tiers = append(tiers, struct{ Tokens, Rates any }{tier.Tokens, textRates(tier.Rates)})
	}
	return tiers
}

func TestAnUnknownPriceIsNeverZero(t *testing.T) {
	if d := resolve(t, parse(t, openAI), "openai/new").Model.Deployments[0]; d.Price != nil || d.GuessedPrice {
		t.Errorf("price %+v", d.Price)
	}
	c := parse(t, openAI+"unknown_price: {input: 10, output: 50}")
	for name, want := range map[string]string{"openai/new": "{10 10 10 50} true", "gpt-4o": "{2.5 1.25 2.5 10} false"} {
		d := resolve(t, c, name).Model.Deployments[0]
		equal(t, name, fmt.Sprint(textRates(d.Price.Rates), d.GuessedPrice), want)
	}
}

const pooled = `
providers:
  - {name: openai, type: openai}
  - {name: east, type: azure, base_url: "https://east.example"}
models:
  - {name: single, upstream_model: gpt-4o, limits: {rpm: 5}, fallbacks: [pooled, o3]}
  - name: pooled
    price: {input: 2, output: 10}
    limits: {rpm: 7}
    context_window: 9000
    quirks: {no_images: true, efforts: [high, low]}
    fallbacks: [single]
    deployments:
      - {provider: openai, upstream_model: gpt-5.5, weight: 3, limits: {tpm: 500}, api: responses}
      - {provider: east, upstream_model: mine, like: gpt-5.5, price: {input: 3, output: 9}, quirks: {no_images: false}}
`

func TestDeploymentsInheritFromTheirModel(t *testing.T) {
	c := parse(t, pooled)
	single, pool := c.Models[0], c.Models[1]
	equal(t, "single", []any{single.Limits, single.Deployments[0].ID, single.Deployments[0].Limits}, []any{Limits{}, "single", Limits{RPM: 5}})
	equal(t, "fallbacks", []any{single.Fallbacks[0] == pool, single.Fallbacks[1].Name}, []any{true, "o3"})
	equal(t, "shared limits", pool.Limits, Limits{RPM: 7})
	for i, want := range [][]any{
		{"pooled@openai/gpt-5.5", 3, Limits{TPM: 500}, chat.Responses, "2", true},
		{"pooled@east/mine", 1, Limits{}, chat.API(""), "3", false},
	} {
		d := pool.Deployments[i]
		equal(t, "deployment", []any{d.ID, d.Weight, d.Limits, d.API, d.Price.Input.String(), d.Traits.NoImages}, want)
		equal(t, d.ID, []any{d.Traits.ContextWindow, d.Traits.MaxInput, d.Traits.ToolsNeedResponses, d.Traits.Efforts},
			[]any{9000, 0, true, []string{"low", "high"}})
	}
}
