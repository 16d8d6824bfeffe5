package config

import (
	"errors"
	"io/fs"
	"maps"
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

// readPrice reads a price over the catalogue's, which may be nil. The catalogue's other
// rates for tokens belong to its input rate, so they are kept only where that is.
func readPrice(n *node, listed *billing.Price) *billing.Price {
	if !n.given() {
		return nil
	}
	if listed == nil {
		input := n.get("input")
		if !n.get("per").given() {
			input.required("the dollars for a million tokens")
		}
		rate := input.money(0)
		listed = &billing.Price{Rates: billing.Rates{}.At(rate, rate)}
	}
	base := listed.Rates
	if input := n.get("input").money(base.Input); input != base.Input {
		base = billing.Rates{Per: base.Per}.At(input, base.Output)
	}
	p := &billing.Price{Rates: readRates(n, base), Regions: readRegions(n.get("regions"), listed.Regions)}
	if p.Rates == listed.Rates {
		p.Above, p.Modes = listed.Above, listed.Modes
	}
	p.Per = readFees(n.get("per"), p.Per)
	if above := n.get("above"); above.given() {
		p.Above = readLongPrompts(above, p.Rates)
	}
	p.Modes = readServiceTiers(n.get("service_tiers"), p)
	return p
}

func readServiceTiers(tiers *node, standard *billing.Price) map[string]*billing.Price {
	if !tiers.given() {
		return standard.Modes
	}
	modes := map[string]*billing.Price{}
	maps.Copy(modes, standard.Modes)
	for _, name := range tiers.keys() {
		n := tiers.get(name)
		n.get("input").required("the tier's dollars for a million tokens")
		modes[name] = standard.Mode(readRates(n, standard.Rates))
		if above := n.get("above"); above.given() {
			modes[name].Above = readLongPrompts(above, modes[name].Rates)
		}
	}
	return modes
}

func readRegions(n *node, listed map[string]billing.Money) map[string]billing.Money {
	if !n.given() {
		return listed
	}
	regions := map[string]billing.Money{}
	for _, name := range n.keys() {
		regions[name] = n.get(name).money(billing.Dollar)
	}
	return regions
}

func readFees(n *node, base billing.Fees) billing.Fees {
	return billing.Fees{
		WebSearch:         n.get("web_search").money(base.WebSearch),
		FileSearch:        n.get("file_search").money(base.FileSearch),
		CodeSession:       n.get("code_session").money(base.CodeSession),
		Image:             n.get("image").money(base.Image),
		AudioMinute:       n.get("audio_minute").money(base.AudioMinute),
		MillionCharacters: n.get("million_characters").money(base.MillionCharacters),
		Search:            n.get("search").money(base.Search),
	}
}

func readLongPrompts(list *node, base billing.Rates) []billing.LongPrompt {
	seen := map[int]bool{}
	tiers := each(list, func(n *node) billing.LongPrompt {
		tokens := n.get("tokens").required("the prompt's size above which the rates apply").positive(0)
		if seen[tokens] {
			n.get("tokens").fail("repeats an earlier threshold")
		}
		seen[tokens] = true
		return billing.LongPrompt{Tokens: tokens, Rates: readRates(n, base)}
	})
	slices.SortFunc(tiers, func(a, b billing.LongPrompt) int { return a.Tokens - b.Tokens })
	return tiers
}

// readRates fills in missing rates in the proportions of base.
func readRates(n *node, base billing.Rates) billing.Rates {
	base = base.At(n.get("input").money(base.Input), n.get("output").money(base.Output))
	return billing.Rates{
		Input:       base.Input,
		CachedInput: n.get("cached_input").money(base.CachedInput),
		CacheWrite:  n.get("cache_write").money(base.CacheWrite),
		AudioInput:  n.get("audio_input").money(base.AudioInput),
		ImageInput:  n.get("image_input").money(base.ImageInput),
		Output:      base.Output,
		AudioOutput: n.get("audio_output").money(base.AudioOutput),
		ImageOutput: n.get("image_output").money(base.ImageOutput),
		Per:         base.Per,
	}
}
