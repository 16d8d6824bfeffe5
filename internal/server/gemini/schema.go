package gemini

import (
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// readSchema returns a JSON Schema, which comes as such in one member, or in the other as Gemini's subset of OpenAPI.
func readSchema(f *dialect.Fields, plainName, openAPIName string) rawjson.Value {
	plain, openAPI := f.Optional(plainName, rawjson.Object), f.Optional(openAPIName, rawjson.Object)
	name := plainName
	if openAPI.IsSet() {
		name = openAPIName
	}
	switch {
	case plain.IsSet() && openAPI.IsSet():
		f.Fail(chat.Invalid(name, "cannot be used beside %s", plainName))
	case len(plain.Or(openAPI).Raw()) > chat.MaxSchemaSize:
		f.Fail(chat.Invalid(name, "is larger than %d bytes", chat.MaxSchemaSize))
	case openAPI.IsSet():
		var w rawjson.Writer
		writeJSONSchema(&w, openAPI)
		schema, err := parse(&w)
		f.Fail(err.Within("%s", name))
		return schema
	}
	return plain
}

func writeJSONSchema(w *rawjson.Writer, schema rawjson.Value) {
	if schema.Kind() != rawjson.Object {
		w.Value(schema)
		return
	}
	kind, nullable := strings.ToLower(schema.Get("type").String()), schema.Get("nullable").Bool()
	w.Object()
	for key, v := range schema.Members() {
		switch name := string(camelCase(key)); {
		case !v.IsSet() && name != "default", name == "nullable", name == "propertyOrdering",
			name == "type" && kind == "type_unspecified", name == "format" && v.Is("enum"):
		case name == "type" && kind != "" && nullable && kind != "null":
			w.Key(name).Array().String(kind).String("null").EndArray()
		case name == "type" && kind != "":
			w.Key(name).String(kind)
		case name == "properties":
			writeSchemas(w.Key(name), v, schema.Get("propertyOrdering").Or(schema.Get("property_ordering")))
		case name == "defs":
			writeSchemas(w.Key("$defs"), v, rawjson.Value{})
		case name == "ref":
			w.Key("$ref").String(strings.Replace(v.String(), "#/defs/", "#/$defs/", 1))
		case name == "items", name == "additionalProperties":
			writeJSONSchema(w.Key(name), v)
		case name == "anyOf":
			writeList(w.Key(name), v, writeJSONSchema, nullable, `{"type":"null"}`)
		case name == "enum" && (kind == "integer" || kind == "number"):
			writeList(w.Key(name), v, writeNumber, nullable, "null")
		case name == "enum":
			writeList(w.Key(name), v, func(w *rawjson.Writer, item rawjson.Value) { w.Value(item) }, nullable, "null")
		case name == "example":
			w.Key("examples").Array().Value(v).EndArray()
		case strings.HasPrefix(name, "min"), strings.HasPrefix(name, "max"):
			writeNumber(w.Key(name), v)
		default:
			w.Key(name).Value(v)
		}
	}
	w.EndObject()
}

// writeSchemas writes named schemas, first those that order lists: a model fills them in as they come.
func writeSchemas(w *rawjson.Writer, schemas, order rawjson.Value) {
	unwritten := map[string]rawjson.Value{}
	for key, schema := range schemas.Members() {
		unwritten[key.String()] = schema
	}
	write := func(key rawjson.Text) {
		if schema, found := unwritten[key.String()]; found {
			delete(unwritten, key.String())
			writeJSONSchema(w.Key(string(key)), schema)
		}
	}
	w.Object()
	for _, name := range order.Items() {
		write(name.Text())
	}
	for key := range schemas.Members() {
		write(key)
	}
	w.EndObject()
}

func writeList(w *rawjson.Writer, items rawjson.Value, write func(*rawjson.Writer, rawjson.Value), nullable bool, null string) {
	w.Array()
	for _, item := range items.Items() {
		write(w, item)
	}
	if nullable {
		w.Literal(null)
	}
	w.EndArray()
}

// writeNumber unquotes a number. Protobuf quotes its 64-bit integers, and Gemini all the values of an enum.
func writeNumber(w *rawjson.Writer, v rawjson.Value) {
	if digits := v.Text(); len(digits) > 0 && rawjson.KindOf(digits) == rawjson.Number {
		w.Raw(digits)
	} else {
		w.Value(v)
	}
}
