package gemini

import (
	"bytes"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Protobuf's JSON has several spellings, and SDKs mix them in one body: a name in snake case or
// in camel case, a list of one without its brackets, and either alphabet of base64.

// shape says how a member is respelt. Those without one, such as a call's args, hold the client's own names.
type shape uint8

const (
	verbatim shape = iota
	message
	list
	base64Text
)

func shapeOf(name rawjson.Text) shape {
	switch string(name) {
	case "systemInstruction", "inlineData", "fileData", "functionCall", "functionResponse", "toolConfig", "functionCallingConfig",
		"generationConfig", "thinkingConfig", "generateContentRequest", "content", "embedContentConfig":
		return message
	case "contents", "parts", "tools", "functionDeclarations", "requests":
		return list
	case "data", "thoughtSignature":
		return base64Text
	}
	return verbatim
}

// canonical returns a body in the one spelling that the rest of the gateway reads. It copies only one that is not.
func canonical(body rawjson.Value) (rawjson.Value, *chat.Error) {
	if isCanonical(body, message) {
		return body, nil
	}
	var w rawjson.Writer
	w.Grow(len(body.Raw()))
	respell(&w, body, message)
	return parse(&w)
}

// parse reads what was rewritten from a client's JSON, which may have made it too deep.
func parse(w *rawjson.Writer) (rawjson.Value, *chat.Error) {
	v, err := rawjson.Parse(w.Bytes())
	if err != nil {
		return v, chat.Invalid("", "cannot be read: %v", err)
	}
	return v, nil
}

func isCanonical(v rawjson.Value, s shape) bool {
	switch {
	case s == verbatim:
		return true
	case s == base64Text:
		return !needsRecoding(v.Text())
	case s == list && v.Kind() == rawjson.Object:
		return false
	}
	for _, item := range v.Items() {
		if !isCanonical(item, message) {
			return false
		}
	}
	for key, member := range v.Members() {
		if bytes.ContainsAny(key, `_\`) || !isCanonical(member, shapeOf(key)) {
			return false
		}
	}
	return true
}

func respell(w *rawjson.Writer, v rawjson.Value, s shape) {
	switch kind := v.Kind(); {
	case s == base64Text && needsRecoding(v.Text()):
		w.Text(standardBase64(v.Text()))
	case s == verbatim, s == base64Text, kind != rawjson.Object && kind != rawjson.Array:
		w.Value(v)
	case kind == rawjson.Array:
		w.Array()
		for _, item := range v.Items() {
			respell(w, item, message)
		}
		w.EndArray()
	case s == list:
		respell(w.Array(), v, message)
		w.EndArray()
	default:
		w.Object()
		for key, member := range v.Members() {
			name := camelCase(key)
			respell(w.Key(string(name)), member, shapeOf(name))
		}
		w.EndObject()
	}
}

func camelCase(key rawjson.Text) rawjson.Text {
	if !bytes.ContainsAny(key, `_\`) {
		return key
	}
	name := make([]byte, 0, len(key))
	for _, letter := range key.Bytes() {
		if last := len(name) - 1; last > 0 && name[last] == '_' && 'a' <= letter && letter <= 'z' {
			name[last] = letter - 'a' + 'A'
		} else {
			name = append(name, letter)
		}
	}
	return rawjson.Escape(name)
}

func needsRecoding(text rawjson.Text) bool {
	return bytes.IndexByte(text, '-') >= 0 || bytes.IndexByte(text, '_') >= 0 || len(text)%4 != 0 && bytes.IndexByte(text, '\\') < 0
}

func standardBase64(text rawjson.Text) rawjson.Text {
	recoded := text.AppendDecoded(make([]byte, 0, len(text)+2))
	for i, letter := range recoded {
		switch letter {
		case '-':
			recoded[i] = '+'
		case '_':
			recoded[i] = '/'
		}
	}
	for len(recoded)%4 != 0 {
		recoded = append(recoded, '=')
	}
	return rawjson.Escape(recoded)
}
