package toolschema

import (
	"slices"

	"drover/internal/rawjson"
)

// OpenAI's bounds on one strict schema.
const (
	maxProperties = 5000
	maxEnumValues = 1000
	maxNesting    = 10
)

var notInStrictMode = []string{"oneOf", "allOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas", "uniqueItems"}

// OpenAI returns the rules of both its APIs. A client of either has asked for strict on OpenAI's own terms.
func OpenAI(ownClient bool) Rules {
	rules := Rules{PlainRoot: true, Explicit: true}
	if !ownClient {
		rules.Strict = strictForOpenAI
	}
	return rules
}

// strictForOpenAI changes nothing, since making a property required would change what the tool is sent.
func strictForOpenAI(schema rawjson.Value) (fitted rawjson.Value, changed bool) {
	var properties, enumValues int
	refused := anySchema(schema, func(s rawjson.Value) bool {
		properties += s.Get("properties").Len()
		enumValues += s.Get("enum").Len()
		return isObject(s) && (s.Get("additionalProperties").Kind() != rawjson.Bool || s.Get("additionalProperties").Bool() || optionalProperties(s) > 0) ||
			slices.ContainsFunc(notInStrictMode, func(keyword string) bool { return s.Get(keyword).Exists() })
	})
	if refused || properties > maxProperties || enumValues > maxEnumValues || nesting(schema) > maxNesting {
		return rawjson.Value{}, false
	}
	return schema, false
}

// nesting counts the levels of objects.
func nesting(schema rawjson.Value) (levels int) {
	for _, property := range schema.Get("properties").Members() {
		levels = max(levels, 1+nesting(property))
	}
	for _, branch := range schema.Get("anyOf").Items() {
		levels = max(levels, nesting(branch))
	}
	if items := schema.Get("items"); items.IsSet() {
		levels = max(levels, nesting(items))
	}
	return levels
}

func lacksItems(schema rawjson.Value) bool {
	return hasType(schema, "array") && !schema.Get("items").Exists()
}

// writeWithItems writes a schema, or a list of them, with items of any kind for each array that names none.
func writeWithItems(w *rawjson.Writer, schema rawjson.Value) {
	switch schema.Kind() {
	case rawjson.Array:
		w.Array()
		for _, item := range schema.Items() {
			writeWithItems(w, item)
		}
		w.EndArray()
	case rawjson.Object:
		w.Object()
		for key, v := range schema.Members() {
			writeMemberWithItems(w, key, v)
		}
		if lacksItems(schema) {
			w.Literal(`"items":{}`)
		}
		w.EndObject()
	default:
		w.Value(schema)
	}
}

func writeMemberWithItems(w *rawjson.Writer, key rawjson.Text, v rawjson.Value) {
	switch {
	case slices.ContainsFunc(schemaLists, key.Is):
		writeWithItems(w.Key(string(key)), v)
	case slices.ContainsFunc(schemaMaps, key.Is):
		w.Key(string(key)).Object()
		for name, inner := range v.Members() {
			writeWithItems(w.Key(string(name)), inner)
		}
		w.EndObject()
	default:
		w.Member(key, v)
	}
}
