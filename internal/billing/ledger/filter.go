package ledger

import (
	"strconv"
	"strings"
	"time"
)

// Filter selects requests. Its zero value selects all.
type Filter struct {
	// From is included and To is not. Either may be zero.
	From, To time.Time
	// Labels holds the values that a request must have.
	Labels map[Dimension]string
}

// conditions builds a WHERE clause, keeping values out of its text.
type conditions struct {
	terms []string
	args  []any
}

// add requires a term, in which ? stands for value.
func (c *conditions) add(term string, value any) {
	c.args = append(c.args, value)
	c.terms = append(c.terms, strings.ReplaceAll(term, "?", "$"+strconv.Itoa(len(c.args))))
}

// addLabel requires a label of a row of requests, by the one exact search for a substring that both databases have.
func (c *conditions) addLabel(name Dimension, value string) {
	c.add("replace(labels, ?, '') <> labels", labelLine(name, value))
}

func (c *conditions) clause() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}
