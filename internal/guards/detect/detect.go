// Package detect finds secrets and personal data in text, also where JSON escapes hide them.
package detect

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// The built-in detectors. Each name is also the Kind of its findings.
const (
	Secrets = "secrets"
	Email   = "email"
	Phone   = "phone"
	Card    = "card"
	IBAN    = "iban"
	IP      = "ip"
)

// Builtins lists the names that New accepts.
func Builtins() []string { return []string{Secrets, Email, Phone, Card, IBAN, IP} }

// Finding is a value that stands at text[Start:End]. The span never cuts an escape.
type Finding struct {
	Kind       string // the name of a built-in detector or of a pattern
	Start, End int
}

// AppendValue appends the value without its JSON escapes, however deeply they were nested.
// text is what Find was given.
func (f Finding) AppendValue(dst, text []byte) []byte {
	value := text[f.Start:f.End]
	if bytes.IndexByte(value, '\\') < 0 {
		return append(dst, value...)
	}
	// appendUnescaped writes past its result, where the caller may keep something else.
	return append(dst, appendUnescaped(nil, value)...)
}

// Set is a choice of detectors. It is safe for concurrent use.
type Set struct {
	builtins *builtins // nil if there are only patterns
	patterns []compiledPattern
}

// New makes a set of the named built-in detectors and the owner's patterns.
func New(names []string, patterns []Pattern) (*Set, error) {
	for _, name := range names {
		if !slices.Contains(Builtins(), name) {
			return nil, fmt.Errorf("unknown detector %q: choose from %s", name, strings.Join(Builtins(), ", "))
		}
	}
	set := new(Set)
	if len(names) > 0 {
		set.builtins = newBuiltins(names)
	}
	for _, p := range patterns {
		compiled, err := p.compile()
		if err != nil {
			return nil, fmt.Errorf("pattern %q: %w", p.Name, err)
		}
		set.patterns = append(set.patterns, compiled)
	}
	return set, nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// maxPooled keeps one huge text from pinning its buffer.
const maxPooled = 1 << 20

// Find appends the findings in text to dst, in order. Values that overlap become one finding.
// It allocates nothing when it finds nothing.
func (s *Set) Find(dst []Finding, text []byte) []Finding {
	if bytes.IndexByte(text, '\\') < 0 {
		return s.findUnescaped(dst, text)
	}
	buffer := buffers.Get().(*[]byte)
	*buffer = appendUnescaped((*buffer)[:0], text)
	first := len(dst)
	dst = s.findUnescaped(dst, *buffer)
	if cap(*buffer) <= maxPooled {
		buffers.Put(buffer)
	}
	locate(dst[first:], text)
	return dst
}

func (s *Set) findUnescaped(dst []Finding, text []byte) []Finding {
	first := len(dst)
	if s.builtins != nil {
		dst = s.builtins.find(dst, text)
	}
	for _, p := range s.patterns {
		dst = p.find(dst, text)
	}
	return dst[:first+len(merge(dst[first:]))]
}

// merge sorts findings and joins those that overlap, so that no part of either is left out.
// The one that starts first, or else the longer, gives the kind.
func merge(found []Finding) []Finding {
	if len(found) < 2 {
		return found
	}
	slices.SortStableFunc(found, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	merged := found[:1]
	for _, f := range found[1:] {
		if last := &merged[len(merged)-1]; f.Start < last.End {
			last.End = max(last.End, f.End)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}
