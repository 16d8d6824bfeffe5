package config

import (
	"cmp"
	"fmt"
	"time"

	"drover/internal/rawjson"
	"drover/internal/schema"
)

const defaultToolTTL = time.Hour

// ToolScope says who is served a tool's cached result.
type ToolScope string

// The scopes.
const (
	// ScopeKey is one end user of one key, where all requests that name none are one user.
	ScopeKey ToolScope = "key"
	// ScopeUser is the same, but caches nothing for a request that names no end user.
	ScopeUser    ToolScope = "user"
	ScopeSession ToolScope = "session"
	ScopeShared  ToolScope = "shared"
)

// ToolCache says which of a tool's results are kept, for whom and for how long.
type ToolCache struct {
	// ListedAs is the tool, glob or MCP server that has these settings.
	ListedAs string
	TTL      time.Duration
	Scope    ToolScope
	// Accept is the schema of a good result, if the owner gave one.
	Accept rawjson.Value
	// Verify is the share of would-be hits that still go to the tool.
	Verify float64
	// LongestTTL is that of all tools, and so how long a run has to answer for what it taught.
	LongestTTL time.Duration

	scopeWritten bool
}

// Serves reports whether any result is ever served. If not, only hashes are kept.
func (c *ToolCache) Serves() bool { return c.Verify < 1 }

func readToolCache(entry *node) *ToolCache {
	n := entry.get("cache")
	if !n.present() {
		return nil
	}
	scope := choice(n.get("scope"), "", ScopeKey, ScopeShared, ScopeUser, ScopeSession)
	c := &ToolCache{
		ListedAs: entry.get("name").text(), TTL: n.get("ttl").timeout(defaultToolTTL), Scope: cmp.Or(scope, ScopeKey), scopeWritten: scope != "",
		Accept: n.get("accept").object(), Verify: n.get("verify").number(0),
	}
	if c.Verify > 1 {
		n.get("verify").mustBe("from 0 to 1, such as 0.05")
	}
	if c.Accept.Exists() {
		if err := schema.Validate(c.Accept); err != nil {
			n.get("accept").fail("is not a usable JSON Schema: %v", err)
		}
	}
	return c
}

func (c *Config) toolCaches() (all []*ToolCache) {
	for _, t := range c.Tools {
		if t.Cache != nil {
			all = append(all, t.Cache)
		}
	}
	for _, s := range c.MCPServers {
		if s.Cache != nil {
			all = append(all, s.Cache)
		}
	}
	return all
}

// LongestToolTTL is zero if no tool is cached.
func (c *Config) LongestToolTTL() (longest time.Duration) {
	for _, settings := range c.toolCaches() {
		longest = max(longest, settings.TTL)
	}
	return longest
}

// ToolWarnings names the cache settings that are valid, but may not do what their owner expects.
func (c *Config) ToolWarnings() (warnings []string) {
	for _, settings := range c.toolCaches() {
		if !settings.scopeWritten {
			warnings = append(warnings, fmt.Sprintf("The cache of %q has no scope, so all of a key's requests that name no end user share its results; "+
				"write scope: user, session, key or shared.", settings.ListedAs))
		}
	}
	for _, t := range c.Tools {
		if first := c.Tool(t.Name); first != t && !t.IsGlob() {
			warnings = append(warnings, fmt.Sprintf("The tool %q is cached as %q says, since the first entry that matches counts; move it above that entry.", t.Name, first.Name))
		}
	}
	return warnings
}
