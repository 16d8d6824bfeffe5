//go:build console

package console

import (
	"strings"
	"syscall"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const troubles = `retry: {max_attempts: 3, base_delay: 1ms, max_delay: 2ms}
budget: {usd: 900, period: month}
providers:
  - {name: up, type: openai, base_url: "%[1]s/v1", api_key: ` + fake.APIKey + `, budget: {usd: 70}}
  - {name: down, type: openai, base_url: "%[2]s/v1", api_key: k}
  - {name: frozen, type: openai, base_url: "%[3]s/v1", api_key: k}
  - {name: lost, type: openai, base_url: "%[4]s/v1", api_key: k}
  - {name: crowded, type: openai, base_url: "%[5]s/v1", api_key: k}
unknown_price: {input: 1, output: 1}
models:
  - {name: small, provider: up, price: {input: 100, cached_input: 100, output: 200}, budget: {usd: 7}}
  - {name: broke, provider: up, budget: {usd: 0}, fallbacks: [small]}
  - {name: flaky, provider: down, fallbacks: [small]}
  - {name: hangs, provider: frozen, limits: {concurrency: 1, max_wait: 5m}}
  - {name: brief, provider: frozen, limits: {concurrency: 1, max_wait: 1100ms}}
  - {name: missing, provider: lost}
  - {name: busy, provider: crowded}
teams: [{name: retail}]
keys: [{name: shop, key: shop-secret, team: retail, user_budget: {usd: 0}}]
`

type troubled struct {
	*harness.Gateway
	frozen *harness.Upstream
}

func startTroubled(t *testing.T) troubled {
	frozen := harness.NewUpstream(t, harness.Until(nil))
	g := harness.Start(t, troubles,
		harness.NewUpstream(t, fake.OpenAI(assistant)).URL,
		harness.NewUpstream(t, harness.JSON(503, `{"error":{"message":"out of capacity"}}`)).URL,
		frozen.URL,
		harness.NewUpstream(t, harness.JSON(404, `{"detail":"Not Found"}`)).URL,
		harness.NewUpstream(t, harness.JSON(429, `{"error":{"message":"slow down"}}`, "Retry-After-Ms", "1")).URL)
	g.Key = "shop-secret"
	return troubled{g, frozen}
}

func (b *tab) open(g *harness.Gateway, reply *harness.Reply) {
	b.t.Helper()
	b.visit("request?id=" + g.Record(reply.Header).Get("id").String())
}

func whySlow(b *tab, s troubled) {
	g := s.Gateway
	b.check("budgets of the gateway, a provider and a model", func(b *tab) {
		g.Chat(hello("small")).Want(200)
		b.visit("limits")
		b.sees("tr", "The whole gateway", "$0.014 of $900.00")
		b.sees("tr", "up", "$0.014 of $70.00")
		b.sees("tr", "small", "Healthy", "$0.014 of $7.00")
		for series, want := range map[string]float64{
			`{name="gateway",scope="gateway"}`: 0.014 / 900, `{name="up",scope="provider"}`: 0.014 / 70, `{name="small",scope="model"}`: 0.002,
		} {
			if got := g.Metric("gateway_budget_used_ratio" + series); got < want*0.999 || got > want*1.001 {
				b.t.Errorf("%s is %g, want %g", series, got, want)
			}
		}
	})
	// It is left open early, since a provider is called silent only after seconds.
	leaveOpen(b.t, g, "hangs")
	harness.Eventually(b.t, "the provider has the call", func() bool { return len(s.frozen.Seen()) == 1 })

	b.check("a key that queues, and a wait that ends in a hang-up", func(b *tab) {
		hangUp := leaveOpen(b.t, g, "hangs")
		for _, name := range []string{"shop", "retail", "hangs"} {
			b.sees("tr:has([data-label=Waiting] .badge)", name)
		}
		hangUp()
		b.until(`!document.querySelector("[data-label=Waiting] .badge")`)
		var id string
		harness.Eventually(b.t, "the hang-up is recorded", func() bool {
			id = g.Admin("GET", "/admin/requests?status=499", "").Get("data.0.id").String()
			return id != ""
		})
		b.visit("request?id=" + id)
		b.sees(".timeline li", "Wait for a limit", "hangs", "model concurrency", "The client hung up")
	})
	b.check("a wait that ends in a refusal", func(b *tab) {
		hangUp := leaveOpen(b.t, g, "brief")
		harness.Eventually(b.t, "the provider has the call", func() bool { return len(s.frozen.Seen()) == 2 })
		b.open(g, g.Chat(hello("brief")).Want(429))
		b.sees(".timeline li", "Wait for a limit", "429", "did not clear in time")
		b.sees(".notice", `model "brief" is at its limit of 1 calls at once`)
		b.shoot("refused-wait")
		hangUp()
		b.visit("limits")
		b.sees("tr", "brief", "1 call failed", "when the client hung up")
	})
	b.check("models passed over", func(b *tab) {
		for range 3 {
			g.Chat(hello("flaky")).Want(200, "header:x-gateway-attempts", "2")
		}
		b.open(g, g.Chat(hello("flaky")).Want(200, "header:x-gateway-attempts", "1"))
		b.sees(".timeline li", "Passed over", "flaky", "out of capacity")
		b.shoot("passed-over")
		b.open(g, g.Chat(hello("broke")).Want(200))
		b.sees(".timeline li", "Passed over", "broke", "too little of its budget")
	})
	b.check("the gateway's own refusals", func(b *tab) {
		b.open(g, g.Chat(hello("misspelt")).Want(404))
		b.sees(".notice", `the model "misspelt" is not configured`)
		b.open(g, g.Chat(hello("small"), "x-gateway-user", "ann").Want(429))
		b.sees(".notice", "ann", "has too little of its budget")
	})
	b.check("a 401 is found, but a flood is bounded and in no report", func(b *tab) {
		refuse := func() *harness.Reply { return g.Chat(hello("small"), "Authorization", "Bearer guessed").Want(401) }
		b.open(g, refuse())
		b.sees("main", "401", "the API key is not valid", "Sent from", "127.0.0.1")
		for range 300 {
			refuse()
		}
		g.Record(g.Chat(hello("small")).Header)
		kept := g.Admin("GET", "/admin/requests?status=401&limit=1000", "")
		if n := kept.Get("data.#").Int(); n < 100 || n > 105 || strings.Contains(kept.Body, "guessed") {
			b.t.Errorf("%d refused keys were recorded, want about 100 and no secret", n)
		}
		g.Admin("GET", "/admin/usage?by=key", "").Want(200, "data.#.key", `["shop"]`)
	})
	b.check("health", func(b *tab) {
		b.visit("limits")
		b.sees("tr", "missing", "Not called yet")
		g.Chat(hello("missing")).Want(404)
		g.Chat(hello("busy")).Want(429)
		g.Chat(hello("up/unlisted")).Want(200)
		b.sees("tr", "missing", "1 call failed", "Not Found")
		b.sees("tr", "busy", "Failing", "slow down")
		b.sees("tr", "up/unlisted", "Healthy")
		b.sees("tr", "hangs", "No answer yet", "Silent for")
		b.shoot("troubled-limits")
	})
	b.check("a selection outlasts updates", func(b *tab) {
		b.until(`(getSelection().selectAllChildren([...document.querySelectorAll("small")].find(e => e.innerText === "slow down")), true)`)
		g.Chat(hello("missing")).Want(404)
		b.sees("tr", "missing", "2 calls failed")
		b.until(`getSelection().toString() === "slow down"`)
	})
	b.check("stale data says so", func(b *tab) {
		g.Signal(syscall.SIGSTOP)
		defer g.Signal(syscall.SIGCONT)
		b.sees("[role=alert]", "stale", "slow to answer")
		b.shoot("stale")
		g.Signal(syscall.SIGCONT)
		b.until(`!document.querySelector(".stale, [role=alert]:not(:empty)")`)
	})
}
