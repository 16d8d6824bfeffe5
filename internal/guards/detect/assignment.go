package detect

import (
	"bytes"
	"strings"
)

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
	if next := s.at(start); next == '>' || next == '=' {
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

// tokenAfterName checks a value that follows its name with no sign: in an option, a call, a #define or a sentence.
func (s *scan) tokenAfterName(start int) {
	nameEnd := start
	for start-nameEnd < 24 && (is(s.at(nameEnd-1), blank) || isQuote(s.at(nameEnd-1)) || s.at(nameEnd-1) == ',') {
		nameEnd--
	}
	if endsWith(s.text[:nameEnd], " is") {
		nameEnd -= len(" is")
	}
	if kindOfName(s.text[:nameEnd]) == ordinaryName {
		return
	}
	nameStart := s.skipBack(nameEnd, word, maxName)
	if endsWith(s.text[:nameStart], "api ") {
		nameStart -= len("api ")
	}
	s.namedToken(nameStart, nameEnd, start)
}

func (s *scan) namedToken(nameStart, nameEnd, start int) {
	end := s.withoutFullStop(start, s.runEnd(start, tokenAlphabet))
	if quote := s.at(start - 1); isQuote(quote) && endsWith(s.text[:nameEnd], "secret_key") {
		end = max(end, s.closingQuote(start, quote)) // Web frameworks make theirs with punctuation.
	}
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
		"api apikey secret secretkey access accesskey private account auth master client app encryption signing license subscription preshared shared") {
		return
	}
	s.add(Secrets, start, end)
}

// closingQuote returns start if the string is a sentence, or no string at all.
func (s *scan) closingQuote(start int, quote byte) int {
	end := start
	for ; s.at(end) != quote; end++ {
		if c := s.at(end); c <= ' ' || c == '\\' || end-start == maxPassword {
			return start
		}
	}
	return end
}

func (s *scan) quotedPassword(start int, quote byte) {
	end := s.closingQuote(start, quote)
	value := s.text[start:end]
	if len(value) < minPassword {
		return
	}
	// Other words are the name of a field, its type or its label.
	plainWord := s.skip(start, lower, maxPassword) == end && !bytes.Contains(value, []byte("pass")) &&
		!oneOf(value, "string required optional hidden boolean redacted example")
	if plainWord || isPasswordLike(value) {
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
	inEnvironment := classesIn(name)&lower == 0 && string(name) != "PWD" && after != ',' && after != ')'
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
