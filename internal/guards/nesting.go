package guards

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"drover/internal/rawjson"
)

// maxNesting bounds how many JSON strings, one inside another, are followed.
const maxNesting = 4

// nesting reads a text piece by piece, and knows how many JSON strings its end is inside. A value
// with a quote or a line break is escaped once for each, in arguments as in a file that they hold.
type nesting [maxNesting + 1]level

type level struct {
	state    levelState
	brackets int
	// escape holds the escape that is being read.
	escape [len(`\u0000`)]byte
	size   int
}

type levelState uint8

const (
	atStart levelState = iota
	inProse
	// opening has had only brackets and space. A quote makes it JSON.
	opening
	betweenStrings
	inString
)

// insideString is the nesting at the start of a rawjson.Text.
func insideString() nesting { return nesting{{state: inString}} }

func (n *nesting) depth() (depth int) {
	for depth < maxNesting && n[depth].state == inString {
		depth++
	}
	return depth
}

func (n *nesting) read(text []byte) {
	for _, c := range text {
		if n[0].state == inProse { // Nothing leads out of it.
			return
		}
		for i, passed := 0, true; passed && i < maxNesting; i++ {
			was := n[i].state
			if c, passed = n[i].read(c); n[i].state == inString && was != inString {
				clear(n[i+1:])
			}
		}
	}
}

// read takes one byte, and returns a byte of the open string's contents if it completes one.
func (l *level) read(c byte) (inner byte, ok bool) {
	switch {
	case l.state == inProse:
	case l.state == inString:
		return l.readInString(c)
	case c == '{' || c == '[':
		l.state, l.brackets = max(l.state, opening), l.brackets+1
	case c <= ' ':
	case c == '"' && l.state != atStart:
		l.state = inString
	case l.state != betweenStrings:
		l.state = inProse
	case c == '}' || c == ']':
		if l.brackets--; l.brackets == 0 {
			l.state = atStart
		}
	}
	return 0, false
}

func (l *level) readInString(c byte) (inner byte, ok bool) {
	switch {
	case l.size > 0 || c == '\\':
		l.escape[l.size] = c
		l.size++
	case c == '"':
		l.state = betweenStrings
	case c < ' ':
		l.state = inProse
	default:
		return c, true
	}
	switch {
	case l.size == 2 && c != 'u':
		if l.size = 0; strings.IndexByte("nrt", c) >= 0 {
			return '\n', true
		}
		return c, true
	case l.size == len(l.escape):
		code, _ := strconv.ParseUint(string(l.escape[2:]), 16, 7) // All that is not ASCII is alike here.
		l.size = 0
		return byte(code), true
	}
	return 0, false
}

// escape writes a value as it must stand here.
func (n *nesting) escape(value string) []byte {
	text := []byte(value)
	for range n.depth() {
		text = rawjson.Escape(text)
	}
	return text
}

// unescape reads a value that stands here.
func (n *nesting) unescape(text []byte) string {
	for range n.depth() {
		plain := rawjson.Text(text).Bytes()
		if bytes.ContainsRune(plain, utf8.RuneError) { // It only looked like JSON.
			break
		}
		text = plain
	}
	return string(text)
}
