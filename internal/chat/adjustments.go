package chat

import (
	"net/url"
	"slices"
	"strings"
)

// These keep the header far below the 4 KiB that proxies allow.
const (
	maxAdjustments = 24
	maxFieldSize   = 64
	maxChangeSize  = 32
)

// Adjustments names the changes made to a request, for x-gateway-adjusted.
type Adjustments []string

// Note records once what became of a field, as in Note("temperature", "dropped").
// Either may hold a client's text, so both are escaped.
func (a *Adjustments) Note(field, change string) {
	a.Merge(Adjustments{clip(field, maxFieldSize) + "=" + clip(change, maxChangeSize)})
}

func clip(text string, size int) string {
	text = url.QueryEscape(text)
	return text[:min(len(text), size)]
}

// Merge adds the notes that a lacks.
func (a *Adjustments) Merge(notes Adjustments) {
	for _, note := range notes {
		if len(*a) < maxAdjustments && !slices.Contains(*a, note) {
			*a = append(*a, note)
		}
	}
}

func (a Adjustments) String() string { return strings.Join(a, ", ") }
