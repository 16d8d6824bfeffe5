package chat

import (
	"crypto/rand"
	"strings"
)

// NewID mints an id that is short and plain enough for every API.
func NewID(prefix string) string { return prefix + rand.Text()[:24] }

// ReplyID names a reply that has no id of the provider's, so that feedback can find its request.
func (r *Request) ReplyID(prefix string) string {
	if r.ID == "" {
		return NewID(prefix)
	}
	return prefix + strings.TrimPrefix(r.ID, "req_")
}

// plain is a table because random ids defeat the prediction of branches.
var plain = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-" {
		table[c] = true
	}
	return table
}()

// IsPlain reports whether s is made of 1 to most letters, digits, _ and -.
func IsPlain(s string, most int) bool {
	for i := range len(s) {
		if !plain[s[i]] {
			return false
		}
	}
	return s != "" && len(s) <= most
}

// MaxCallID is the longest call id that every API takes.
const MaxCallID = 40
