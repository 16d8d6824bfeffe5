package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"drover/internal/billing"
	"drover/internal/catalogue"
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/kinds"
)

// place is a model's name at a provider.
type place struct {
	provider *Provider
	upstream string
}

func placeAt(p *Provider, upstream string) place {
	if p.Kind.ModelID != nil {
		upstream = p.Kind.ModelID(upstream)
	}
	return place{p, upstream}
}

// Warnings names the settings that are valid, but may not do what their owner expects.
func (c *Config) Warnings() []string { return slices.Concat(c.warnings, c.ToolWarnings()) }

func (c *Config) readModels(list *node) {
	entries := list.items()
	for _, n := range entries {
		c.Models = append(c.Models, c.readModel(n))
	}
	// A fallback may be listed after the model that names it.
	for i, n := range entries {
		m := c.Models[i]
		m.Fallbacks, m.ContextFallbacks = c.readFallbacks(n.get("fallbacks"), m), c.readFallbacks(n.get("context_fallbacks"), m)
	}
	for _, spelled := range c.served {
		listed := spelled.Deployments[0].Model
		spelled.Fallbacks, spelled.ContextFallbacks = listed.Fallbacks, listed.ContextFallbacks
	}
}

func (c *Config) readFallbacks(n *node, of *Model) []*Model {
	fallbacks := each(n, c.readModelName)
	if slices.Contains(fallbacks, of) {
		n.fail("names the model itself")
	}
	return fallbacks
}

func (c *Config) readModel(n *node) *Model {
	m := &Model{Name: n.get("name").name(), Budget: readBudget(n.get("budget")), Known: true}
	claim(c.names, n.get("name"), Target{Name: m.Name, Model: m})
	pool := n.get("deployments").items()
	if len(pool) == 0 {
		if d := c.readDeployment(m, n, n); d != nil {
			d.ID = m.Name
			m.Deployments = []*Deployment{d}
			c.serve(d, m)
		}
		return m
	}
	if n.get("provider").given() {
		n.get("provider").advise("move it into a deployment", "cannot go with deployments")
	}
	m.Limits = readLimits(n.get("limits"))
	for _, entry := range pool {
		order, weight, budget := entry.get("order").count(0), entry.get("weight").positive(1), readBudget(entry.get("budget"))
		d := c.readDeployment(m, entry, n)
		if d == nil {
			continue
		}
		d.ID, d.Order, d.Weight, d.Budget = m.Name+"@"+d.ID, order, weight, budget
		if slices.ContainsFunc(m.Deployments, func(other *Deployment) bool { return other.ID == d.ID }) {
			entry.advise("raise the first one's weight instead", "repeats a provider and upstream_model")
		} else if slices.ContainsFunc(m.Deployments, func(other *Deployment) bool {
			return other.Provider == d.Provider && cmp.Or(other.Budget, budget) != nil
		}) {
			entry.advise("put the budget on the model", "shares its provider with another deployment, and the ledger cannot tell their spend apart")
		}
		m.Deployments = append(m.Deployments, d)
		c.serve(d, &Model{Name: m.Name, Deployments: []*Deployment{d}, Limits: m.Limits, Budget: m.Budget, Known: true})
	}
	return m
}

// serve makes m answer for d's place, however a client spells it. The first to claim a place keeps it.
func (c *Config) serve(d *Deployment, m *Model) {
	if at := (place{d.Provider, d.UpstreamModel}); c.served[at] == nil {
		c.served[at] = m
	}
}

// readDeployment reads n, and takes what it leaves out from the model's entry,
// then from the catalogue. It returns nil if there is no such provider.
func (c *Config) readDeployment(m *Model, n, model *node) *Deployment {
	get := func(key string) *node { return n.get(key).or(model.get(key)) }
	upstream := cmp.Or(get("upstream_model").text(), m.Name)
	provider := c.readProviderName(n.get("provider"), upstream)
	// Without a provider the rest is still read, for its faults.
	at := placeAt(cmp.Or(provider, &Provider{Kind: unknownKind}), upstream)
	vendor := cmp.Or(c.vendors[provider], c.Catalogue.VendorOf("", ""))

	like := get("like")
	entry, found := vendor.Running(at.upstream).Lookup(cmp.Or(like.text(), at.upstream))
	if like.given() && !found {
		like.advise(suggest(like.scalar, vendor.Models()), "names %q, which is not in the catalogue", like.scalar)
	}
	if !like.given() && vendor.Hides(at.upstream) {
		c.warnings = append(c.warnings, fmt.Sprintf("The upstream_model of %q does not say which model it is, "+
			"so its price, window and quirks are unknown; name that model in like.", m.Name))
	}
	if at.provider.Kind.Simulation != nil && c.Catalogue.Maker(m.Name) != nil {
		model.get("name").fail("is a real model's name, which a demo provider may not answer under")
	}
	if price := get("price"); price.given() {
		if entry.Traits.NoTools && price.get("per").given() && !price.get("input").given() && !price.get("output").given() {
			entry.Price = nil // A model for audio or images is priced by the piece or by its tokens, not by both.
		}
		entry.Price = readPrice(price, entry.Price)
	}
	if window := get("context_window").positive(entry.Traits.ContextWindow); window != entry.Traits.ContextWindow {
		entry.Traits.ContextWindow, entry.Traits.MaxInput = window, 0
	}
	entry.Traits.MaxOutput = get("max_output_tokens").positive(entry.Traits.MaxOutput)
	readQuirks(model.get("quirks"), &entry.Traits)
	readQuirks(n.get("quirks"), &entry.Traits)

	d := c.newDeployment(m, at, entry)
	d.Like = like.text()
	d.Limits = readLimits(n.get("limits"))
	d.Preset = readPreset(get("defaults"), get("extra_body"))
	d.API = readAPI(get("api"), at.provider.Kind)
	if provider == nil {
		return nil
	}
	return d
}

// readAPI reads a choice among a kind's APIs. Any kind takes chat, which then stands for no choice.
func readAPI(n *node, kind *providers.Kind) chat.API {
	name := choice(n, "", kinds.APINames()...)
	switch {
	case kind.API(name) != nil:
		return name
	case name != "" && name != chat.Completions && kind != unknownKind:
		able := kinds.Names(func(k *providers.Kind) bool { return k.API(name) != nil })
		n.fail("can be %s only on a provider of type %s", name, oneOf(able))
	}
	return ""
}

// readProviderName falls back on the provider that the catalogue ties the model to.
func (c *Config) readProviderName(n *node, upstream string) *Provider {
	if p := c.providerFor(upstream); p != nil && !n.given() {
		return p
	}
	return refer(c.providers, n.required("a provider's name"), "provider")
}

func (c *Config) newDeployment(m *Model, at place, entry catalogue.Entry) *Deployment {
	d := &Deployment{
		ID:       at.provider.Name + "/" + at.upstream,
		Model:    m,
		Endpoint: providers.Endpoint{Provider: at.provider, ModelName: m.Name, UpstreamModel: at.upstream, Maker: entry.Maker, Traits: entry.Traits},
		Price:    entry.Price,
		Weight:   1,
		config:   c,
	}
	if address, err := url.Parse(at.provider.BaseURL); err == nil && c.vendors[at.provider] != nil {
		d.Region = c.vendors[at.provider].Regions[address.Hostname()]
	}
	switch {
	case d.Price != nil:
	case at.provider.Kind.Simulation != nil:
		d.Price = &billing.Price{}
	default:
		d.Price, d.GuessedPrice = c.unknownPrice, c.unknownPrice != nil
	}
	return d
}

func readQuirks(n *node, traits *chat.Traits) {
	if !n.given() {
		return
	}
	for name, field := range catalogue.Quirks(traits) {
		switch value := n.get(name); field := field.(type) {
		case *bool:
			*field = value.boolean(*field)
		case *int:
			*field = value.count(*field)
		case *string:
			*field = choice(value, *field, "max_tokens", "max_completion_tokens")
		case *chat.Mode:
			*field = choice(value, *field, chat.Modes...)
		case *chat.ThinkingStyle:
			*field = choice(value, *field,
				chat.NoThinking, chat.EffortThinking, chat.BudgetThinking, chat.AdaptiveThinking, chat.ToggleThinking)
		case *[]string:
			if value.given() {
				*field = each(value, func(effort *node) string { return choice(effort, "", chat.Efforts...) })
				slices.SortFunc(*field, func(a, b string) int { return slices.Index(chat.Efforts, a) - slices.Index(chat.Efforts, b) })
			}
		}
	}
}

func readLimits(n *node) Limits {
	limits := Limits{RPM: n.get("rpm").count(0), TPM: n.get("tpm").count(0), Concurrency: n.get("concurrency").count(0)}
	if wait := n.get("max_wait"); wait.given() {
		limits.MaxWait = new(wait.duration(0))
	}
	return limits
}
