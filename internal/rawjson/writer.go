package rawjson

import (
	"slices"
	"strconv"
)

// Writer builds JSON, and places the commas itself. Its zero value is ready.
type Writer struct {
	buf []byte
}

// Bytes returns what has been written. It is valid until the next Reset.
func (w *Writer) Bytes() []byte { return w.buf }

// Reset empties w and keeps its memory.
func (w *Writer) Reset() *Writer { w.buf = w.buf[:0]; return w }

// Use empties w and makes it write into buf's memory, for as long as that lasts.
func (w *Writer) Use(buf []byte) { w.buf = buf[:0] }

// Grow makes room for n more bytes.
func (w *Writer) Grow(n int) { w.buf = slices.Grow(w.buf, n) }

func (w *Writer) separate() {
	if n := len(w.buf); n > 0 && w.buf[n-1] != ':' && w.buf[n-1] != '{' && w.buf[n-1] != '[' {
		w.buf = append(w.buf, ',')
	}
}

// Object opens an object.
func (w *Writer) Object() *Writer { return w.Literal("{") }

// EndObject closes an object.
func (w *Writer) EndObject() *Writer { w.buf = append(w.buf, '}'); return w }

// Array opens an array.
func (w *Writer) Array() *Writer { return w.Literal("[") }

// EndArray closes an array.
func (w *Writer) EndArray() *Writer { w.buf = append(w.buf, ']'); return w }

// Key starts a member. The name is the program's own, and needs no escaping.
func (w *Writer) Key(name string) *Writer {
	w.separate()
	w.buf = append(append(append(w.buf, '"'), name...), '"', ':')
	return w
}

// Literal writes the program's own JSON: a value, or whole members.
func (w *Writer) Literal(json string) *Writer {
	w.separate()
	w.buf = append(w.buf, json...)
	return w
}

// Raw writes bytes that are known to be one JSON value.
func (w *Writer) Raw(json []byte) *Writer {
	w.separate()
	w.buf = append(w.buf, json...)
	return w
}

// Value writes v as it was read, or null if it is absent.
func (w *Writer) Value(v Value) *Writer {
	if !v.Exists() {
		return w.Null()
	}
	return w.Raw(v.Raw())
}

// Optional writes a member if v is set.
func (w *Writer) Optional(name string, v Value) *Writer {
	if v.IsSet() {
		w.Key(name).Value(v)
	}
	return w
}

// Member writes a member that was read from another object.
func (w *Writer) Member(key Text, v Value) *Writer {
	w.Text(key)
	w.buf = append(w.buf, ':')
	return w.Value(v)
}

// MembersOf copies an object's members into the open object, except the named ones.
func (w *Writer) MembersOf(object Value, except ...string) *Writer {
	for key, v := range object.Members() {
		if !slices.ContainsFunc(except, key.Is) {
			w.Member(key, v)
		}
	}
	return w
}

// Text writes one string made of the given texts.
func (w *Writer) Text(texts ...Text) *Writer {
	w.Literal(`"`)
	for _, t := range texts {
		w.buf = append(w.buf, t...)
	}
	w.buf = append(w.buf, '"')
	return w
}

// String writes s, escaped.
func (w *Writer) String(s string) *Writer {
	w.Literal(`"`)
	w.buf = append(AppendEscaped(w.buf, s), '"')
	return w
}

// StringOrNull writes s, or null if it is empty.
func (w *Writer) StringOrNull(s string) *Writer {
	if s == "" {
		return w.Null()
	}
	return w.String(s)
}

// Int writes a whole number.
func (w *Writer) Int(n int) *Writer { return w.Int64(int64(n)) }

// Int64 writes a whole number.
func (w *Writer) Int64(n int64) *Writer {
	w.separate()
	w.buf = strconv.AppendInt(w.buf, n, 10)
	return w
}

// Bool writes true or false.
func (w *Writer) Bool(b bool) *Writer { return w.Literal(strconv.FormatBool(b)) }

// Null writes null.
func (w *Writer) Null() *Writer { return w.Literal("null") }
