// Package alerts delivers alerts to webhooks. It does not decide when one is due.
package alerts

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// Event is what an alert is about.
type Event string

// The events.
const (
	Budget   Event = "budget"
	Provider Event = "provider"
	Quality  Event = "quality"
	Guard    Event = "guard"
)

// Events lists them all.
var Events = []Event{Budget, Provider, Quality, Guard}

// Alert is the body of a webhook in the format JSON.
type Alert struct {
	Event Event `json:"event"`
	// Subject is the name of a key, a provider and so on, and Scope says which of those it is.
	Subject string    `json:"subject"`
	Scope   string    `json:"scope"`
	Message string    `json:"message"`
	At      time.Time `json:"at"`
	// Percent is set for a budget.
	Percent int `json:"percent,omitempty"`
	// Resolved marks the end of what an earlier alert told of.
	Resolved bool `json:"resolved,omitempty"`
}

// Format is the shape of a webhook's body.
type Format string

// The formats.
const (
	JSON  Format = "json"
	Slack Format = "slack"
)

// Hook is a place that alerts go to. Its URL and Headers are secrets.
type Hook struct {
	Name, URL string
	Headers   http.Header
	Format    Format
	Events    []Event
}

// slackEscaper keeps a name such as <!channel> from being a mention or a link.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (h *Hook) body(alert Alert) ([]byte, error) {
	if h.Format == Slack {
		return json.Marshal(map[string]any{"text": slackEscaper.Replace(alert.Message), "mrkdwn": false})
	}
	return json.Marshal(alert)
}
