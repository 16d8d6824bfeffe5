package tools

import (
	"crypto/sha256"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
)

// Caller is who makes a call.
type Caller struct {
	Key, User string
	// Run is the id of the call's run, if it is part of one. RunFailed says that it has scored badly.
	Run       string
	RunFailed bool
}

// Use is a call as the cache sees it.
type Use struct {
	cache.ToolCall
	Caller Caller
	// Settings is nil for a tool that has none.
	Settings *config.ToolCache

	// listedAs is the name in the configuration that stands for the tool: its own, a glob, or its server's.
	listedAs string
}

// NewUse gives a call its place in the cache. Without a Definition it matches any.
func NewUse(tool string, settings *config.ToolCache, who Caller, arguments rawjson.Value) Use {
	use := Use{Caller: who, Settings: settings, ToolCall: cache.ToolCall{Tool: tool, Scope: cache.Scope{Key: who.Key, User: who.User}, Arguments: arguments}}
	if settings != nil {
		use.listedAs, use.Scope.Shared = settings.ListedAs, settings.Scope == config.ScopeShared
		if settings.Scope == config.ScopeSession {
			use.Scope.Run = who.Run
		}
	}
	return use
}

// Cacheable reports whether the tool is cached, and the call names all that its scope needs.
func (u Use) Cacheable() bool {
	switch {
	case u.Settings == nil:
		return false
	case u.Settings.Scope == config.ScopeUser:
		return u.Caller.User != ""
	case u.Settings.Scope == config.ScopeSession:
		return u.Caller.Run != ""
	}
	return true
}

// DefinitionHash makes a tool's older entries miss once its name, description or parameters change.
func DefinitionHash(t *chat.Tool) []byte {
	definition := make([]byte, 0, len(t.Name)+len(t.Description)+len(t.Parameters.Raw())+len("\x00\x00null"))
	definition = append(append(definition, t.Name...), 0)
	definition = append(t.Description.AppendDecoded(definition), 0)
	sum := sha256.Sum256(cache.Canonical(definition, t.Parameters))
	return sum[:]
}

// ResultText gives a cached JSON result as a model's text: a string's contents, or else the JSON.
func ResultText(cached []byte) string {
	if len(cached) >= len(`""`) && cached[0] == '"' {
		return rawjson.Text(cached[1 : len(cached)-1]).String()
	}
	return string(cached)
}
