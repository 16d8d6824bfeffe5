package detect

import (
	"bytes"
	"slices"
)

type builtins struct{ email bool }

func newBuiltins(names []string) *builtins { return &builtins{slices.Contains(names, Email)} }

func (b *builtins) find(dst []Finding, text []byte) []Finding {
	part := func(c byte) bool {
		return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '.' || c == '-' || c == '_' || c == '+'
	}
	for i, c := range text {
		if c != '@' || !b.email {
			continue
		}
		start, end := i, i+1
		for start > 0 && part(text[start-1]) {
			start--
		}
		for end < len(text) && part(text[end]) {
			end++
		}
		if domain := bytes.TrimRight(text[i:end], "."); start < i && bytes.IndexByte(domain, '.') > 0 {
			dst = append(dst, Finding{Kind: Email, Start: start, End: i + len(domain)})
		}
	}
	return dst
}
