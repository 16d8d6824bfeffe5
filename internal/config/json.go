package config

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"

	"drover/internal/rawjson"
)

// maxJSONBytes bounds a free-form value, which YAML's aliases can blow up.
const maxJSONBytes = 1 << 20

// object reads a free-form mapping as compact JSON, with its keys' order and case.
func (n *node) object() rawjson.Value {
	if !n.present() {
		return rawjson.Value{}
	}
	n.open()
	var w rawjson.Writer
	if !n.failed && !n.writeJSON(&w, rawjson.MaxDepth) {
		n.fail("must be at most %d bytes as JSON, and %d levels deep", maxJSONBytes, rawjson.MaxDepth)
	}
	if n.failed {
		return rawjson.Value{}
	}
	return rawjson.MustParse(string(w.Bytes()))
}

// writeJSON reports false if the value is too large or too deep.
func (n *node) writeJSON(w *rawjson.Writer, depth int) bool {
	fits := depth > 0 && len(w.Bytes()) <= maxJSONBytes
	switch {
	case n.blank:
		w.String(n.untrimmed)
	case !n.given():
		w.Null()
	case n.value.Kind == yaml.MappingNode:
		w.Object()
		for _, key := range n.keys() {
			// Every key is asked for, so that none is reported as unknown.
			value := n.get(key)
			fits = fits && value.writeJSON(w.Key(string(rawjson.Escape(key))), depth-1)
		}
		w.EndObject()
	case n.value.Kind == yaml.SequenceNode:
		w.Array()
		for _, item := range n.items() {
			fits = fits && item.writeJSON(w, depth-1)
		}
		w.EndArray()
	default:
		n.writeScalar(w)
	}
	return fits
}

func (n *node) writeScalar(w *rawjson.Writer) {
	switch tag := n.value.ShortTag(); {
	case n.value.Style == 0 && n.value.Value == n.scalar && json.Valid([]byte(n.scalar)):
		w.Literal(n.scalar) // As written, so that a long number stays exact.
	case tag == "!!int" || tag == "!!float" || tag == "!!bool":
		var value any
		_ = n.value.Decode(&value) // What does not decode stays nil.
		data, err := json.Marshal(value)
		if err != nil || value == nil {
			n.mustBe("a value that JSON can hold")
			data = []byte("null")
		}
		w.Raw(data)
	default:
		w.String(n.untrimmed)
	}
}
