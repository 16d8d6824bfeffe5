// Package toolschema fits the schemas of tools to what each API documents that it accepts.
// A schema keeps its meaning, or comes to accept more, and then the change is named.
package toolschema

import (
	"bytes"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Rules says what an API demands. Each wants the type "object" at the root.
type Rules struct {
	// PlainRoot: the root has no union and no $ref.
	PlainRoot bool
	// Explicit: the root has properties, even if none, and each array has items.
	Explicit bool
	// Strict returns a schema as constrained decoding takes it, or nothing if it cannot. If it is nil, strict is left alone.
	Strict func(schema rawjson.Value) (fitted rawjson.Value, changed bool)
}

// manyTools is how many tools are named one by one for the same change.
const manyTools = 8

var lenient = rawjson.MustParse("false")

// Fit returns the tools with their Parameters and Strict as the rules demand. It copies them only if one changes.
func Fit(tools []chat.Tool, rules Rules, notes *chat.Adjustments) []chat.Tool {
	var flattened, notStrict, adapted []string
	fitted, _ := chat.Edited(tools, func(t *chat.Tool) *chat.Tool {
		if t.Kind != chat.FunctionTool {
			return nil
		}
		schema, strict := t.Parameters, t.Strict
		if rules.PlainRoot && hasRootUnion(schema) {
			flattened = append(flattened, t.Name)
		}
		if schema.IsSet() {
			schema = rules.fit(schema)
		}
		if strict.Bool() && rules.Strict != nil {
			enforced, changed := rules.Strict(schema.Or(chat.NoParameters))
			schema = enforced.Or(schema)
			if !enforced.Exists() {
				strict, notStrict = lenient, append(notStrict, t.Name)
			} else if changed {
				adapted = append(adapted, t.Name)
			}
		}
		if schema == t.Parameters && strict == t.Strict {
			return nil
		}
		other := *t
		other.Parameters, other.Strict = schema, strict
		return &other
	})
	note(notes, flattened, "schema_flattened")
	note(notes, notStrict, "not_strict")
	note(notes, adapted, "schema_adapted")
	return fitted
}

// note keeps a long list of tools from crowding other changes out of the header.
func note(notes *chat.Adjustments, names []string, change string) {
	if len(names) > manyTools {
		notes.Note("tools", change)
		return
	}
	for _, name := range names {
		notes.Note("tools."+name, change)
	}
}

func (r Rules) fit(schema rawjson.Value) rawjson.Value {
	typed := schema.Get("type").Is("object")
	switch {
	case r.PlainRoot && (hasRootUnion(schema) || schema.Get("$ref").IsSet() || !typed),
		r.Explicit && (!schema.Get("properties").IsSet() || schema.Get("required").Exists() && !schema.Get("required").IsSet()):
		schema = flatten(schema)
	case !typed:
		schema = parsed(new(rawjson.Writer).Object().Literal(`"type":"object"`).MembersOf(schema, "type").EndObject()).Or(schema)
	}
	if r.Explicit && bytes.Contains(schema.Raw(), []byte(`"array"`)) && anySchema(schema, lacksItems) {
		var w rawjson.Writer
		writeWithItems(&w, schema)
		schema = parsed(&w).Or(schema)
	}
	return schema
}

// parsed returns nothing for a schema that has passed the limit of depth.
func parsed(w *rawjson.Writer) rawjson.Value {
	v, _ := rawjson.Parse(w.Bytes())
	return v
}

// The keywords that hold schemas: by name, and alone or in a list.
var (
	schemaMaps  = []string{"properties", "$defs", "definitions"}
	schemaLists = []string{"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"}
)

// anySchema reports whether a schema, or one within it, meets a test.
func anySchema(schema rawjson.Value, test func(rawjson.Value) bool) bool {
	if schema.Kind() == rawjson.Object && test(schema) {
		return true
	}
	for _, item := range schema.Items() {
		if anySchema(item, test) {
			return true
		}
	}
	for key, v := range schema.Members() {
		if slices.ContainsFunc(schemaLists, key.Is) && anySchema(v, test) {
			return true
		}
		if !slices.ContainsFunc(schemaMaps, key.Is) {
			continue
		}
		for _, inner := range v.Members() {
			if anySchema(inner, test) {
				return true
			}
		}
	}
	return false
}

func hasType(schema rawjson.Value, name string) bool {
	for _, one := range schema.Get("type").Items() {
		if one.Is(name) {
			return true
		}
	}
	return schema.Get("type").Is(name)
}

func isObject(schema rawjson.Value) bool {
	return hasType(schema, "object") || schema.Get("properties").IsSet()
}

// optionalProperties counts those that an object does not require.
func optionalProperties(schema rawjson.Value) (count int) {
	required := map[string]bool{}
	for _, name := range schema.Get("required").Items() {
		required[name.String()] = true
	}
	for name := range schema.Get("properties").Members() {
		if !required[name.String()] {
			count++
		}
	}
	return count
}
