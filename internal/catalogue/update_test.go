package catalogue

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

func TestUpdatingFromTheEmbeddedSourceChangesNothing(t *testing.T) {
	u, skipped, err := ReadModelsDev(bytes.NewReader(modelsJSON))
	if err != nil || skipped != nil {
		t.Fatal(err, skipped)
	}
	dir := t.TempDir()
	if err := u.Store(dir); err != nil {
		t.Fatal(err)
	}
	c, err := Open(dir)
	if err != nil || c.Update.Count() < 200 {
		t.Fatal(err, c)
	}
	for i, v := range c.Vendors {
		if !reflect.DeepEqual(v.models, Embedded().Vendors[i].models) {
			t.Errorf("the models of %s changed", v.Name)
		}
	}
}

func TestASurgeOutlivesOnlyAnUpdateOfTheSameRates(t *testing.T) {
	for cost, surges := range map[string]bool{
		`{"input": 0.75, "cache_read": 0.075, "output": 3.75}`: true,
		`{"input": 1.5, "cache_read": 0.15, "output": 7.5}`:    false,
	} {
		u, _, err := ReadModelsDev(strings.NewReader(`{"google": {"models": {"gemini-3.8-flash": {"cost": ` + cost + `}}}}`))
		if err != nil {
			t.Fatal(err)
		}
		if entry, _ := u.Catalogue().VendorOf("google", "").Lookup("gemini-3.8-flash"); (entry.Price.Surge != nil) != surges {
			t.Errorf("%s: the surge is %v", cost, entry.Price.Surge)
		}
	}
}

func TestEntriesThatWouldBeBilledWronglyAreSkipped(t *testing.T) {
	for entry, want := range map[string]string{
		`{"cost": {"input": 1}}`:                                                    "cost.output",
		`{"cost": {"input": -1, "output": 1}}`:                                      "cost.input",
		`{"cost": {"input": 1e30, "output": 1}}`:                                    "not an amount",
		`{"cost": {"input": 1, "output": 1, "cache_read": "0.1"}}`:                  "cost.cache_read",
		`{"cost": {"input": 1, "output": 1, "tiers": [{"input": 2, "output": 2}]}}`: "tier.size",
		`{"cost": {"input": 1, "output": 1}, "limit": {"context": "1M"}}`:           "limit.context",

		`{"cost": {"input": 1, "output": 1}, "experimental": {"modes": {"fast": {"cost": {"input": 2}}}}}`: "modes.cost.output",
	} {
		_, skipped, err := ReadModelsDev(strings.NewReader(`{"openai": {"models": {"m": ` + entry + `}}}`))
		if err == nil || len(skipped) != 1 || !strings.Contains(skipped[0].Error(), want) {
			t.Errorf("%s: got %v and %v, want %s", entry, err, skipped, want)
		}
	}
}
