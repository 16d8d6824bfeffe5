package pipeline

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

// habits lets compatible servers work without configuration: a call that is
// refused for a field that it can do without is made again with the quirk set.
type habits struct {
	// noStreamOptions holds the base URLs of the servers that refuse stream_options.
	noStreamOptions sync.Map
}

// suited returns the target's deployment, with the quirks that its server has shown.
func (h *habits) suited(t *target) *config.Deployment {
	d := cmp.Or(t.adapted, t.Deployment)
	if _, refuses := h.noStreamOptions.Load(d.Provider.BaseURL); !refuses {
		return d
	}
	suited := *d
	suited.Traits.NoStreamOptions = true
	return &suited
}

// adapt reports whether a refusal has shown a new quirk, so that the call is worth making again.
func (h *habits) adapt(t *target, req *chat.Request, e *chat.Error) bool {
	if e.Status != http.StatusBadRequest && e.Status != http.StatusUnprocessableEntity {
		return false
	}
	if kind := t.Provider.Type; kind != config.Compatible && kind != config.Azure {
		return false
	}
	d, words := *h.suited(t), e.Param+" "+e.Message
	switch traits := &d.Traits; {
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
func (h *habits) confirm(t *target, req *chat.Request) {
	if t.adapted == nil || !t.adapted.Traits.NoStreamOptions || t.Traits.NoStreamOptions {
		return
	}
	for option := range req.Source.Get("stream_options").Members() {
		if !option.Is("include_usage") {
			return
		}
	}
	h.noStreamOptions.Store(t.Provider.BaseURL, true)
}
