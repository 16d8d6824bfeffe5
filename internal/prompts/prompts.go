// Package prompts renders named system prompts from a request's variables.
package prompts

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

const (
	// MaxBytes bounds a rendered prompt, and the variables that go into it.
	MaxBytes = 1 << 20
	// maxWhole bounds the numbers that a template can count with, and so loop over.
	maxWhole = 1 << 20

	versionBytes = 6
	param        = "gateway.variables"
)

var (
	errTooLong = errors.New("too long")
	// missingKey matches the only account that text/template gives of a missing variable.
	missingKey = regexp.MustCompile(`map has no entry for key "(.+)"$`)
)

// Template is a named prompt.
type Template struct {
	Name string
	// Version is a short hash of the template's text and defaults.
	Version string

	parsed   *template.Template
	defaults rawjson.Value
}

// New parses a text/template. defaults is an object, or absent.
func New(name, text string, defaults rawjson.Value) (*Template, error) {
	parsed, err := template.New(name).Option("missingkey=error").Parse(text)
	if err != nil {
		return nil, errors.New(strings.Replace(err.Error(), "template: "+name+":", "line ", 1))
	}
	sum := sha256.Sum256(append([]byte(text+"\x00"), defaults.Raw()...))
	return &Template{Name: name, Version: hex.EncodeToString(sum[:versionBytes]), parsed: parsed, defaults: defaults}, nil
}

// Render fills the template from an object, which may be absent. A null counts
// as left out. Its error is a 400 *chat.Error.
func (t *Template) Render(variables rawjson.Value) (string, error) {
	if variables.IsSet() && variables.Kind() != rawjson.Object {
		return "", chat.Invalid(param, "must be an object")
	}
	if len(variables.Raw()) > MaxBytes {
		return "", chat.Invalid(param, "must be at most %d bytes", MaxBytes)
	}
	var out boundedText
	err := t.parsed.Execute(&out, fields(t.defaults, variables))
	if err == nil {
		return out.text.String(), nil
	}
	if errors.Is(err, errTooLong) {
		return "", chat.Invalid(param, "make the prompt %q longer than %d bytes", t.Name, MaxBytes)
	}
	if m := missingKey.FindStringSubmatch(err.Error()); m != nil {
		return "", chat.Invalid(param+"."+m[1], "is required by the prompt %q", t.Name)
	}
	return "", chat.Invalid(param, "do not fit the prompt %q: %.300s", t.Name, err)
}

// An object or a list prints as JSON, where a plain map would print in Go's syntax.
type (
	object map[string]any
	list   []any
)

func (o object) String() string { return asJSON(o) }
func (l list) String() string   { return asJSON(l) }

func asJSON(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // It was read from JSON.
	return strings.TrimSuffix(text.String(), "\n")
}

// fields merges objects, the later over the earlier.
func fields(sources ...rawjson.Value) object {
	merged := object{}
	for _, source := range sources {
		for name, value := range source.Members() {
			if value.IsSet() {
				merged[name.String()] = native(value)
			}
		}
	}
	return merged
}

// native makes a value that prints as it was sent: only a small whole number stays a number.
func native(v rawjson.Value) any {
	switch v.Kind() {
	case rawjson.Object:
		return fields(v)
	case rawjson.Array:
		items := list{}
		for _, item := range v.Items() {
			items = append(items, native(item))
		}
		return items
	case rawjson.Bool:
		return v.Bool()
	case rawjson.Number:
		if n, err := strconv.Atoi(string(v.Raw())); err == nil && n <= maxWhole {
			return n
		}
		return json.Number(v.Raw())
	default:
		return v.String()
	}
}

type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > MaxBytes {
		return 0, errTooLong
	}
	return b.text.Write(p)
}
