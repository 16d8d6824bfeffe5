package config

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

var defaultBaseURLs = map[ProviderType]string{
	OpenAI:    "https://api.openai.com/v1",
	Anthropic: "https://api.anthropic.com/v1",
	Gemini:    "https://generativelanguage.googleapis.com/v1beta",
	DeepSeek:  "https://api.deepseek.com/v1",
}

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

// IsHeaderName reports whether HTTP allows a header of that name.
func IsHeaderName(name string) bool { return headerName.MatchString(name) }

func (c *Config) readProvider(n *node) *Provider {
	timeouts := n.get("timeouts")
	p := &Provider{
		Name:    readPlainName(n.get("name")),
		Type:    choice(n.get("type").required("openai, anthropic, gemini, deepseek, azure or compatible"), "", OpenAI, Compatible, DeepSeek, Azure, Anthropic, Gemini, Demo),
		APIKeys: readAPIKeys(n),
		Headers: readHeaders(n.get("headers")),
		Timeouts: Timeouts{
			Connect: timeouts.get("connect").timeout(c.Timeouts.Connect),
			Idle:    timeouts.get("idle").timeout(c.Timeouts.Idle),
			Drain:   c.Timeouts.Drain,
		},
	}
	host := p.readBaseURL(n.get("base_url"))
	p.vendor = c.Catalogue.VendorOf(string(p.Type), p.Name, host)
	claim(c.providers, n.get("name"), p)
	return p
}

// readPlainName reads a name that can be one step of a path.
func readPlainName(n *node) string {
	if strings.Contains(n.name(), "/") {
		n.fail("must not contain a slash")
	}
	return n.scalar
}

// readBaseURL sets BaseURL and Query, and returns the host.
func (p *Provider) readBaseURL(n *node) string {
	p.BaseURL = defaultBaseURLs[p.Type]
	if p.Type == Azure || p.Type == Compatible {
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
