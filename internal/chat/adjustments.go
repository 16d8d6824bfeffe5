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

// Merge adds the notes that a lacks. If there is no room for one, the last says so.
func (a *Adjustments) Merge(notes Adjustments) {
	for _, note := range notes {
		switch {
		case slices.Contains(*a, note):
		case len(*a) < maxAdjustments-1:
			*a = append(*a, note)
		case len(*a) < maxAdjustments:
			*a = append(*a, "more=unlisted")
		}
	}
}

func (a Adjustments) String() string { return strings.Join(a, ", ") }

// Losses names what a reply holds beyond its events.
type Losses struct {
	// Certain is lost to the client. UnlessRelayed is lost where the reply is rebuilt from its events.
	Certain, UnlessRelayed Adjustments
}

// Any reports whether the events fall short of the reply.
func (l *Losses) Any() bool { return len(l.Certain)+len(l.UnlessRelayed) > 0 }
