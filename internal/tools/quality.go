package tools

import (
	"bytes"
	"crypto/sha256"

	"drover/internal/cache"
	"drover/internal/rawjson"
	"drover/internal/tools/failure"
)

// Refusal says why a result was not kept. It is empty for one that was.
type Refusal string

// The refusals.
const (
	looksFailed  Refusal = "failure"
	notAccepted  Refusal = "not_accepted"
	plainText    Refusal = "not_json"
	outOfScope   Refusal = "no_user_or_session"
	runFailed    Refusal = "run_scored_badly"
	invalidated  Refusal = "invalidated"
	disagreement Refusal = "disagreed"
)

// reading is a result as a model sees it, whichever way it came: the JSON in its text, or else the text as a string.
type reading struct{ value rawjson.Value }

func read(result []byte) reading {
	value, isData := failure.Parse(ResultText(result))
	if !isData {
		value, _ = rawjson.Parse(result) // It is a JSON string.
	}
	return reading{value}
}

func (r reading) isPlain() bool { return r.value.Kind() == rawjson.String }

// isJSON leaves out null, which a tool of any kind gives for nothing.
func (r reading) isJSON() bool { return r.value.IsSet() && !r.isPlain() }

// fingerprint is the same for all spellings of one value.
func (r reading) fingerprint() []byte {
	sum := sha256.Sum256(cache.Canonical(nil, r.value))
	return sum[:]
}

// judge says why a result is not a good one. The signs of a failure count
// even under an accept schema, except where that speaks of the same thing.
func (c *Cache) judge(r reading, accept rawjson.Value, gaveJSON bool) Refusal {
	switch {
	case !c.accepts(accept, r):
		return notAccepted
	case r.isPlain() && describesText(accept):
		return ""
	case failure.InJSON(r.value, func(member string) bool { return names(accept, member) }):
		return looksFailed
	case r.isPlain() && gaveJSON && !allowsText(accept):
		return plainText
	}
	return ""
}

func (c *Cache) accepts(accept rawjson.Value, r reading) bool {
	return !accept.Exists() || c.checker.Require(accept, r.value) == nil
}

func describesText(schema rawjson.Value) bool {
	return schema.Get("pattern").Exists() || schema.Get("enum").Exists() || schema.Get("const").Exists()
}

func allowsText(schema rawjson.Value) bool {
	for _, branch := range schema.Get("anyOf").Or(schema.Get("oneOf")).Items() {
		if allowsText(branch) {
			return true
		}
	}
	return describesText(schema) || bytes.Contains(schema.Get("type").Raw(), []byte(`"string"`))
}

func names(schema rawjson.Value, member string) bool {
	for _, required := range schema.Get("required").Items() {
		if required.Is(member) {
			return true
		}
	}
	return schema.Get("properties").Get(member).Exists()
}
