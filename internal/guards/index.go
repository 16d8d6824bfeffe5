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
	// lengths holds those of the values that begin alike, in ascending order. starts has a bit for each first two bytes.
	lengths map[[prefixSize]byte][]int
	starts  *[1 << 13]byte
	long    []string
}

func (x *index) add(kind, value string) {
	if x.kinds == nil {
		x.kinds, x.lengths, x.starts = map[string]string{}, map[[prefixSize]byte][]int{}, new([1 << 13]byte)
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
		pair := uint16(form[0]) | uint16(form[1])<<8
		x.starts[pair>>3] |= 1 << (pair & 7)
	}
}

func (x *index) find(dst []detect.Finding, text []byte) []detect.Finding {
	starts := x.starts
	if starts == nil {
		return dst
	}
	for i := 0; i+prefixSize <= len(text); i++ {
		pair := uint16(text[i]) | uint16(text[i+1])<<8
		if starts[pair>>3]&(1<<(pair&7)) == 0 || splitsWord(text, i) {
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
