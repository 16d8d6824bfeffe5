package guards

import (
	"bytes"
	"slices"

	"drover/internal/guards/detect"
	"drover/internal/rawjson"
)

const (
	// A value shorter than prefixSize is not searched for, and one shorter than wordSize only as a whole word.
	prefixSize = 3
	wordSize   = 12
	// Values longer than maxIndexed are searched for one by one, so only maxLong of them.
	maxIndexed = 128
	maxLong    = 64
)

// index finds values again that have been found once. A detector may need the words around a value,
// as in password=..., which are gone when the model repeats it and the client sends that back.
type index struct {
	kinds map[string]string
	// lengths holds those of the values that begin alike, in ascending order. starts has their first two bytes.
	lengths map[[prefixSize]byte][]int
	starts  *pairSet
	long    []string
}

// pairSet may hold pairs of bytes that were not added, as eight classes of first bytes share its bits.
type pairSet struct{ first, second [256]uint8 }

func (s *pairSet) add(a, b byte) {
	s.first[a] |= 1 << (a & 7)
	s.second[b] |= 1 << (a & 7)
}

// next finds the first of its pairs from a place on, or else the end. It passes over most of a request, so it takes four places at once.
func (s *pairSet) next(text []byte, at int) int {
	f, g := &s.first, &s.second
	for ; at+5 <= len(text); at += 4 {
		if t := (*[5]byte)(text[at:]); f[t[0]]&g[t[1]]|f[t[1]]&g[t[2]]|f[t[2]]&g[t[3]]|f[t[3]]&g[t[4]] != 0 {
			break
		}
	}
	for at+1 < len(text) && f[text[at]]&g[text[at+1]] == 0 {
		at++
	}
	return at
}

func (x *index) add(kind, value string) {
	if x.kinds == nil {
		x.kinds, x.lengths, x.starts = map[string]string{}, map[[prefixSize]byte][]int{}, new(pairSet)
	}
	for _, form := range [...]string{value, string(rawjson.Escape(value))} {
		if len(form) < prefixSize || x.kinds[form] != "" {
			continue
		}
		x.kinds[form] = kind
		if len(form) > maxIndexed {
			x.long = append(x.long, form)[:min(len(x.long)+1, maxLong)]
			continue
		}
		prefix := [prefixSize]byte([]byte(form[:prefixSize]))
		if at, known := slices.BinarySearch(x.lengths[prefix], len(form)); !known {
			x.lengths[prefix] = slices.Insert(x.lengths[prefix], at, len(form))
		}
		x.starts.add(form[0], form[1])
	}
}

func (x *index) find(dst []detect.Finding, text []byte) []detect.Finding {
	if x.starts == nil {
		return dst
	}
	for i := x.starts.next(text, 0); i+prefixSize <= len(text); i = x.starts.next(text, i+1) {
		if splitsWord(text, i) {
			continue
		}
		if kind, end := x.longestAt(text, i); kind != "" {
			dst, i = append(dst, detect.Finding{Kind: kind, Start: i, End: end}), end-1
		}
	}
	for _, value := range x.long {
		for at := 0; len(value) <= len(text)-at; at += len(value) {
			i := bytes.Index(text[at:], []byte(value))
			if i < 0 {
				break
			}
			at += i
			dst = append(dst, detect.Finding{Kind: x.kinds[value], Start: at, End: at + len(value)})
		}
	}
	return dst
}

func (x *index) longestAt(text []byte, start int) (kind string, end int) {
	for _, length := range slices.Backward(x.lengths[[prefixSize]byte(text[start:])]) {
		if end = start + length; end > len(text) || length < wordSize && splitsWord(text, end) {
			continue
		}
		if kind = x.kinds[string(text[start:end])]; kind != "" {
			return kind, end
		}
	}
	return "", 0
}

// splitsWord does not take the letter of an escape, as in \n, for the start of a word.
func splitsWord(text []byte, at int) bool {
	return 0 < at && at < len(text) && isAlphanumeric(text[at-1]) && isAlphanumeric(text[at]) && (at < 2 || text[at-2] != '\\')
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
