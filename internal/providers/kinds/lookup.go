package kinds

import (
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
)

// Named returns the kind of a type in the configuration, or nil.
func Named(name string) *providers.Kind {
	return first(func(k *providers.Kind) bool { return k.Name == name })
}

// OfVendor returns the first kind that serves a catalogue vendor's models, or nil.
func OfVendor(vendor string) *providers.Kind {
	return first(func(k *providers.Kind) bool { return k.Vendor == vendor })
}

func first(matches func(*providers.Kind) bool) *providers.Kind {
	i := slices.IndexFunc(All, matches)
	if i < 0 {
		return nil
	}
	return All[i]
}

// VendorName returns the catalogue's name for a provider. One of a kind without a
// vendor goes by its own name, as groq does, unless that vendor has a kind of its
// own: a local server that is called openai does not charge OpenAI's prices.
func VendorName(kind *providers.Kind, providerName string) string {
	if kind.Vendor == "" && OfVendor(providerName) == nil {
		return providerName
	}
	return kind.Vendor
}

// Names lists the kinds that match, in the table's order.
func Names(matches func(*providers.Kind) bool) []string {
	var names []string
	for _, k := range All {
		if matches(k) {
			names = append(names, k.Name)
		}
	}
	return names
}

// APINames lists what a model's api may be, in the table's order.
func APINames() []chat.API {
	var names []chat.API
	for _, k := range All {
		for _, api := range k.APIs {
			if !slices.Contains(names, api.Name()) {
				names = append(names, api.Name())
			}
		}
	}
	return names
}

// KeyVariables lists the variables that give the gateway a provider when it has no file, as "A" or "A with B".
func KeyVariables() []string {
	var variables []string
	for _, k := range All {
		var needed []string
		for _, v := range k.Variables() {
			if !v.Optional {
				needed = append(needed, v.Name)
			}
		}
		if needed != nil {
			variables = append(variables, strings.Join(needed, " with "))
		}
	}
	return variables
}
