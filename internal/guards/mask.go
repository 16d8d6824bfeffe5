package guards

import (
	"cmp"
	"slices"
	"strings"

	"drover/internal/guards/detect"
)

// mask puts placeholders in place of some spans of a text, and of the values that are known. It adds those of the spans.
// Since a value counts only from the text in which it is first found, a longer history never changes an earlier text.
func (s *Screen) mask(t *text, spans []detect.Finding, known *index) {
	var at nesting
	done := 0
	spans = merged(spans)
	for _, f := range spans {
		at.read(t.plain[done:f.Start])
		known.add(f.Kind, at.unescape(t.plain[f.Start:f.End]))
		done = f.Start
	}
	if spans = merged(append(spans, s.outsidePlaceholders(known.find(nil, t.plain), t.plain)...)); len(spans) > 0 {
		t.plain, t.changed = replaced(t.plain, spans, s.placeholders.of), true
	}
}

// Redact returns a text without any finding, whatever the guards do about those. It is for records and logs.
func (s *Screen) Redact(plain string) string {
	t := &text{plain: []byte(plain)}
	spans := s.unmasked.find(s.detected.find(nil, t.plain), t.plain)
	for _, g := range s.guards {
		if g.Detectors != nil {
			spans = g.Detectors.Find(spans, t.plain)
		} else if known := s.judged[g]; known != nil {
			spans = known.find(spans, t.plain)
		}
	}
	return string(replaced(t.plain, merged(s.outsidePlaceholders(spans, t.plain)), func(kind, _ string) string { return "[" + labelOf(kind) + "]" }))
}

// MayQuote reports whether a message has the start of a masked value, which is what cutting and escaping leave of one. s may be nil.
func (s *Screen) MayQuote(message string) bool {
	if s == nil {
		return false
	}
	for value := range s.placeholders.byValue {
		start := value[:min(len(value), prefixSize)]
		if i := strings.IndexFunc(start, mayBeEscaped); i >= 0 {
			start = start[:i]
		}
		if strings.Contains(message, start) {
			return true
		}
	}
	return false
}

func mayBeEscaped(r rune) bool { return r < ' ' || r >= '~' || strings.ContainsRune(`"'\/`, r) }

func replaced(text []byte, spans []detect.Finding, substitute func(kind, value string) string) []byte {
	var at nesting
	out, done := make([]byte, 0, len(text)+len(spans)*hashDigits), 0
	for _, f := range spans {
		at.read(text[done:f.Start])
		out = append(append(out, text[done:f.Start]...), substitute(f.Kind, at.unescape(text[f.Start:f.End]))...)
		at.read(out[len(out)-1:]) // As the reply is read, in which the placeholder stands.
		done = f.End
	}
	return append(out, text[done:]...)
}

// merged returns the spans in order, with those that overlap joined.
func merged(spans []detect.Finding) (joined []detect.Finding) {
	slices.SortStableFunc(spans, func(a, b detect.Finding) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	for _, f := range spans {
		if n := len(joined); n > 0 && f.Start < joined[n-1].End {
			joined[n-1].End = max(joined[n-1].End, f.End)
		} else {
			joined = append(joined, f)
		}
	}
	return joined
}

// outsidePlaceholders cuts known placeholders out of spans, so that nothing is masked twice.
func (s *Screen) outsidePlaceholders(spans []detect.Finding, text []byte) []detect.Finding {
	if len(spans) == 0 || len(s.placeholders.byValue) == 0 {
		return spans
	}
	var outside []detect.Finding
	for _, f := range spans {
		from := max(f.Start-maxLabel-hashDigits, 0)
		for at, m := range s.placeholders.in(text[from:min(f.End+maxLabel+hashDigits, len(text))]) {
			if start, end := from+at, from+at+len(m.Placeholder); start < f.End && end > f.Start {
				if start > f.Start {
					outside = append(outside, detect.Finding{Kind: f.Kind, Start: f.Start, End: start})
				}
				f.Start = end
			}
		}
		if f.Start < f.End {
			outside = append(outside, f)
		}
	}
	return outside
}
