package rawjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text is the contents of a JSON string: escaped, without the quotes. Texts can
// be joined and written out as they are, so most are never decoded.
type Text []byte

// Escape makes a Text of s.
func Escape[S string | []byte](s S) Text { return AppendEscaped(make([]byte, 0, len(s)+len(s)/8), s) }

// AppendEscaped is Escape into a buffer.
func AppendEscaped[S string | []byte](dst []byte, s S) []byte {
	const hex = "0123456789abcdef"
	start, plain := len(dst), 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, plain = append(dst, s[plain:i]...), i+1
		switch c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	dst = append(dst, s[plain:]...)
	if !utf8.Valid(dst[start:]) {
		dst = append(dst[:start], bytes.ToValidUTF8(dst[start:], []byte("\uFFFD"))...)
	}
	return dst
}

// String decodes t.
func (t Text) String() string { return string(t.Bytes()) }

// Bytes decodes t. The result is t itself when t has no escapes.
func (t Text) Bytes() []byte {
	if bytes.IndexByte(t, '\\') < 0 {
		return t
	}
	return t.AppendDecoded(make([]byte, 0, len(t)))
}

// AppendDecoded appends t's decoded bytes to dst.
func (t Text) AppendDecoded(dst []byte) []byte {
	for {
		i := bytes.IndexByte(t, '\\')
		if i < 0 {
			return append(dst, t...)
		}
		r, size := decodeEscape(t[i:])
		dst, t = appendQuoted(utf8.AppendRune(append(dst, t[:i]...), r), t[i+size:])
	}
}

// appendQuoted decodes t eight bytes at a time while its escapes are \" and close together, as in the JSON that tools return.
func appendQuoted(dst []byte, t Text) (_ []byte, rest Text) {
	for plainWords := 0; plainWords < 4 && len(t) > 8 && cap(dst)-len(dst) >= 8; {
		word := binary.LittleEndian.Uint64(t)
		_, backslashes, _ := classify(word)
		n, plain := len(dst), bits.TrailingZeros64(backslashes)/8
		binary.LittleEndian.PutUint64(dst[n:n+8], word)
		switch {
		case plain == 8:
			dst, t, plainWords = dst[:n+8], t[8:], plainWords+1
		case t[plain+1] == '"':
			dst, t, plainWords = append(dst[:n+plain], '"'), t[plain+2:], 0
		default:
			return dst[:n+plain], t[plain:]
		}
	}
	return dst, t
}

// decodeEscape reads the escape that starts t, and its partner if it is half a surrogate pair.
func decodeEscape(t Text) (r rune, size int) {
	switch escapeSize(t, 0) {
	case 0: // Only a text that was cut short can hold this.
		return unicode.ReplacementChar, 1
	case 2:
		return rune(unescaped[t[1]]), 2
	}
	r = hexRune(t)
	if utf16.IsSurrogate(r) && byteAt(t, 6) == '\\' && escapeSize(t, 6) == 6 {
		if pair := utf16.DecodeRune(r, hexRune(t[6:])); pair != unicode.ReplacementChar {
			return pair, 12
		}
	}
	return r, 6
}

func hexRune(escape Text) rune {
	n, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // The digits have been checked.
	return rune(n)
}

// isFold reports whether t is name, a word in lower-case ASCII, in any case.
func (t Text) isFold(name string) bool {
	if len(t) < len(name) || t[0]|0x20 != name[0] && t[0] != '\\' && t[0] < utf8.RuneSelf {
		return false
	}
	return string(t) == name || len(t) <= longestEscape*len(name) && bytes.EqualFold(t.Bytes(), []byte(name))
}

// longestEscape is the most bytes that one byte of text can take, as in \u0061.
const longestEscape = 6

// Is reports whether t decodes to s, which must hold no backslash.
func (t Text) Is(s string) bool {
	if len(t) <= len(s) {
		return string(t) == s
	}
	return t.isEscaped(s)
}

func (t Text) isEscaped(s string) bool {
	// The two agree up to t's first escape, which settles most cases at the first byte.
	for i := range len(s) {
		if t[i] != s[i] {
			return t[i] == '\\' && len(t) <= 6*len(s) && string(t.Bytes()) == s
		}
	}
	return false
}

// IsBlank reports whether t holds nothing but white space.
func (t Text) IsBlank() bool {
	for len(t) > 0 {
		r, size := utf8.DecodeRune(t)
		if r == '\\' {
			r, size = decodeEscape(t)
		}
		if !unicode.IsSpace(r) {
			return false
		}
		t = t[size:]
	}
	return true
}

// MarshalJSON writes t as the string that it is.
func (t Text) MarshalJSON() ([]byte, error) { return new(Writer).Text(t).Bytes(), nil }

// UnmarshalJSON reads a string into t.
func (t *Text) UnmarshalJSON(data []byte) error {
	v, err := Parse(data)
	*t = bytes.Clone(v.Text())
	return err
}
