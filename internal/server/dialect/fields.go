package dialect

import (
	"math"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Bounds on a body's top level, whose names are compared pairwise.
const (
	MaxFields    = 256
	maxFieldName = 256
)

// maxTexts bounds a list of stop sequences or of tool names.
const maxTexts = chat.MaxTools

// priced lists the fields that pass to the provider untouched, but choose the price that is reserved.
var priced = []string{"service_tier", "speed"}

// Fields reads an object's members, and remembers the first that has the wrong
// type. A null counts as left out.
type Fields struct {
	Object rawjson.Value
	// Err is the first fault found.
	Err *chat.Error
}

// Fail records a fault, unless there is an earlier one. err may be nil.
func (f *Fields) Fail(err *chat.Error) {
	if f.Err == nil {
		f.Err = err
	}
}

// Get returns a member, which must not be repeated or be written in another case. Parsers
// disagree on which copy counts, so the provider could see another request than the one admitted.
func (f *Fields) Get(name string) rawjson.Value {
	member, rival := f.Object.GetOnly(name)
	switch {
	case rival == nil:
	case rival.Is(name):
		f.Fail(chat.Invalid(name, "appears twice"))
	default:
		f.Fail(chat.Invalid(rival.String(), "must be written in lower case"))
	}
	return member
}

// Optional returns a member that must be of one of the kinds, if it is set.
func (f *Fields) Optional(name string, kinds ...rawjson.Kind) rawjson.Value {
	v := f.Get(name)
	if !v.IsSet() {
		return rawjson.Value{}
	}
	if !slices.Contains(kinds, v.Kind()) {
		f.Fail(WrongKind(name, v, kinds...))
	}
	return v
}

// Required is like Optional for a member that must be set.
func (f *Fields) Required(name string, kinds ...rawjson.Kind) rawjson.Value {
	v := f.Optional(name, kinds...)
	if !v.IsSet() {
		f.Fail(chat.Invalid(name, "is required"))
	}
	return v
}

// Name returns a member that must be a string that is not empty.
func (f *Fields) Name(name string) string {
	s := f.Required(name, rawjson.String).String()
	if s == "" {
		f.Fail(chat.Invalid(name, "must not be empty"))
	}
	return s
}

// Count returns a member that must be a whole number from 1 up, or 0 if it is left out.
func (f *Fields) Count(name string) int {
	v := f.Optional(name, rawjson.Number)
	if n := v.Float(); v.IsSet() && (n < 1 || n != math.Trunc(n)) {
		f.Fail(chat.Invalid(name, "must be a whole number of at least 1, not %.40s", v.Raw()))
	}
	return v.Int()
}

// Texts returns a member that must be a string or an array of strings.
func (f *Fields) Texts(name string) (texts []rawjson.Text) {
	v := f.Optional(name, rawjson.String, rawjson.Array)
	if v.Kind() == rawjson.String {
		return []rawjson.Text{v.Text()}
	}
	if v.Len() > maxTexts {
		f.Fail(chat.Invalid(name, "must hold at most %d strings", maxTexts))
		return nil
	}
	for i, item := range v.Items() {
		if item.Kind() != rawjson.String {
			f.Fail(WrongKind("", item, rawjson.String).Within("%s[%d]", name, i))
			return nil
		}
		texts = append(texts, item.Text())
	}
	return texts
}

// Open starts reading v, which must be an object.
func Open(v rawjson.Value) Fields {
	if v.Kind() != rawjson.Object {
		return Fields{Err: WrongKind("", v, rawjson.Object)}
	}
	return Fields{Object: v}
}

// WrongKind reports a value of the wrong type.
func WrongKind(param string, v rawjson.Value, kinds ...rawjson.Kind) *chat.Error {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = kind.String()
	}
	return chat.Invalid(param, "must be %s, not %s", strings.Join(names, " or "), v.Kind())
}

// Sort checks the names at the top of a request, and returns those that are set
// and not among the known ones. Like Get, it refuses a name that is repeated or is
// a known one in another case.
func (f *Fields) Sort(known []string) (unknown []chat.NativeField) {
	seen := make([]string, 0, 16)
	for key, v := range f.Object.Members() {
		at := slices.IndexFunc(known, key.Is)
		var name string
		if at >= 0 {
			name = known[at]
		} else {
			name = key.String()
		}
		sameLetters := func(other string) bool { return strings.EqualFold(name, other) }
		switch {
		case len(seen) == MaxFields:
			f.Fail(chat.Invalid(name, "is one too many: a request may have %d fields", MaxFields))
			return nil
		case len(name) > maxFieldName:
			f.Fail(chat.Invalid("", "has a field whose name is longer than %d bytes", maxFieldName))
			return nil
		case slices.ContainsFunc(seen, sameLetters):
			f.Fail(chat.Invalid(name, "appears twice"))
		case at < 0 && (slices.ContainsFunc(known, sameLetters) || slices.ContainsFunc(priced, sameLetters) && !slices.Contains(priced, name)):
			f.Fail(chat.Invalid(name, "must be written in lower case"))
		case at < 0 && v.IsSet():
			unknown = append(unknown, chat.NativeField{Name: name})
		}
		seen = append(seen, name)
	}
	return unknown
}
