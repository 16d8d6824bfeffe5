package config

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"drover/internal/providers"
	"drover/internal/providers/kinds"
)

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

// IsHeaderName reports whether HTTP allows a header of that name.
func IsHeaderName(name string) bool { return headerName.MatchString(name) }

func (c *Config) readProvider(n *node) *Provider {
	timeouts := n.get("timeouts")
	p := &Provider{
		Name:    readPlainName(n.get("name")),
		Kind:    readKind(n.get("type")),
		APIKeys: readAPIKeys(n),
		Headers: readHeaders(n.get("headers")),
		Timeouts: providers.Timeouts{
			Connect: timeouts.get("connect").timeout(c.Timeouts.Connect),
			Idle:    timeouts.get("idle").timeout(c.Timeouts.Idle),
		},
	}
	readLocation(p, n)
	p.Credential = readCredential(p, n)
	host := readBaseURL(p, n.get("base_url"))
	c.vendors[p] = c.Catalogue.VendorOf(kinds.VendorName(p.Kind, p.Name), host).In(p.Region)
	claim(c.providers, n.get("name"), p)
	return p
}

// unknownKind stands in for a type that is at fault, so that the rest of the file can still be read.
var unknownKind = &providers.Kind{}

func readKind(n *node) *providers.Kind {
	n.required(oneOf(kinds.Names(func(k *providers.Kind) bool { return k.Simulation == nil })))
	name := choice(n, "", kinds.Names(func(*providers.Kind) bool { return true })...)
	return cmp.Or(kinds.Named(name), unknownKind)
}

// oneOf writes words as "a, b or c".
func oneOf(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// Simulates reports whether any provider's replies come from no model.
func (c *Config) Simulates() bool {
	return slices.ContainsFunc(c.Providers, func(p *Provider) bool { return p.Kind.Simulation != nil })
}

// readPlainName reads a name that can be one step of a path.
func readPlainName(n *node) string {
	if strings.Contains(n.name(), "/") {
		n.fail("must not contain a slash")
	}
	return n.scalar
}

// readBaseURL sets BaseURL and Query, and returns the host.
func readBaseURL(p *Provider, n *node) string {
	p.BaseURL = p.Kind.BaseURL
	if p.Kind.RegionURL != nil {
		p.BaseURL = p.Kind.RegionURL(p.Region)
	}
	if p.Kind.NeedsBaseURL {
		n.required("the API's address, such as http://127.0.0.1:8000/v1")
	}
	if !n.given() {
		return ""
	}
	u := n.url("https", "http")
	if u.User != nil {
		n.advise("put them in api_key or headers", "must not hold a user name or password")
	}
	p.Query = u.Query().Encode()
	base := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
	// Providers' consoles show the whole endpoint, and their SDKs take the bare host.
	base = strings.TrimSuffix(strings.TrimRight(base, "/"), "/chat/completions")
	if !strings.HasPrefix(p.BaseURL, base+"/") {
		p.BaseURL = base
	}
	return u.Hostname()
}

func readAPIKeys(provider *node) []string {
	one, pool := provider.get("api_key"), provider.get("api_keys")
	if one.given() && pool.given() {
		pool.advise("keep one of them", "cannot go with api_key")
	}
	if keys := each(pool, (*node).secret); len(keys) > 0 {
		return keys
	}
	return []string{one.secret()}
}

func readHeaders(n *node) http.Header {
	headers := http.Header{}
	for _, name := range n.keys() {
		value := n.get(name)
		if !IsHeaderName(name) {
			value.advise("write Name: value", "is not a header's name")
		}
		if value.given() {
			headers.Add(name, value.secret())
		}
	}
	return headers
}
