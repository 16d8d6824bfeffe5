// Package guards checks what goes to a provider. It puts placeholders in place of what its
// detectors and outside judges find, and the values back into the reply.
package guards

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/guards/detect"
	"drover/internal/secrets"
)

// maxFindings bounds the findings of one request.
const maxFindings = 100_000

// Host is the request that a Screen works for.
type Host interface {
	// Flagged asks a guard's model, and returns the categories that it flags.
	Flagged(ctx context.Context, guard *config.Guard, texts []string) ([]string, error)
	// Checked is told of each check that found something, failed, or asked a service.
	Checked(Outcome)
}

// Outcome is what came of one guard's check. It holds no value.
type Outcome struct {
	Guard *config.Guard
	Start time.Time
	// Action is what was done about Counts, which are by kind.
	Action config.Action
	Counts map[string]int
	// Err is why the guard could not answer.
	Err error
}

// Refusal is an error of Host.Flagged that is the caller's own, such as a spent budget. on_error does not apply to it.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }

// Screen applies guards to one request, and holds the values that it has masked.
type Screen struct {
	guards   []*config.Guard
	host     Host
	services *Services

	placeholders placeholders
	// detected holds the values that detectors have masked, and judged those of each service. They are apart, or
	// a value that one finds late in a history would change its start when the next has its turn.
	detected index
	judged   map[*config.Guard]*index
	// unmasked holds the values that guards have only reported or blocked.
	unmasked index
	// unmoderated holds the texts that have passed Check, and that a model has yet to see.
	unmoderated []string
	findings    int
	scratch     []byte
}

// NewScreen returns the screen of one request. owner names the client's key, and secret is the one that replicas share.
func NewScreen(guards []*config.Guard, secret secrets.Secret, owner string, services *Services, host Host) *Screen {
	return &Screen{guards: guards, host: host, services: services, placeholders: placeholders{secret: secret.Sum("placeholders", owner)}}
}

// Check has the detectors and then the services look at a batch, and masks it, so that no judge is
// shown what an earlier guard masks. It leaves the models to Moderate.
func (s *Screen) Check(ctx context.Context, b *Batch) error {
	if err := s.runDetectors(b); err != nil {
		return err
	}
	for _, g := range s.guards {
		if g.HTTP != nil {
			if err := s.askService(ctx, g, b); err != nil {
				return err
			}
		}
	}
	if slices.ContainsFunc(s.guards, func(g *config.Guard) bool { return g.Model != nil }) {
		for _, t := range b.texts {
			s.unmoderated = append(s.unmoderated, string(t.plain))
		}
	}
	return nil
}

// Mask masks a batch as Check would, but counts and blocks nothing. It is for what the provider has
// anyway, such as its own reply. Without askServices, only what those have already found is masked.
func (s *Screen) Mask(ctx context.Context, b *Batch, askServices bool) {
	for _, t := range b.texts {
		var spans []detect.Finding
		for _, g := range s.guards {
			if g.Detectors != nil && g.Action == config.MaskFindings {
				spans = s.find(spans, g.Detectors, t)
			}
		}
		s.mask(t, spans, &s.detected)
	}
	for _, g := range s.guards {
		if g.HTTP == nil || g.Action != config.MaskFindings {
			continue
		}
		var found verdict
		if askServices {
			found, _ = s.services.ask(ctx, g.HTTP, b.texts) // The next Check meets the same failure, and deals with it.
		}
		for i, t := range b.texts {
			s.mask(t, s.outsidePlaceholders(found.spans[i], t.plain), s.indexOf(g))
		}
	}
}

func (s *Screen) runDetectors(b *Batch) error {
	start, counts := time.Now(), make([]map[string]int, len(s.guards))
	var found, toMask []detect.Finding
	for _, t := range b.texts {
		toMask = toMask[:0]
		for i, g := range s.guards {
			if g.Detectors == nil {
				continue
			}
			found = s.find(found[:0], g.Detectors, t)
			if err := s.count(g, &counts[i], t, found); err != nil {
				return err
			}
			if g.Action == config.MaskFindings {
				toMask = append(toMask, found...)
			}
		}
		s.mask(t, toMask, &s.detected)
	}
	var refusal error
	for i, g := range s.guards {
		if counts[i] != nil {
			if err := s.conclude(Outcome{Guard: g, Start: start, Action: g.Action, Counts: counts[i]}); refusal == nil {
				refusal = err
			}
		}
	}
	return refusal
}

// find appends what detectors find in a text.
func (s *Screen) find(dst []detect.Finding, detectors *detect.Set, t *text) []detect.Finding {
	first := len(dst)
	if dst = detectors.Find(dst, t.plain); len(dst) == first && len(t.key) > 0 && len(t.plain) <= maxIndexed {
		s.scratch = append(append(s.scratch[:0], '"'), t.key...)
		s.scratch = append(append(append(s.scratch, `": "`...), t.plain...), '"')
		offset := len(s.scratch) - len(t.plain) - 1
		for _, f := range detectors.Find(nil, s.scratch) {
			if f.Start, f.End = max(f.Start-offset, 0), min(f.End-offset, len(t.plain)); f.Start < f.End {
				dst = append(dst, f)
			}
		}
	}
	return append(dst[:first], s.outsidePlaceholders(dst[first:], t.plain)...)
}

func (s *Screen) count(g *config.Guard, counts *map[string]int, t *text, found []detect.Finding) error {
	if len(found) == 0 {
		return nil
	}
	if s.findings += len(found); s.findings > maxFindings {
		return chat.Errorf(http.StatusBadRequest, chat.CodeBlockedByGuard, "the guard %q has blocked the request, which has more than %d findings", g.Name, maxFindings)
	}
	if *counts == nil {
		*counts = map[string]int{}
	}
	for _, f := range found {
		(*counts)[f.Kind]++
		if g.Action != config.MaskFindings {
			s.unmasked.add(f.Kind, string(t.plain[f.Start:f.End]))
		}
	}
	return nil
}

// conclude reports an outcome, and returns the refusal that it calls for.
func (s *Screen) conclude(o Outcome) error {
	s.host.Checked(o)
	switch {
	case o.Err != nil && !o.Guard.AllowOnError:
		e := chat.Errorf(http.StatusServiceUnavailable, chat.CodeGuardUnavailable, "the guard %q cannot answer; the request's record has the cause", o.Guard.Name)
		e.RetryAfter = time.Second
		return e
	case len(o.Counts) > 0 && o.Action == config.BlockFindings:
		return chat.Errorf(http.StatusBadRequest, chat.CodeBlockedByGuard, "the guard %q has blocked the request: it found %s", o.Guard.Name, o.Found())
	}
	return nil
}

// Found words the counts, as in "2 email, 1 iban".
func (o Outcome) Found() string {
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(o.Counts)) {
		counts = append(counts, fmt.Sprintf("%d %s", o.Counts[kind], kind))
	}
	return strings.Join(counts, ", ")
}
