package config

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/match"

	"drover/internal/chat"
	"drover/internal/providers/kinds"
)

// Target is what a client's model name stands for: a model or a route.
type Target struct {
	// Name is the model's or the route's own name, after aliases.
	Name  string
	Model *Model
	Route *Route
	// Pinned is set where the client named a listed model by its upstream. Only that upstream may then answer.
	Pinned *Deployment
}

// Resolve finds what a client asked for: a listed name, an alias, provider/model,
// or a bare name that the catalogue ties to a provider. Its error is a *chat.Error.
func (c *Config) Resolve(name string) (Target, error) {
	if target, ok := c.names[name]; ok {
		return target, nil
	}
	if len(name) > maxName {
		return Target{}, notFound("the model's name is longer than %d bytes", maxName)
	}
	for _, a := range c.globs {
		if match.Match(name, a.glob) {
			return a.target, nil
		}
	}
	m := c.mentioned[name]
	if m == nil {
		m = c.unlisted.get(name, c.discover)
	}
	if m == nil {
		problem, suggestion := c.explain(name)
		return Target{}, notFound("the model %q %s", name, Fault{Message: problem, Suggestion: suggestion})
	}
	target := Target{Name: m.Name, Model: m}
	if m.Name != name {
		at := c.locate(name)
		for _, d := range m.Deployments {
			if at == (place{d.Provider, d.UpstreamModel}) {
				target.Pinned = d
			}
		}
	}
	return target, nil
}

func notFound(format string, args ...any) error {
	err := chat.Errorf(http.StatusNotFound, chat.CodeModelNotFound, format, args...)
	err.Param = "model"
	return err
}

// upstreamName is what an unlisted name may be. Some providers take it in a
// URL's path, where dots or empty steps could lead to another model or endpoint.
var upstreamName = regexp.MustCompile(`^[\w@][\w.:@+-]*(/[\w@][\w.:@+-]*)*$`)

// locate finds where an unlisted name would be served. The provider may be nil.
func (c *Config) locate(name string) place {
	prefix, rest, _ := strings.Cut(name, "/")
	if p := c.providers[prefix]; p != nil && rest != "" {
		return placeAt(p, rest)
	}
	if p := c.providerFor(name); p != nil {
		return placeAt(p, name)
	}
	return place{upstream: name}
}

func (c *Config) providerFor(bareName string) *Provider {
	for _, p := range c.Providers {
		if c.vendors[p].Serves(bareName) {
			return p
		}
	}
	return nil
}

// discover returns the model for an unlisted name, or nil.
func (c *Config) discover(name string) *Model {
	at := c.locate(name)
	// Another spelling of a listed model must not escape its limits and price.
	if listed := c.served[at]; listed != nil {
		return listed
	}
	p, vendor := at.provider, c.vendors[at.provider]
	if p == nil || p.Kind.Simulation != nil || vendor.Successor(at.upstream) != "" || !upstreamName.MatchString(at.upstream) {
		return nil
	}
	// The name may be a slice of a large request, which the model must not keep alive.
	m := &Model{Name: strings.Clone(name), Known: vendor.Knows(at.upstream)}
	at.upstream = strings.Clone(at.upstream)
	entry, _ := vendor.Lookup(at.upstream)
	m.Deployments = []*Deployment{c.newDeployment(m, at, entry)}
	return m
}

// explain says why a name does not resolve, and what to do, if that is known.
func (c *Config) explain(name string) (problem, suggestion string) {
	at := c.locate(name)
	maker := c.Catalogue.Maker(at.upstream)
	switch {
	case c.awaitsOllamaModel:
		return "is not configured", "call Ollama's models as ollama/NAME, or start the gateway with OLLAMA_MODEL=NAME to have auto"
	case maker != nil && maker.Successor(at.upstream) != "":
		successor := maker.Successor(at.upstream)
		return "is retired", fmt.Sprintf("use %s, or configure aliases: [{name: %q, to: %s}]", successor, name, successor)
	case maker != nil && at.provider == nil:
		return "has no provider", "configure one of type " + kinds.OfVendor(maker.Name).Name
	}
	return "is not configured", ""
}

// maxUnlisted bounds the models kept for names that clients made up.
const maxUnlisted = 1024

// modelCache keeps unlisted models, and starts afresh when it is full.
type modelCache struct {
	mu     sync.RWMutex
	models map[string]*Model
}

func (c *modelCache) get(name string, discover func(string) *Model) *Model {
	c.mu.RLock()
	m := c.models[name]
	c.mu.RUnlock()
	if m != nil {
		return m
	}
	if m = discover(name); m == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.models == nil || len(c.models) >= maxUnlisted {
		c.models = map[string]*Model{}
	}
	c.models[strings.Clone(name)] = m
	return m
}
