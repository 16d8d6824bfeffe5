package detect

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// The limits of RFC 5321.
const (
	maxLocalPart = 64
	maxDomain    = 255
)

func (s *scan) emailAddress(at int) {
	start, end := s.localPartStart(at), s.domainEnd(at+1)
	local, domain := s.text[start:at], s.text[at+1:end]
	lastDot := bytes.LastIndexByte(domain, '.')
	if len(local) == 0 || lastDot < 1 {
		return
	}
	first, rest, _ := bytes.Cut(domain, []byte("."))
	top := domain[lastDot+1:]
	switch {
	case len(top) < 2, classesIn(top)&(digit|joiner) != 0 && !hasPrefix(top, "xn--"):
	case is(rest[0], digit) && classesIn(bytes.TrimPrefix(first, []byte("v")))&letter == 0: // package@1.2.3-rc.final
	case oneOf(top, "png jpg jpeg gif svg webp js mjs ts css json go txt html yaml service socket timer"): // icon@2x.png
	case oneOf(first, "self np torch"): // a product of matrices
	case string(local) == "git", oneOf(domain, "openssh.com libssh.org"): // a remote; the name of a cipher
	default:
		s.add(Email, start, end)
	}
}

// isSpacedLetter admits the scripts that put spaces between words: in others, an address would swallow its sentence.
func isSpacedLetter(r rune) bool { return r < 0x530 && unicode.IsLetter(r) }

func (s *scan) localPartStart(at int) int {
	start := at
	for at-start < maxLocalPart {
		r, size := utf8.DecodeLastRune(s.text[:start])
		c := s.at(start - 1)
		inName := c == '\'' && (s.at(start-2)|0x20 == 'o' || s.at(start-2)|0x20 == 'd') && !is(s.at(start-3), letter) // O'Brien
		if !is(c, word) && !isSpacedLetter(r) && c != '+' && (c != '.' || s.at(start) == '.') && !inName {
			break
		}
		start -= size
	}
	start = s.skipMarkup(start, s.skip(start, word, at-start))
	for start < at && s.text[start] < utf8.RuneSelf && !is(s.text[start], alnum) {
		start++
	}
	return start
}

func (s *scan) domainEnd(start int) int {
	end := start
	for i := start; i-start < maxDomain; {
		r, size := utf8.DecodeRune(s.text[i:])
		switch c := s.at(i); {
		case is(c, alnum) || isSpacedLetter(r):
			end = i + size
		case c == '-' && i > start, c == '.' && i == end:
		default:
			return end
		}
		i += size
	}
	return end
}
