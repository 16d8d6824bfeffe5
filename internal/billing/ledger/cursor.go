package ledger

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"drover/internal/chat"
)

// position is a request's place in an order. Its value is zero in the order of time.
type position struct {
	value int64
	id    string
}

func (a position) compare(b position) int {
	return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.id, b.id))
}

// cursor is where a page starts. As text it is an id, after "latency.123." in such an order, after "prev." if it leads back.
type cursor struct {
	position
	sort Measure
	back bool
}

const backPrefix = "prev."

func (c cursor) String() string {
	text := c.id
	if c.sort != "" {
		text = fmt.Sprintf("%s.%d.%s", c.sort, c.value, c.id)
	}
	if c.back {
		return backPrefix + text
	}
	return text
}

func parseCursor(text string, sort Measure) (cursor, error) {
	c := cursor{sort: sort}
	rest, back := strings.CutPrefix(text, backPrefix)
	parts := strings.Split(cleanLabel(rest), ".")
	c.id, c.back = parts[len(parts)-1], back
	if len(parts) == 3 {
		c.value, _ = strconv.ParseInt(parts[1], 10, 64) // What is no number is not written back the same.
	}
	if text != "" && (c.id == "" || c.String() != text) {
		return c, chat.Invalid("cursor", "must be the next_cursor or prev_cursor of a page with the same sort")
	}
	return c, nil
}

// order is negative if the cursor comes to a before b.
func (c cursor) order(a, b position) int {
	if c.back {
		return a.compare(b)
	}
	return b.compare(a)
}

// sql gives the direction of an ORDER BY, and the operators that mean "comes later" and "comes sooner".
func (c cursor) sql() (direction, later, sooner string) {
	if c.back {
		return "ASC", ">", "<"
	}
	return "DESC", "<", ">"
}
