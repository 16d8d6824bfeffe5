package demo

import (
	"strings"

	"drover/internal/rawjson"
)

// These end a recursive schema, and one that repeats something large.
const maxSampled, maxSampleBytes = 500, 1 << 20

// sample makes up a value in the shape of a JSON Schema, with text as every string.
func sample(schema rawjson.Value, text string) string {
	s := sampler{root: schema, text: text}
	s.value(schema, 0)
	return string(s.w.Bytes())
}

type sampler struct {
	root  rawjson.Value
	text  string
	w     rawjson.Writer
	count int
}

func (s *sampler) value(schema rawjson.Value, depth int) {
	kind := schema.Get("type").Index(0).Or(schema.Get("type"))
	fixed := schema.Get("const").Or(schema.Get("enum").Index(0)).Or(schema.Get("default"))
	other := schema.Get("anyOf").Or(schema.Get("oneOf")).Or(schema.Get("allOf")).Index(0).Or(s.resolve(schema.Get("$ref")))
	s.count++
	switch {
	case s.full() || depth > 16 || kind.Is("null"):
		s.w.Null()
	case fixed.IsSet():
		s.w.Value(fixed)
	case other.IsSet():
		s.value(other, depth+1)
	case kind.Is("string"):
		s.w.String(s.text)
	case kind.Is("integer"), kind.Is("number"):
		s.w.Value(schema.Get("minimum").Or(rawjson.MustParse("1")))
	case kind.Is("boolean"):
		s.w.Bool(true)
	case kind.Is("array"):
		s.w.Array()
		for range min(schema.Get("minItems").Int(), maxSampled) {
			if !s.full() {
				s.value(schema.Get("items"), depth+1)
			}
		}
		s.w.EndArray()
	default:
		s.w.Object()
		for name, property := range schema.Get("properties").Members() {
			if s.full() {
				break
			}
			s.w.Key(string(name)) // The name is still escaped.
			s.value(property, depth+1)
		}
		s.w.EndObject()
	}
}

func (s *sampler) full() bool { return s.count > maxSampled || len(s.w.Bytes()) > maxSampleBytes }

func (s *sampler) resolve(ref rawjson.Value) rawjson.Value {
	path, ok := strings.CutPrefix(ref.String(), "#/")
	if !ok {
		return rawjson.Value{}
	}
	target := s.root
	for name := range strings.SplitSeq(path, "/") {
		target = target.Get(name)
	}
	return target
}
