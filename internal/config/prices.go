package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"drover/internal/billing"
	"drover/internal/catalogue"
)

func readCatalogue(dataDir *node) *catalogue.Catalogue {
	c, err := catalogue.Open(dataDir.text())
	if err == nil {
		return c
	}
	fault := Fault{
		File:       filepath.Join(dataDir.scalar, catalogue.UpdateFile),
		Message:    "the stored prices cannot be read: " + err.Error(),
		Suggestion: "without this file, the built-in prices apply",
	}
	if _, unreachable := errors.AsType[*fs.PathError](err); unreachable {
		fault.Suggestion = "data_dir must be a directory that this user may read"
	}
	dataDir.doc.faults = append(dataDir.doc.faults, fault)
	return catalogue.Embedded()
}

// readPrice reads a price over the catalogue's, which may be nil. The catalogue's
// other rates belong to its input rate, so they are kept only where that is.
func readPrice(n *node, listed *billing.Price) *billing.Price {
	if !n.given() {
		return nil
	}
	if listed == nil {
		input := n.get("input").required("the dollars for a million tokens").money(0)
		listed = &billing.Price{Rates: billing.Rates{Output: input}.WithInput(input)}
	}
	base := listed.Rates
	if input := n.get("input").money(base.Input); input != base.Input {
		base = billing.Rates{Output: base.Output}.WithInput(input)
	}
	p := &billing.Price{Rates: readRates(n, base)}
	if p.Rates == listed.Rates {
		p.Above, p.Modes = listed.Above, listed.Modes
	}
	if above := n.get("above"); above.given() {
		p.Above = readLongPrompts(above, p.Rates)
	}
	return p
}

func readLongPrompts(list *node, base billing.Rates) []billing.LongPrompt {
	seen := map[int]bool{}
	tiers := each(list, func(n *node) billing.LongPrompt {
		tokens := n.get("tokens").required("the prompt's size above which the rates apply").positive(0)
		if seen[tokens] {
			n.get("tokens").fail("repeats an earlier threshold")
		}
		seen[tokens] = true
		return billing.LongPrompt{Tokens: tokens, Rates: readRates(n, base.WithInput(n.get("input").money(base.Input)))}
	})
	slices.SortFunc(tiers, func(a, b billing.LongPrompt) int { return a.Tokens - b.Tokens })
	return tiers
}

func readRates(n *node, base billing.Rates) billing.Rates {
	return billing.Rates{
		Input:       n.get("input").money(base.Input),
		CachedInput: n.get("cached_input").money(base.CachedInput),
		CacheWrite:  n.get("cache_write").money(base.CacheWrite),
		Output:      n.get("output").money(base.Output),
	}
}

func readBudget(n *node) *billing.Budget {
	if !n.present() {
		return nil
	}
	return &billing.Budget{
		USD:    n.get("usd").required("a number of dollars").money(0),
		Period: choice(n.get("period"), billing.Total, billing.Day, billing.Week, billing.Month, billing.Total),
	}
}
