package chat

import "crypto/rand"

// NewID mints an id that is short and plain enough for every API.
func NewID(prefix string) string { return prefix + rand.Text()[:24] }

// IsPlain reports whether s is made of 1 to most letters, digits, _ and -.
func IsPlain(s string, most int) bool {
	for i := range len(s) {
		if c := s[i]; (c|0x20)-'a' >= 26 && c-'0' >= 10 && c != '_' && c != '-' {
			return false
		}
	}
	return s != "" && len(s) <= most
}

// MaxCallID is the longest call id that every API takes.
const MaxCallID = 40
