package openai

import (
	"slices"
	"strings"

	"drover/internal/chat"
)

// toolNames tells a whole name from the start of one, since some servers split names over deltas.
type toolNames struct {
	tools []chat.Tool
	// sorted is made at the first call.
	sorted []string
}

// find reports whether a tool has the name, and whether a longer name begins with it.
func (t *toolNames) find(name string) (offered, begins bool) {
	if t.sorted == nil {
		t.sorted = make([]string, len(t.tools))
		for i := range t.tools {
			t.sorted[i] = t.tools[i].Name
		}
		slices.Sort(t.sorted)
	}
	next, offered := slices.BinarySearch(t.sorted, name)
	if offered {
		next++
	}
	return offered, next < len(t.sorted) && strings.HasPrefix(t.sorted[next], name)
}

// isWhole reports whether no more of a call's name is to be expected.
func (t *toolNames) isWhole(c *call) bool {
	offered, begins := t.find(c.name)
	if len(c.arguments) > 0 {
		return offered || !begins
	}
	return offered && !begins
}

// extended returns a call's name with a further piece of it, or "" if the piece is not one.
func (t *toolNames) extended(c *call, piece string) string {
	if c.announced || len(c.name)+len(piece) > chat.MaxToolName || t.isWhole(c) {
		return ""
	}
	offered, _ := t.find(c.name)
	joinedOffered, joinedBegins := t.find(c.name + piece)
	switch {
	case joinedOffered || joinedBegins && piece != c.name:
		return c.name + piece
	case strings.HasPrefix(piece, c.name): // The server sends all of the name so far.
		return piece
	case offered:
		return ""
	}
	return c.name + piece
}
