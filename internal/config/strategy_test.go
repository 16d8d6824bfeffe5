package config

import (
	"fmt"
	"strings"
	"testing"
)

const threeModels = `
providers: [{name: p, type: compatible, base_url: "http://127.0.0.1:1/v1"}]
models: [{name: big, provider: p, price: {input: 1, output: 2}}, {name: small, provider: p}, {name: tiny, provider: p}]
`

func TestAnAdaptiveRouteTakesModelsAndLaterRoutes(t *testing.T) {
	c := parse(t, threeModels+`routes:
  - {name: auto, strategy: adaptive, baseline: big, models: [small, big, small, later], judge: {model: big, budget: {usd: 20, period: month}}}
  - {name: later, tiers: {simple: {models: [tiny]}}}`)
	auto, later := c.Routes[0], c.Routes[1]
	equal(t, "defaults", []float64{auto.Quality, auto.Control, auto.MaxShare, auto.Judge.Sample, later.Control}, []float64{0.95, 0.1, 1, 0.2, 0})
	equal(t, "candidates", auto.Candidates, []Target{c.names["small"], c.names["later"]})
}

func TestBadStrategiesAreFaultsWithTheirPlace(t *testing.T) {
	adaptive := func(name, settings string) string {
		return fmt.Sprintf("{name: %s, strategy: adaptive, %s},", name, settings)
	}
	const good, tiered = "baseline: big, models: [small], ", "{name: t, tiers: {simple: {models: [tiny]}}"
	for routes, want := range map[string]string{
		adaptive("a", "models: [small]"):                     "routes[0].baseline",
		adaptive("a", "baseline: big"):                       "routes[0].models",
		adaptive("a", "baseline: big, models: [big]"):        "routes[0].models must name from 1 to 16",
		adaptive("a", "baseline: big, models: [smal]"):       `routes[0].models[0] names the model "smal"`,
		adaptive("a", "baseline: a, models: [small]"):        `routes[0].baseline names the route "a"`,
		adaptive("a", "baseline: big, models: [a]"):          `routes[0].models[0] names the route "a", which leads back`,
		adaptive("a", good+"quality: 95"):                    "routes[0].quality must be",
		adaptive("a", good+"control: 0"):                     "routes[0].control must be",
		adaptive("a", good+"max_share: 1.5"):                 "routes[0].max_share must be",
		adaptive("a", good+"max_share: -1"):                  "routes[0].max_share must be",
		adaptive("a", good+"tiers: {simple: {models: []}}"):  "routes[0].tiers has no effect",
		adaptive("a", good+"judge: {sample: 1}"):             "routes[0].judge.model",
		adaptive("a", good+"judge: {model: big, sample: 2}"): "routes[0].judge.sample must be",

		adaptive("a", good+"judge: {model: small, budget: {usd: 1}}"): "routes[0].judge.model has no known price",

		tiered + ", max_share: 0.5}": "routes[0].max_share has no effect",
		tiered + ", control: 2}":     "routes[0].control must be",

		adaptive("a", "baseline: big, models: [b]") + adaptive("b", "baseline: big, models: [c]") +
			adaptive("c", "baseline: big, models: [small, a]"): `routes[2].models[1] names the route "a", which leads back`,
	} {
		if _, err := Parse("f", []byte(threeModels+"routes: ["+routes+"]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", routes, err, want)
		}
	}
}
