package detect

import (
	"strings"
	"sync"
)

// class is a set of kinds of bytes.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	hexDigit
	joiner      // - _
	dot         // . ~
	base64Sign  // + / =
	punctuation // what else a password may hold without quotes
	blank

	letter = lower | upper
	alnum  = letter | digit
	word   = alnum | joiner
)

var classes [256]class

var fillClasses = sync.OnceFunc(func() {
	for class, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		hexDigit: "0123456789abcdefABCDEF", joiner: "-_", dot: ".~", base64Sign: "+/=", punctuation: "!#$%*:?@^|", blank: " \t",
	} {
		for _, c := range []byte(members) {
			classes[c] |= class
		}
	}
})

func is(c byte, class class) bool { return classes[c]&class != 0 }

// alphabet is a class whose runs may be of any length.
type alphabet uint8

const (
	alnumAlphabet alphabet = iota
	wordAlphabet
	dottedAlphabet
	base64Alphabet
	tokenAlphabet
	passwordAlphabet
	alphabets
)

var alphabetClasses = [alphabets]class{
	alnum, word, word | dot, alnum | base64Sign, word | dot | base64Sign, word | dot | base64Sign | punctuation,
}

// runEnd returns where a run ends. It remembers the last run, so that the many anchors
// inside a long one do not each measure it again.
func (s *scan) runEnd(from int, a alphabet) int {
	run := &s.runs[a]
	if from < run.start || from >= run.end {
		run.start, run.end = from, s.skip(from, alphabetClasses[a], len(s.text))
	}
	return run.end
}

// at returns the byte at i, or 0 outside the text.
func (s *scan) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

// skip passes at most limit bytes of a class.
func (s *scan) skip(i int, class class, limit int) int {
	for end := min(i+limit, len(s.text)); i < end && is(s.text[i], class); {
		i++
	}
	return i
}

// skipBack passes at most limit bytes of a class that stand before i.
func (s *scan) skipBack(i int, class class, limit int) int {
	for start := max(i-limit, 0); i > start && is(s.text[i-1], class); {
		i--
	}
	return i
}

// withoutFullStop leaves the end of a sentence out of a value.
func (s *scan) withoutFullStop(start, end int) int {
	if end > start && s.text[end-1] == '.' {
		return end - 1
	}
	return end
}

// cued reports whether one of the words stands within reach bytes before i, also as part of a camelCase name.
func (s *scan) cued(i, reach int, words string) bool {
	for limit := max(i-reach, 0); i > limit; {
		start := s.skipBack(i, lower, 16)
		if start == i {
			start = s.skipBack(i, upper, 16)
		} else {
			start = s.skipBack(start, upper, 1)
		}
		if start < i && oneOf(s.text[start:i], words) {
			return true
		}
		i = min(start, i-1)
	}
	return false
}

// oneOf reports whether b, in any case, is among the lower-case words, which spaces divide.
func oneOf(b []byte, words string) bool {
	for w := range strings.SplitSeq(words, " ") {
		if len(w) == len(b) && endsWith(b, w) {
			return true
		}
	}
	return false
}

// endsWith reports whether b, in any case, ends with a lower-case suffix.
func endsWith(b []byte, suffix string) bool {
	if len(b) < len(suffix) {
		return false
	}
	for i, c := range b[len(b)-len(suffix):] {
		if is(c, upper) {
			c += 'a' - 'A'
		}
		if c != suffix[i] {
			return false
		}
	}
	return true
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// sample is as much of a value as is read to judge it.
func sample(b []byte) []byte { return b[:min(len(b), 64)] }

func classesIn(b []byte) (all class) {
	for _, c := range sample(b) {
		all |= classes[c]
	}
	return all
}

// looksRandom tells generated text from names and words, by how often it changes between digits, capitals and small letters.
func looksRandom(b []byte) bool {
	b = sample(b)
	var changes, capitals int
	for i := 1; i < len(b); i++ {
		before, this := classes[b[i-1]]&alnum, classes[b[i]]&alnum
		if before != 0 && this != 0 && before != this && (before != upper || this != lower) {
			changes++
		}
		if this == upper {
			capitals++
		}
	}
	if classesIn(b)&digit == 0 && capitals*3 < len(b) {
		return false // camelCase
	}
	return changes*6 >= len(b)
}
