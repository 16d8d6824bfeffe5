package toolschema

import (
	"maps"
	"slices"

	"drover/internal/rawjson"
)

var unions = []string{"allOf", "anyOf", "oneOf"}

func hasRootUnion(schema rawjson.Value) bool {
	for key := range schema.Members() {
		if slices.ContainsFunc(unions, key.Is) {
			return true
		}
	}
	return false
}

// flattener gathers the properties of every branch of a schema.
type flattener struct {
	// unvisited holds the definitions not yet taken in. Each is taken once, so cycles end.
	unvisited map[string]rawjson.Value
	names     []string
	variants  map[string][]rawjson.Value
	seen      map[[2]string]bool
}

// flatten makes a plain object of a schema, as the root of a tool's must be. It
// accepts all that the original does: a property is required only if every branch requires it.
func flatten(schema rawjson.Value) rawjson.Value {
	f := flattener{unvisited: definitions(schema), variants: map[string][]rawjson.Value{}, seen: map[[2]string]bool{}}
	required := f.gather(schema)

	w := new(rawjson.Writer).Object().Literal(`"type":"object"`).Key("properties").Object()
	for _, name := range f.names {
		variants := f.variants[name]
		if len(variants) == 1 {
			w.Member(rawjson.Escape(name), variants[0])
			continue
		}
		w.Key(string(rawjson.Escape(name))).Object().Key("anyOf").Array()
		for _, variant := range variants {
			w.Value(variant)
		}
		w.EndArray().EndObject()
	}
	if w.EndObject(); len(required) > 0 {
		w.Key("required").Array()
		for _, name := range slices.Sorted(maps.Keys(required)) {
			w.String(name)
		}
		w.EndArray()
	}
	w.MembersOf(schema, "type", "properties", "required", "$ref", "allOf", "anyOf", "oneOf").EndObject()
	return parsed(w).Or(schema)
}

// gather takes in a schema's properties, and returns the names that it requires.
func (f *flattener) gather(schema rawjson.Value) map[string]bool {
	required := map[string]bool{}
	ref := schema.Get("$ref").String()
	if target, ok := f.unvisited[ref]; ok {
		delete(f.unvisited, ref)
		required = f.gather(target)
	}
	for key, property := range schema.Get("properties").Members() {
		f.add(key.String(), property)
	}
	for _, name := range schema.Get("required").Items() {
		required[name.String()] = true
	}
	for _, branch := range schema.Get("allOf").Items() {
		required = union(required, f.gather(branch))
	}
	required = union(required, f.gatherAlternatives(schema.Get("anyOf")))
	return union(required, f.gatherAlternatives(schema.Get("oneOf")))
}

// union adds the smaller set to the larger, or a chain of definitions would copy its names at every link.
func union(a, b map[string]bool) map[string]bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	maps.Copy(a, b)
	return a
}

func (f *flattener) gatherAlternatives(branches rawjson.Value) (common map[string]bool) {
	for i, branch := range branches.Items() {
		required := f.gather(branch)
		if i > 0 {
			maps.DeleteFunc(required, func(name string, _ bool) bool { return !common[name] })
		}
		common = required
	}
	return common
}

func (f *flattener) add(name string, property rawjson.Value) {
	variant := [2]string{name, string(property.Raw())}
	if f.seen[variant] {
		return
	}
	f.seen[variant] = true
	if f.variants[name] == nil {
		f.names = append(f.names, name)
	}
	f.variants[name] = append(f.variants[name], property)
}

// definitions indexes a schema's definitions by the $ref that names each.
func definitions(schema rawjson.Value) map[string]rawjson.Value {
	byRef := map[string]rawjson.Value{}
	for _, section := range [...]string{"$defs", "definitions"} {
		for name, definition := range schema.Get(section).Members() {
			byRef["#/"+section+"/"+name.String()] = definition
		}
	}
	return byRef
}
