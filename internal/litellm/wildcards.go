package litellm

import (
	"reflect"
	"slices"
	"strings"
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
