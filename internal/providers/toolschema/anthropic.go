package toolschema

import (
	"regexp"
	"slices"

	"drover/internal/rawjson"
)

// What constrained decoding takes of JSON Schema.
var (
	plainKeywords = []string{"type", "title", "enum", "const", "required", "default", "$ref"}
	formats       = []string{"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}
	// Patterns have no lookaround, backreference or word boundary.
	richPattern = regexp.MustCompile(`\(\?<?[=!]|\\[1-9bB]`)
)

// Anthropic's bounds on all the strict schemas of one request together.
const (
	maxStrictTools = 20
	maxOptional    = 24
	maxUnions      = 16
)

// Anthropic returns the rules for one request. Its reply's schema, which may be absent, has first call on the bounds.
func Anthropic(replySchema rawjson.Value, canEnforce bool) Rules {
	used := complexity{}.plus(replySchema)
	return Rules{PlainRoot: true, Strict: func(schema rawjson.Value) (rawjson.Value, bool) {
		total := used.plus(schema)
		total.tools++
		if !canEnforce || total.tools > maxStrictTools || total.optional > maxOptional || total.unions > maxUnions || !Enforceable(schema) {
			return rawjson.Value{}, false
		}
		used = total
		var w rawjson.Writer
		changed := WriteStrict(&w, schema)
		return parsed(&w), changed
	}}
}

type complexity struct{ tools, optional, unions int }

func (c complexity) plus(schema rawjson.Value) complexity {
	anySchema(schema, func(s rawjson.Value) bool {
		c.optional += optionalProperties(s)
		if s.Get("anyOf").IsSet() || s.Get("oneOf").IsSet() || s.Get("type").Kind() == rawjson.Array {
			c.unions++
		}
		return false
	})
	return c
}

// Enforceable reports whether WriteStrict can keep a schema's meaning. It cannot
// for recursion, or for an object whose keys are free.
func Enforceable(schema rawjson.Value) bool {
	s := survey{definitions: definitions(schema), sound: map[string]bool{}}
	return schema.IsSet() && s.check(schema)
}

type survey struct {
	definitions map[string]rawjson.Value
	// sound is false for a definition while it is being checked, so meeting it again fails.
	sound map[string]bool
}

func (s *survey) check(schema rawjson.Value) bool {
	if !constrains(schema) {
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

func constrains(schema rawjson.Value) bool {
	for key := range schema.Members() {
		if !key.Is("title") && !key.Is("description") && !key.Is("default") {
			return true
		}
	}
	return false
}

// WriteStrict writes a schema as constrained decoding takes it, and reports whether that changed
// it. Objects are closed, and other keywords move into the description, where the model still reads them.
func WriteStrict(w *rawjson.Writer, schema rawjson.Value) (changed bool) {
	var moved rawjson.Writer
	hasAnyOf := schema.Get("anyOf").Exists()
	w.Object()
	for key, v := range schema.Members() {
		switch {
		case key.Is("description"), key.Is("additionalProperties"), key.Is("$schema"):
		case isPlain(key, v):
			w.Member(key, v)
		case key.Is("items"):
			changed = WriteStrict(w.Key("items"), v) || changed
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
	return slices.ContainsFunc(plainKeywords, key.Is) || key.Is("minItems") && v.Int() <= 1 ||
		key.Is("pattern") && !richPattern.MatchString(v.String()) || key.Is("format") && slices.ContainsFunc(formats, v.Is)
}

func writeStrictMembers(w *rawjson.Writer, schemas rawjson.Value) (changed bool) {
	w.Object()
	for name, schema := range schemas.Members() {
		changed = WriteStrict(w.Key(string(name)), schema) || changed
	}
	w.EndObject()
	return changed
}

func writeStrictItems(w *rawjson.Writer, schemas rawjson.Value) (changed bool) {
	w.Array()
	for _, schema := range schemas.Items() {
		changed = WriteStrict(w, schema) || changed
	}
	w.EndArray()
	return changed
}
