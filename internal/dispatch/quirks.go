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
	misplacedSystem = regexp.MustCompile(`(?i)system (message|role|prompt)s? .{0,40}(beginning|first)|(only|at most) (one|a single) system|role .system. after|unexpected message role`)
	userAfterTool   = regexp.MustCompile(`(?i)role .user. after role .tool.`)
)

// lessons is what a target's refusals of one call have shown.
type lessons struct {
	refused []chat.Parameter
	history historyRules
	// private says that the client may have provoked one of them, so none is kept for others.
	private bool
}

// historyRules are the traits that a server's chat template shows by refusing a history.
type historyRules struct{ plainMessages, replaysReasoning, firstSystemOnly, noUserAfterTool bool }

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
	if known == nil && t.lessons.refused == nil && t.lessons.history == (historyRules{}) {
		return &t.Endpoint
	}
	e := t.Endpoint
	e.Refuses = slices.Concat(known, t.lessons.refused)
	e.Traits.PlainMessages = e.Traits.PlainMessages || t.lessons.history.plainMessages
	e.Traits.ReplaysReasoning = e.Traits.ReplaysReasoning || t.lessons.history.replaysReasoning
	e.Traits.FirstSystemOnly = e.Traits.FirstSystemOnly || t.lessons.history.firstSystemOnly
	e.Traits.NoUserAfterTool = e.Traits.NoUserAfterTool || t.lessons.history.noUserAfterTool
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
	if !t.Via().VariedServers || !malformed {
		return false
	}
	h, words := &l.history, e.Param+" "+e.Message
	switch {
	case !h.firstSystemOnly && !t.Traits.FirstSystemOnly && misplacedSystem.MatchString(words):
		h.firstSystemOnly = true
	case !h.noUserAfterTool && !t.Traits.NoUserAfterTool && userAfterTool.MatchString(words):
		h.noUserAfterTool = true
	case h.plainMessages || h.replaysReasoning || t.Traits.PlainMessages || t.Traits.ReplaysReasoning:
		return false
	case demandsThinking.MatchString(words):
		h.replaysReasoning = true
	case echoedFields.MatchString(words):
		h.plainMessages = true
	default:
		return false
	}
	l.private = true // These are about the history, which the client wrote.
	return true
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
