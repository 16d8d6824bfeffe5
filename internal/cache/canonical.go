package cache

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"drover/internal/rawjson"
)

// Canonical appends v as JSON that is the same for all spellings of one value:
// members sorted, no spaces, one way to escape, and exact numbers in one form.
// An absent value is null. The form is for comparing and hashing.
func Canonical(dst []byte, v rawjson.Value) []byte {
	switch v.Kind() {
	case rawjson.Object:
		return appendObject(dst, v)
	case rawjson.Array:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = Canonical(dst, item)
		}
		return append(dst, ']')
	case rawjson.String:
		return append(append(append(dst, '"'), canonicalText(v.Text())...), '"')
	case rawjson.Number:
		return appendNumber(dst, v.Raw())
	case rawjson.Absent:
		return append(dst, "null"...)
	}
	return append(dst, v.Raw()...)
}

func appendObject(dst []byte, object rawjson.Value) []byte {
	type member struct {
		name  []byte
		value rawjson.Value
	}
	members := make([]member, 0, 8)
	for name, value := range object.Members() {
		members = append(members, member{canonicalText(name), value})
	}
	// Repeated names keep their order, since parsers differ on which one counts.
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	dst = append(dst, '{')
	for i, m := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, '"'), m.name...), '"', ':')
		dst = Canonical(dst, m.value)
	}
	return append(dst, '}')
}

// canonicalText escapes only what JSON demands. A text that decoding would
// damage, as it does a lone surrogate, stays as it is and so stays distinct.
func canonicalText(t rawjson.Text) []byte {
	if bytes.IndexByte(t, '\\') < 0 {
		return t
	}
	decoded := t.Bytes()
	if bytes.ContainsRune(decoded, utf8.RuneError) {
		return t
	}
	return rawjson.Escape(decoded)
}

// appendNumber writes the significant digits and a power of ten, so that 1.0
// is 1 and 1500 is 15e2. It works on the text, which loses no precision.
func appendNumber(dst, number []byte) []byte {
	mantissa, exponent := number, int64(0)
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(string(number[e+1:]), 10, 48); err != nil {
			return append(dst, number...) // Too large to adjust; as written it is still exact.
		}
		mantissa = number[:e]
	}
	mantissa, negative := bytes.CutPrefix(mantissa, []byte("-"))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	all := append(append(make([]byte, 0, 32), whole...), fraction...)
	digits := bytes.TrimRight(all, "0")
	exponent += int64(len(all) - len(digits) - len(fraction))
	if len(digits) == 0 {
		return append(dst, '0')
	}
	if negative {
		dst = append(dst, '-')
	}
	dst = append(dst, bytes.TrimLeft(digits, "0")...)
	if exponent != 0 {
		dst = strconv.AppendInt(append(dst, 'e'), exponent, 10)
	}
	return dst
}
