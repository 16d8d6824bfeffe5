package litellm

import (
	"reflect"
	"slices"
	"strings"

	"drover/internal/providers/kinds"
)

// openWildcard carries an entry that passes the client's name on. Any provider's
// models can be called as PROVIDER/MODEL, so the provider is all that it needs.
func (c *converter) openWildcard(entry *value, name, upstream string, p *provider) {
	prefix, whole := strings.CutSuffix(name, "/*")
	if !whole || upstream != "*" || strings.ContainsAny(prefix, "/*") {
		entry.note("call any others as "+c.addProvider(p)+"/MODEL", "matches only the bare names that the catalogue ties to its provider")
		return
	}
	p.Name = prefix
	switch i := slices.IndexFunc(c.out.Providers, func(other *provider) bool { return other.Name == prefix }); {
	case i < 0:
		c.out.Providers = append(c.out.Providers, p)
	case !reflect.DeepEqual(p, c.out.Providers[i]):
		entry.drop("add its key to that provider's api_keys", "another entry has made the provider %q", prefix)
	}
}

// addMakers carries an entry that serves any model whose maker's key is in the environment.
// It comes after the other entries, whose providers may have keys of their own.
func (c *converter) addMakers(entry *value) {
	var makers []string
	for _, kind := range kinds.All {
		if kind.KeyVariable == "" {
			continue
		}
		makers = append(makers, kind.Name)
		if !slices.ContainsFunc(c.out.Providers, func(p *provider) bool { return p.Type == kind.Name }) {
			c.addProvider(&provider{prefix: kind.Name, Type: kind.Name, APIKey: c.variable(kind.KeyVariable, "sample", true)})
		}
	}
	entry.note("remove those that you have no key for, and add any other provider by hand",
		"becomes the providers %s, and matches only the bare names that the catalogue ties to them", strings.Join(makers, ", "))
}

// aliasWildcard carries a pattern that leads to fixed models: the model takes a
// plain name, and the pattern becomes its alias.
func (c *converter) aliasWildcard(m *model) {
	pattern, first := m.Name, m.Deployments[0]
	m.Name = freeName(first.UpstreamModel, func(name string) bool { return c.groups[name] != nil })
	c.groups[m.Name] = m
	c.out.Aliases = append(c.out.Aliases, alias{pattern, m.Name})
	if pattern == "*" {
		first.entry.note("", "becomes an alias, which takes PROVIDER/MODEL names too")
	}
}
