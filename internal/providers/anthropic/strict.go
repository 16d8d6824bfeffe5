package anthropic

import (
	"slices"

	"drover/internal/rawjson"
)

// What constrained decoding takes of JSON Schema.
var (
	plainKeywords = []string{"type", "title", "enum", "const", "required", "default", "pattern", "$ref"}
	schemaMaps    = []string{"properties", "$defs", "definitions"}
	formats       = []string{"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}
)

// enforceable reports whether writeStrict can keep a schema's meaning. It cannot
// for recursion, or for an object whose keys are free.
func enforceable(schema rawjson.Value) bool {
	s := survey{definitions: definitions(schema), sound: map[string]bool{}}
	return schema.IsSet() && s.check(schema)
}

type survey struct {
	definitions map[string]rawjson.Value
	// sound is false for a definition while it is being checked, so meeting it again fails.
	sound map[string]bool
}

func (s *survey) check(schema rawjson.Value) bool {
	if !hasMembersBut(schema, "title", "description", "default") { // It takes any value.
		return false
	}
	if extra := schema.Get("additionalProperties"); extra.Kind() == rawjson.Object || extra.Bool() ||
		!extra.IsSet() && isObject(schema) && !schema.Get("properties").IsSet() {
		return false
	}
	for _, property := range schema.Get("properties").Members() {
		if !s.check(property) {
			return false
		}
	}
	for _, union := range unions {
		for _, branch := range schema.Get(union).Items() {
			if !s.check(branch) {
				return false
			}
		}
	}
	items, ref := schema.Get("items"), schema.Get("$ref")
	return (!items.IsSet() || s.check(items)) && (!ref.IsSet() || s.follow(ref.String()))
}

func (s *survey) follow(ref string) bool {
	if _, met := s.sound[ref]; !met {
		s.sound[ref] = false
		s.sound[ref] = s.check(s.definitions[ref])
	}
	return s.sound[ref]
}

func isObject(schema rawjson.Value) bool {
	kind := schema.Get("type")
	return kind.Is("object") || kind.Index(0).Is("object") || kind.Index(1).Is("object") || schema.Get("properties").IsSet()
}

// writeStrict writes a schema as constrained decoding takes it, and reports whether that changed
// it. Objects are closed, and other keywords move into the description, where the model still reads them.
func writeStrict(w *rawjson.Writer, schema rawjson.Value) (changed bool) {
	var moved rawjson.Writer
	hasAnyOf := schema.Get("anyOf").Exists()
	w.Object()
	for key, v := range schema.Members() {
		switch {
		case key.Is("description"), key.Is("additionalProperties"), key.Is("$schema"):
		case isPlain(key, v):
			w.Member(key, v)
		case key.Is("items"):
			changed = writeStrict(w.Key("items"), v) || changed
		case slices.ContainsFunc(schemaMaps, key.Is):
			changed = writeStrictMembers(w.Key(string(key)), v) || changed
		case key.Is("anyOf"), key.Is("allOf"):
			changed = writeStrictItems(w.Key(string(key)), v) || changed
		case key.Is("oneOf") && !hasAnyOf:
			writeStrictItems(w.Key("anyOf"), v)
			changed = true
		default:
			moved.Member(key, v)
		}
	}
	if isObject(schema) {
		w.Literal(`"additionalProperties":false`)
		changed = changed || !schema.Get("additionalProperties").IsSet()
	}
	description := schema.Get("description")
	if moved.Bytes() == nil {
		w.Optional("description", description)
	} else {
		w.Key("description").Text(description.Text(), rawjson.Text(" {"), rawjson.Escape(moved.Bytes()), rawjson.Text("}"))
	}
	w.EndObject()
	return changed || moved.Bytes() != nil
}

func isPlain(key rawjson.Text, v rawjson.Value) bool {
	return slices.ContainsFunc(plainKeywords, key.Is) || key.Is("minItems") && v.Int() <= 1 || key.Is("format") && slices.ContainsFunc(formats, v.Is)
}

func writeStrictMembers(w *rawjson.Writer, schemas rawjson.Value) (changed bool) {
	w.Object()
	for name, schema := range schemas.Members() {
		changed = writeStrict(w.Key(string(name)), schema) || changed
	}
	w.EndObject()
	return changed
}

func writeStrictItems(w *rawjson.Writer, schemas rawjson.Value) (changed bool) {
	w.Array()
	for _, schema := range schemas.Items() {
		changed = writeStrict(w, schema) || changed
	}
	w.EndArray()
	return changed
}
