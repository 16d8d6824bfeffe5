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

// assignment checks a value that is given to a name by the = or : at sign, in any language or format.
func (s *scan) assignment(sign int) {
	if !s.secrets {
		return
	}
	nameEnd := s.skipBack(sign, blank, 24)
	if s.at(nameEnd-1) == ']' {
		nameEnd--
	}
	if isQuote(s.at(nameEnd - 1)) {
		nameEnd--
	}
	kind := kindOfName(s.text[:nameEnd])
	if kind == ordinaryName {
		return
	}
	start := sign + 1
	if next := s.at(start); next == '>' || next == '=' && s.text[sign] == ':' {
		start++
	}
	start = s.skip(start, blank, 24)
	quote := s.at(start)
	if isQuote(quote) {
		start++
	}
	nameStart := s.skipBack(nameEnd, word, maxName)
	switch {
	case kind == authorizationName:
		if scheme := s.skip(start, letter, 8); s.at(scheme) == ' ' {
			start = scheme + 1
		}
		s.credentials(start)
	case kind == tokenName:
		s.namedToken(nameStart, nameEnd, start)
	case isQuote(quote):
		s.quotedPassword(start, quote)
	default:
		s.barePassword(nameStart, nameEnd, start)
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

type nameKind int

const (
	ordinaryName nameKind = iota
	passwordName
	tokenName
	authorizationName
)

// kindOfName judges the name with which text ends. Its last letter settles most.
func kindOfName(text []byte) nameKind {
	if len(text) < 3 {
		return ordinaryName
	}
	switch last := text[len(text)-1] | 0x20; {
	case last == 'd' && (endsWith(text, "password") || endsWith(text, "passwd") || endsWith(text, "pwd")),
		last == 's' && endsWith(text, "_pass"),
		last == 'e' && endsWith(text, "passphrase"):
		return passwordName
	case last == 'n' && endsWith(text, "authorization"):
		return authorizationName
	case last == 'n' && endsWith(text, "token"),
		last == 'y' && endsWith(text, "key"),
		last == 't' && endsWith(text, "secret"),
		last == 'h' && endsWith(text, "auth"),
		last == 'g' && (endsWith(text, "&sig") || endsWith(text, "?sig")),
		last == 'e' && (endsWith(text, "key_base") || endsWith(text, "-amz-signature")):
		return tokenName
	}
	return ordinaryName
}

func (s *scan) namedToken(nameStart, nameEnd, start int) {
	end := s.withoutFullStop(start, s.runEnd(start, tokenAlphabet))
	name, value := s.text[nameStart:nameEnd], s.text[start:end]
	if len(value) < longWord || s.at(end) == '(' || s.at(end) == '[' || !looksRandom(value) || isFiller(value) {
		return
	}
	if !isQuote(s.at(start-1)) && start > nameEnd+1 && classesIn(value)&digit == 0 {
		return // a name in code
	}
	if s.cued(nameEnd, len(name), "public pub publishable page next continuation sync idempotency cache") {
		return
	}
	// Most keys are those of maps and tables.
	environment := len(name) > len("_KEY") && classesIn(name)&lower == 0
	if endsWith(name, "key") && !environment && !s.cued(nameEnd, len(name),
		"api apikey secret secretkey access accesskey private account auth master client app encryption signing license subscription") {
		return
	}
	s.add(Secrets, start, end)
}

func (s *scan) quotedPassword(start int, quote byte) {
	end := start
	for ; s.at(end) != quote; end++ {
		if c := s.at(end); c <= ' ' || c == '\\' || end-start == maxPassword {
			return // a sentence, or no string at all
		}
	}
	// Words alone are the name of a field, or its label.
	if value := s.text[start:end]; len(value) >= minPassword && isPasswordLike(value) {
		s.password(start, end)
	}
}

func isPasswordLike(value []byte) bool {
	has := classesIn(value)
	return has&alnum != 0 && (has&digit != 0 || bytes.ContainsAny(sample(value), "!#$%*@^") || looksRandom(value))
}

func (s *scan) barePassword(nameStart, nameEnd, start int) {
	name := s.text[nameStart:nameEnd]
	end := s.withoutFullStop(start, s.runEnd(start, passwordAlphabet))
	value, after := s.text[start:end], s.at(end)
	if len(value) == 0 || after == '(' || after == '[' || value[0] == '/' || value[0] == '=' || value[0] == ':' {
		return // code, or the path in $PWD
	}
	tight := start == nameEnd+1 && s.text[nameEnd] == '='
	before := s.at(s.skipBack(nameStart, blank, 1) - 1)
	inConnectionString := before == ';' || before == '?' || before == '&'
	inEnvironment := classesIn(name)&lower == 0 && after != ',' && after != ')'
	switch {
	case tight && (inConnectionString || inEnvironment):
		// Here nothing but the format's own separator ends a password.
		for limit := end + maxPassword; !inConnectionString && end < limit && s.at(end) > ' ' && strings.IndexByte("\"'`;\\", s.at(end)) < 0; {
			end++
		}
		s.password(start, end)
	case len(value) >= minPassword && isPasswordLike(value) && classesIn(value)&letter != 0 &&
		classesIn(value)&dot == 0 && after != ',' && after != ')' && after != ';' && value[0] != '*':
		s.password(start, end)
	}
}
