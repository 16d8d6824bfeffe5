//go:build console

package console

import (
	"testing"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

const fleetOfTwo = `redis: {url: %q}
database: {url: %q}
budget: {usd: 100, period: month}
providers: [{name: up, type: openai, base_url: "%s/v1", api_key: ` + fake.APIKey + `}]
models: [{name: small, provider: up, price: {input: 100, cached_input: 100, output: 200}}]
`

func twoReplicas(t *testing.T, shared *tab) {
	settings := []any{testservers.Redis(t).PatientURL, testservers.Postgres(t).URL, harness.NewUpstream(t, fake.OpenAI(assistant)).URL}
	one, other := harness.Start(t, fleetOfTwo, settings...), harness.Start(t, fleetOfTwo, settings...)
	other.Key = one.Admin("POST", "/admin/keys", `{"name":"shop","budget":{"usd":5}}`).Want(201).Get("key").String()
	harness.Eventually(t, "the other replica has the key", func() bool {
		return other.Admin("GET", "/admin/limits", "").Get("keys.0.name").String() == "shop"
	})
	served := other.Chat(hello("small")).Want(200)
	refused := other.Chat(hello("small"), "Authorization", "Bearer guessed").Want(401)

	// The replica that served nothing shows what the other did, but for health, which is its own.
	b := shared.on(t, one)
	b.sees(".stats .card", "Spend", "$0.014")
	b.visit("limits")
	b.sees("tr", "shop", "$0.014 of $5.00")
	b.sees("tr", "The whole gateway", "$0.014 of $100.00")
	b.sees("tr", "small", "Not called yet")
	b.open(one, served)
	b.sees(".timeline li", "Model call", "small")
	b.open(one, refused)
	b.sees(".notice", "the API key is not valid")

	one.Key = other.Key
	other.Record(one.Chat(hello("small")).Want(200).Header)
	b = shared.on(t, other)
	b.sees(".stats .card", "Spend", "$0.028")
	b.visit("limits")
	b.sees("tr", "shop", "$0.028 of $5.00")
	b.sees("tr", "small", "Healthy")
}
