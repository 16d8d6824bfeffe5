package tools

import (
	"crypto/sha256"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
)

// Entry names a call's place in the cache. A change to the tool's name,
// description or parameters makes its older entries miss.
func Entry(t *chat.Tool, c *config.ToolCache, key, user string, arguments rawjson.Value) cache.ToolCall {
	definition := make([]byte, 0, len(t.Name)+len(t.Description)+len(t.Parameters.Raw())+len("\x00\x00null"))
	definition = append(append(definition, t.Name...), 0)
	definition = append(t.Description.AppendDecoded(definition), 0)
	sum := sha256.Sum256(cache.Canonical(definition, t.Parameters))
	return cache.ToolCall{Tool: t.Name, Scope: cache.Scope{Key: key, User: user, Shared: c.Shared}, Arguments: arguments, Definition: sum[:]}
}

// ResultText gives a cached JSON result as a model's text: a string's contents, or else the JSON.
func ResultText(cached []byte) string {
	if len(cached) >= len(`""`) && cached[0] == '"' {
		return rawjson.Text(cached[1 : len(cached)-1]).String()
	}
	return string(cached)
}
