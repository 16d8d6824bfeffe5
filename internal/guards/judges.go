package guards

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"drover/internal/config"
)

// maxModerated is how many inputs a moderation model is sent. Of more texts, neighbours are joined.
const maxModerated = 32

func (s *Screen) askService(ctx context.Context, g *config.Guard, b *Batch) error {
	if len(b.texts) == 0 {
		return nil
	}
	o := Outcome{Guard: g, Start: time.Now(), Action: g.Action}
	var found verdict
	if found, o.Err = s.services.ask(ctx, g.HTTP, b.texts); ctx.Err() != nil {
		return ctx.Err()
	}
	for i, t := range b.texts {
		spans := s.outsidePlaceholders(found.spans[i], t.plain)
		if err := s.count(g, &o.Counts, t, spans); err != nil {
			return err
		}
		if g.Action == config.MaskFindings {
			s.mask(t, spans, s.indexOf(g))
		}
	}
	if found.flagged && len(found.spans) == 0 {
		if o.Counts = map[string]int{"flagged": 1}; g.Action == config.MaskFindings { // It has not said what to mask.
			o.Action = config.BlockFindings
		}
	}
	return s.conclude(o)
}

func (s *Screen) indexOf(g *config.Guard) *index {
	if s.judged == nil {
		s.judged = map[*config.Guard]*index{}
	}
	if s.judged[g] == nil {
		s.judged[g] = new(index)
	}
	return s.judged[g]
}

// AwaitsModeration reports whether some checked text has not passed Moderate. s may be nil.
func (s *Screen) AwaitsModeration() bool { return s != nil && len(s.unmoderated) > 0 }

// Moderate asks the guards' models about what has been checked since they were last asked. s may be nil.
// It is apart from Check because its calls count against a run, which is found by the masked history.
func (s *Screen) Moderate(ctx context.Context) error {
	if !s.AwaitsModeration() {
		return nil
	}
	var inputs []string
	for group := range slices.Chunk(s.unmoderated, (len(s.unmoderated)+maxModerated-1)/maxModerated) {
		inputs = append(inputs, strings.Join(group, "\n\n"))
	}
	for _, g := range s.guards {
		if g.Model != nil {
			if err := s.askModel(ctx, g, inputs); err != nil {
				return err
			}
		}
	}
	s.unmoderated = nil
	return nil
}

func (s *Screen) askModel(ctx context.Context, g *config.Guard, inputs []string) error {
	o := Outcome{Guard: g, Start: time.Now(), Action: g.Action, Counts: map[string]int{}}
	categories, err := s.host.Flagged(ctx, g, inputs)
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal.Err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, category := range categories {
		o.Counts[s.services.kind(category)]++
	}
	o.Err = err
	return s.conclude(o)
}
