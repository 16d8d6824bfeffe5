package detect

import (
	"bytes"
	"strings"
)

const (
	maxName     = 48
	maxPassword = 256
	minPassword = 6
)

// url checks the URL whose authority begins at start.
func (s *scan) url(start int) {
	colon, at := 0, 0
	for i := start; i < start+maxPassword; i++ {
		c := s.at(i)
		if c <= ' ' || strings.IndexByte("/\"'`<>\\", c) >= 0 || at > 0 && strings.IndexByte("?#,;", c) >= 0 {
			break
		}
		if c == ':' && colon == 0 {
			colon = i
		} else if c == '@' {
			at = i // The last counts: people leave an @ in a password unescaped.
		}
	}
	s.userinfoEnd = at
	if !s.secrets {
		return
	}
	if colon > 0 && colon < at {
		s.password(colon+1, at)
	}
	for _, hook := range [...]string{"hooks.slack.com/services/", "hooks.slack.com/workflows/", "discord.com/api/webhooks/"} {
		if path := start + len(hook); hasPrefix(s.text[start:], hook) {
			s.credentials(path)
		}
	}
}

// dataSourcePassword finds the password in MySQL's user:password@tcp(host).
func (s *scan) dataSourcePassword(at int) {
	start := s.skipBack(at, alphabetClasses[passwordAlphabet], maxPassword)
	if n := bytes.IndexByte(s.text[start:at], ':'); n >= 0 {
		s.password(start+n+1, at)
	}
}

// userOption finds the password in curl's -u user:password.
func (s *scan) userOption(colon int) {
	user := s.skipBack(colon, word|dot, maxName)
	if isQuote(s.at(user - 1)) {
		user--
	}
	if !endsWith(s.text[:user], " -u ") && !endsWith(s.text[:user], " --user ") {
		return
	}
	// Docker's -u has a user and a group.
	end := s.runEnd(colon+1, passwordAlphabet)
	if value := s.text[colon+1 : end]; classesIn(value)&letter != 0 && isPasswordLike(value) {
		s.password(colon+1, end)
	}
}

// passwordHash returns the end of a crypt(3) hash whose scheme stands at text[start:end], or 0.
func (s *scan) passwordHash(start, end int) int {
	if !oneOf(s.text[start:end], "1 2a 2b 2y 5 6 apr1") {
		return 0
	}
	if end = s.runEnd(end, passwordAlphabet); end-start < 30 {
		return 0
	}
	return s.add(Secrets, start-1, end)
}

// password takes what stands in a password's place, unless it is a variable or a manual's stand-in.
func (s *scan) password(start, end int) {
	value := s.text[start:end]
	if len(value) == 0 || strings.IndexByte("{<[(%*", value[0]) >= 0 && !isPercentEncoded(value) || isVariable(value) || isFiller(value) ||
		oneOf(value, "password passwd pass pwd pw xxx xxxx xxxxx true false null none") {
		return
	}
	s.add(Secrets, start, end)
}

func isPercentEncoded(b []byte) bool {
	return len(b) > 2 && b[0] == '%' && is(b[1], digit) && is(b[2], hexDigit)
}

func isVariable(b []byte) bool {
	b = sample(b)
	return b[0] == '$' && (len(b) == 1 || classesIn(b[1:])&(digit|punctuation) == 0) ||
		bytes.Contains(b, []byte("${")) || bytes.Contains(b, []byte("#{")) || bytes.Contains(b, []byte("{{"))
}

// credentials takes the token at start, where the text before it has announced one.
func (s *scan) credentials(start int) {
	end := s.withoutFullStop(start, s.runEnd(start, tokenAlphabet))
	value := s.text[start:end]
	if len(value) >= 8 && !isFiller(value) && (looksRandom(value) || len(value) >= longWord && classesIn(value)&digit != 0) {
		s.add(Secrets, start, end)
	}
}
