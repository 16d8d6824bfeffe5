package guards

import (
	"bytes"
	"encoding/hex"
	"iter"
	"slices"
	"strings"

	"drover/internal/secrets"
)

// A placeholder is a label, an underscore and a keyed hash of its value, as in EMAIL_3f9a1c07be52. It has
// only what no JSON encoder, URL or shell escapes, and no brackets for a model to leave off.
const (
	hashDigits = 12
	maxLabel   = 24
)

// placeholders holds the values of one request, which are all that its reply can have restored.
type placeholders struct {
	// secret is the client key's own.
	secret  secrets.Secret
	byValue map[string]*masked
	byHash  map[string]*masked
	// labels holds the start of each kind of placeholder, with its underscore.
	labels []string
}

type masked struct {
	Placeholder, Value string
	// number counts the values that were masked before it.
	number int
}

func labelOf(kind string) string {
	return strings.ToUpper(strings.ReplaceAll(kind[:min(len(kind), maxLabel)], "-", "_"))
}

// of returns a value's placeholder.
func (p *placeholders) of(kind, value string) string {
	if known := p.byValue[value]; known != nil {
		return known.Placeholder
	}
	sum := p.secret.Sum("value", value)
	for p.byHash[hex.EncodeToString(sum[:hashDigits/2])] != nil {
		sum = p.secret.Sum("collision", string(sum))
	}
	m := &masked{Placeholder: labelOf(kind) + "_" + hex.EncodeToString(sum[:hashDigits/2]), Value: value}
	p.add(m)
	return m.Placeholder
}

func (p *placeholders) add(m *masked) {
	if p.byValue == nil {
		p.byValue, p.byHash = map[string]*masked{}, map[string]*masked{}
	}
	cut := len(m.Placeholder) - hashDigits
	if label := m.Placeholder[:cut]; !slices.Contains(p.labels, label) {
		p.labels = append(p.labels, label)
	}
	if p.byValue[m.Value] == nil {
		p.byHash[m.Placeholder[cut:]] = m
		m.number = len(p.byValue)
		p.byValue[m.Value] = m
	}
}

// in yields the place of each known placeholder in a text. A made-up one is text like any other.
func (p *placeholders) in(text []byte) iter.Seq2[int, *masked] {
	return func(yield func(int, *masked) bool) {
		for at, free := 0, 0; ; {
			i := bytes.IndexByte(text[at:], '_')
			if at += i + 1; i < 0 || at+hashDigits > len(text) {
				return
			}
			end := at + hashDigits
			m := p.byHash[string(text[at:end])]
			if m == nil {
				continue
			}
			if start := end - len(m.Placeholder); start >= free && string(text[start:end]) == m.Placeholder {
				if !yield(start, m) {
					return
				}
				at, free = end, end
			}
		}
	}
}

func (p *placeholders) anyIn(text []byte) bool {
	for range p.in(text) {
		return true
	}
	return false
}

// begun returns the length of the longest end of a text that more text could make a placeholder.
func (p *placeholders) begun(text []byte) int {
	for size := min(len(text), maxLabel+hashDigits); size > 0; size-- {
		end := text[len(text)-size:]
		for _, label := range p.labels {
			n := min(size, len(label))
			if string(end[:n]) == label[:n] && size-n < hashDigits && len(bytes.TrimLeft(end[n:], "0123456789abcdef")) == 0 {
				return size
			}
		}
	}
	return 0
}

// restore returns a text with the values in place of their placeholders. It starts at a nesting.
func (p *placeholders) restore(text []byte, at nesting) (restored []byte) {
	done := 0
	for start, m := range p.in(text) {
		at.read(text[done:start])
		restored = append(append(restored, text[done:start]...), at.escape(m.Value)...)
		done = start + len(m.Placeholder)
		at.read(text[start:done])
	}
	if done == 0 {
		return text
	}
	return append(restored, text[done:]...)
}
