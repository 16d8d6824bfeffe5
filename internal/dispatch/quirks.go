package dispatch

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"drover/internal/chat"
	"drover/internal/config"
)

var (
	echoedFields    = regexp.MustCompile(`reasoning_(content|details)|["'](reasoning|refusal|annotations)["']`)
	demandsThinking = regexp.MustCompile(`(?i)reasoning_content.*(must be passed|is missing)|missing .?reasoning_content`)
)

// learntQuirks lets compatible servers work without configuration: a call that is
// refused for a field that it can do without is made again with the quirk set.
type learntQuirks struct {
	// noStreamOptions holds the base URLs of the servers that refuse stream_options.
	noStreamOptions sync.Map
}

// apply returns the target's deployment, with the quirks that its server has shown.
func (q *learntQuirks) apply(t *target) *config.Deployment {
	d := cmp.Or(t.adapted, t.Deployment)
	if _, refuses := q.noStreamOptions.Load(d.Provider.BaseURL); !refuses {
		return d
	}
	adapted := *d
	adapted.Traits.NoStreamOptions = true
	return &adapted
}

// learn reports whether a refusal has shown a new quirk, so that the call is worth making again.
func (q *learntQuirks) learn(t *target, req *chat.Request, e *chat.Error) bool {
	if !t.Provider.Kind.VariedServers || e.Status != http.StatusBadRequest && e.Status != http.StatusUnprocessableEntity {
		return false
	}
	d, words := *q.apply(t), e.Param+" "+e.Message
	traits := &d.Traits
	switch {
	case req.Stream && !traits.NoStreamOptions && strings.Contains(words, "stream_options"):
		traits.NoStreamOptions = true
	case traits.ReplaysReasoning || traits.PlainMessages:
		return false
	case demandsThinking.MatchString(words):
		traits.ReplaysReasoning = true
	case echoedFields.MatchString(words):
		traits.PlainMessages = true
	default:
		return false
	}
	t.adapted = &d
	return true
}

// confirm keeps, after a call has passed, what the client cannot have provoked:
// one client's bad request must not change how the others are served.
func (q *learntQuirks) confirm(t *target, req *chat.Request) {
	if t.adapted == nil || !t.adapted.Traits.NoStreamOptions || t.Traits.NoStreamOptions {
		return
	}
	for option := range req.Source.Get("stream_options").Members() {
		if !option.Is("include_usage") {
			return
		}
	}
	q.noStreamOptions.Store(t.Provider.BaseURL, true)
}
