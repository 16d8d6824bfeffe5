package detect

import "slices"

// builtins is the choice of built-in detectors, and their table of keys.
type builtins struct {
	secrets, email, phone, card, iban, ip bool

	keys [256][]keyFormat // by first byte
}

func newBuiltins(names []string) *builtins {
	has := func(name string) bool { return slices.Contains(names, name) }
	b := &builtins{secrets: has(Secrets), email: has(Email), phone: has(Phone), card: has(Card), iban: has(IBAN), ip: has(IP)}
	fillClasses()
	for _, format := range keyFormats {
		b.keys[format.prefix[0]] = append(b.keys[format.prefix[0]], format)
	}
	return b
}

// scan is one pass over unescaped text. Its time is linear, since every check either
// looks at a bounded number of bytes, or measures with runEnd, or is followed by a skip.
type scan struct {
	*builtins
	text  []byte
	found []Finding

	userinfoEnd int // the @ of the last URL, which is not that of an e-mail address
	runs        [alphabets]struct{ start, end int }
}

func (b *builtins) find(dst []Finding, text []byte) []Finding {
	s := scan{builtins: b, text: text, found: dst}
	if b.secrets {
		s.privateKeys()
	}
	for done := 0; ; {
		i := s.nextAnchor(done)
		if i == len(text) {
			return s.found
		}
		switch text[i] {
		case '@':
			done = s.atSign(i)
		case ':':
			done = s.colon(i)
		case '=':
			s.assignment(i)
			done = i + 1
		case ';', '<', '>', '?':
			done = i + 1
		default:
			for i > done && is(text[i-1], word) {
				i--
			}
			done = s.word(i)
		}
	}
}

// Each of atSign, colon and word returns the place from which the scan goes on.

func (s *scan) atSign(i int) int {
	if s.secrets && hasPrefix(s.text[i:], "@tcp(") {
		s.dataSourcePassword(i)
	}
	if s.email && i > s.userinfoEnd {
		s.emailAddress(i)
	}
	return i + 1
}

func (s *scan) colon(i int) int {
	next := s.at(i + 1)
	if next == '/' && s.at(i+2) == '/' {
		s.url(i + len("://"))
		return i + 1
	}
	if s.ip && is(s.at(i-1), hexDigit) && (next == ':' || is(next, hexDigit)) {
		if end := s.ipv6(i); end > 0 {
			return end
		}
	}
	if s.secrets && is(s.at(i-1), alnum) && next > ' ' {
		s.userOption(i)
	}
	s.assignment(i)
	return i + 1
}

func (s *scan) word(start int) int {
	end := s.runEnd(start, wordAlphabet)
	start = s.skipMarkup(start, end)
	if s.secrets && end-start >= longWord {
		s.token(start)
	}
	if s.secrets && s.at(start-1) == ' ' {
		s.passwordAfterName(start)
	}
	var valueEnd int
	switch {
	case s.secrets && s.at(start-1) == '$' && s.at(end) == '$':
		valueEnd = s.passwordHash(start, end)
	case is(s.at(start), digit):
		valueEnd = s.number(start)
	case s.iban && is(s.at(start+2), digit):
		valueEnd = s.bankAccount(start)
	}
	if valueEnd > 0 {
		return valueEnd
	}
	return end
}

// skipMarkup passes what sticks to the front of a value: a URL's %20, a terminal's colour, a diff's minus.
func (s *scan) skipMarkup(start, end int) int {
	switch before := s.at(start - 1); {
	case before == '%' && end-start > 2 && is(s.text[start], digit) && is(s.text[start+1], hexDigit):
		start += 2
	case before == ';' || before == '[':
		if m := s.skip(start, digit, 3); m > start && s.at(m) == 'm' {
			start = m + 1
		}
	}
	for start < end && !is(s.text[start], alnum) {
		start++
	}
	return start
}

func (s *scan) add(kind string, start, end int) int {
	s.found = append(s.found, Finding{Kind: kind, Start: start, End: end})
	return end
}
