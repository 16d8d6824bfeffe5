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
		} else if !isQuote(quote) && !looksRandom(s.text[start:s.runEnd(start, wordAlphabet)]) {
			return // code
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
	if !isQuote(s.at(start-1)) && bytes.IndexByte(s.text[nameEnd:start], ',') >= 0 {
		return // the next argument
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
	if !isQuote(s.at(start-1)) && start > nameEnd+1 && (classesIn(value)&digit == 0 || bytes.Contains(sample(value), []byte("Key"))) {
		return // a name in code, such as Ed25519PrivateKey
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
	end := s.withoutFullStop(start, s.runEnd(start, passwordAlphabet))
	name, value, after := s.text[nameStart:nameEnd], s.text[start:end], s.at(end)
	if len(value) == 0 || value[0] == '/' || value[0] == '=' || value[0] == ':' {
		return // the path in $PWD, or an operator
	}
	// Where the format is known, anything may be a password, and only its separator ends one.
	tight := start == nameEnd+1 && s.text[nameEnd] == '='
	switch before := s.at(s.skipBack(nameStart, blank, 1) - 1); {
	case tight && (before == '?' || before == '&'): // a query
		s.password(start, s.fieldEnd(end, "&,)<>"))
	case tight && (before == ';' || s.isFirstSetting(end)): // a connection string
		s.password(start, s.fieldEnd(end, ";<"))
	case after == '(' || after == '[' || after == ',' || after == ')' || after == ';' && !tight: // code
	case tight && classesIn(name)&lower == 0 && string(name) != "PWD": // the environment
		s.password(start, s.fieldEnd(end, ";"))
	case len(value) >= minPassword && isPasswordLike(value) && classesIn(value)&letter != 0 && classesIn(value)&dot == 0:
		s.password(start, s.fieldEnd(end, "&;,)]}<"))
	}
}

// isFirstSetting reports whether the field at i is followed by another, as in "Password=a;User Id=b".
func (s *scan) isFirstSetting(i int) bool {
	end := s.fieldEnd(i, ";<")
	return s.at(end) == ';' && s.at(s.skip(end+1, letter|blank, maxName)) == '=' && is(s.at(end+1), letter)
}

// passwordAfterName checks a password that follows its name in an option or a sentence.
func (s *scan) passwordAfterName(start int) {
	if !endsWith(s.text[:start], "-password ") && !endsWith(s.text[:start], "password is ") {
		return
	}
	end := s.withoutFullStop(start, s.runEnd(start, passwordAlphabet))
	if value := s.text[start:end]; len(value) >= minPassword && isPasswordLike(value) {
		s.password(start, end)
	}
}

// fieldEnd goes on from i to a space, a quote or one of the separators.
func (s *scan) fieldEnd(i int, separators string) int {
	end := i
	for c := s.at(end); c > ' ' && !isQuote(c) && c != '\\' && strings.IndexByte(separators, c) < 0; c = s.at(end) {
		// A limit may fall inside a character, so a field that passes it is not extended.
		if end++; end-i > maxPassword {
			return i
		}
	}
	return s.withoutFullStop(i, end)
}
