package openai

import "drover/internal/rawjson"

// closure finds where growing arguments become whole JSON. It reads each byte once, and parses once.
type closure struct {
	read, depth       int
	inString, escaped bool
	// closed says that the outermost bracket has closed, and valid that all so far is JSON.
	closed, valid bool
}

// reached takes all the arguments so far, which end between two escapes.
func (c *closure) reached(arguments rawjson.Text) bool {
	fresh := arguments[c.read:]
	c.read = len(arguments)
	if c.closed {
		c.valid = c.valid && fresh.IsBlank()
		return c.valid
	}
	for _, b := range fresh.Bytes() {
		switch {
		case c.escaped:
			c.escaped = false
		case b == '"':
			c.inString = !c.inString
		case c.inString:
			c.escaped = b == '\\'
		case b == '{' || b == '[':
			c.depth++
		case b == '}' || b == ']':
			c.depth--
			c.closed = c.closed || c.depth <= 0
		}
	}
	if c.closed {
		c.valid = rawjson.KindOf(arguments.Bytes()) != rawjson.Absent
	}
	return c.valid
}
