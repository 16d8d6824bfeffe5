package item

import (
	"strings"

	"drover/internal/rawjson"
)

// IsReference reports whether an item only names a stored one. Its type may be left out.
func IsReference(v rawjson.Value) bool {
	kind := v.Get("type")
	return kind.Is("item_reference") || !kind.IsSet() && !v.Get("role").IsSet() && v.Get("id").IsSet()
}

// IsBareReasoning reports whether an item is reasoning that a provider would look up by its id.
func IsBareReasoning(v rawjson.Value) bool {
	return v.Get("type").Is("reasoning") && v.Get("id").IsSet() && !IsEncrypted(v) && !IsMadeUp(v)
}

// MadeUpID is NewID with a suffix of the caller's.
func MadeUpID(prefix, suffix string) string { return prefix + madeUp + suffix }

// IsMadeUpID reports whether an id is the gateway's own.
func IsMadeUpID(id string) bool { return strings.Contains(id, madeUp) }
