package dispatch

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"drover/internal/chat"
	"drover/internal/providers"
)

const (
	// rememberFor is how long a target is taken at its word. Then it is asked again, since models gain parameters.
	rememberFor = time.Hour
	// maxRemembered bounds the table, which clients can add to by inventing model names.
	maxRemembered = 4096
)

var (
	echoedFields    = regexp.MustCompile(`reasoning_(content|details)|["'](reasoning|refusal|annotations)["']`)
	demandsThinking = regexp.MustCompile(`(?i)reasoning_content.*(must be passed|is missing)|missing .?reasoning_content`)
)

// lessons is what a target's refusals of one call have shown.
type lessons struct {
	refused                         []chat.Parameter
	plainMessages, replaysReasoning bool
	// private says that the client may have provoked one of them, so none is kept for others.
	private bool
}

// situation is what a refusal is remembered for. Many models take a parameter only while they do not reason.
type situation struct {
	provider, baseURL, model  string
	operation                 chat.Operation
	reasoningOn, reasoningOff bool
}

func situationOf(t *target, req *chat.Request) situation {
	return situation{t.Provider.Name, t.Provider.BaseURL, t.UpstreamModel, req.Operation, req.Reasoning.On(), req.Reasoning.Off()}
}

type remembered struct {
	refused []chat.Parameter
	until   time.Time
}

// learntQuirks lets targets work that the catalogue trails: a call that is refused
// for something that it can do without is made again, and later calls are spared the refusal.
type learntQuirks struct {
	mu    sync.RWMutex
	known map[situation]remembered
}

// apply returns the target's endpoint, with the quirks that it has shown.
func (q *learntQuirks) apply(t *target, req *chat.Request) *providers.Endpoint {
	q.mu.RLock()
	known := q.known[situationOf(t, req)].current()
	q.mu.RUnlock()
	if known == nil && t.lessons.refused == nil && !t.lessons.plainMessages && !t.lessons.replaysReasoning {
		return &t.Endpoint
	}
	e := t.Endpoint
	e.Refuses = slices.Concat(known, t.lessons.refused)
	e.Traits.PlainMessages = e.Traits.PlainMessages || t.lessons.plainMessages
	e.Traits.ReplaysReasoning = e.Traits.ReplaysReasoning || t.lessons.replaysReasoning
	return &e
}

func (r remembered) current() []chat.Parameter {
	if r.refused == nil || time.Now().After(r.until) {
		return nil
	}
	return r.refused
}

// learn reports whether a refusal has shown a new quirk, so that the call is worth making again.
// It cannot do so without end, since a parameter that is left out is not refused again.
func (t *target) learn(e *chat.Error) bool {
	l := &t.lessons
	if len(e.Refused) > 0 {
		l.refused, l.private = append(l.refused, e.Refused...), l.private || !e.RefusedForAll
		return true
	}
	malformed := !e.NoRetry && (e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity)
	settled := l.plainMessages || l.replaysReasoning || t.Traits.PlainMessages || t.Traits.ReplaysReasoning
	if !t.Provider.Kind.VariedServers || !malformed || settled {
		return false
	}
	// These are about the history, which the client wrote.
	words := e.Param + " " + e.Message
	l.replaysReasoning = demandsThinking.MatchString(words)
	l.plainMessages = !l.replaysReasoning && echoedFields.MatchString(words)
	l.private = l.private || l.replaysReasoning || l.plainMessages
	return l.replaysReasoning || l.plainMessages
}

// confirm keeps a call's lessons once it has passed, which proves that they were the cause.
func (q *learntQuirks) confirm(t *target, req *chat.Request) {
	if t.lessons.refused == nil || t.lessons.private {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.known) >= maxRemembered {
		maps.DeleteFunc(q.known, func(situation, remembered) bool { return len(q.known) > maxRemembered/2 })
	}
	if q.known == nil {
		q.known = map[situation]remembered{}
	}
	s := situationOf(t, req)
	r := q.known[s]
	if r.current() == nil {
		r = remembered{until: time.Now().Add(rememberFor)}
	}
	for _, p := range t.lessons.refused {
		if !slices.Contains(r.refused, p) {
			r.refused = append(slices.Clip(r.refused), p) // Calls in flight read the old list.
		}
	}
	q.known[s] = r
}
