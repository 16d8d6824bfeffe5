package pipeline

import (
	"maps"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/guards"
)

var pastActions = map[config.Action]string{config.MaskFindings: "masked", config.BlockFindings: "blocked", config.ReportFindings: "reported"}

// Checked implements guards.Host.
func (g *guard) Checked(o guards.Outcome) {
	rec, name := g.rec, o.Guard.Name
	if rec.job.dryRun {
		return
	}
	if o.Guard.HTTP != nil {
		rec.Waiting += time.Since(o.Start)
	}
	what := "found nothing"
	switch {
	case o.Err != nil:
		what = "could not answer: " + g.Redact(o.Err.Error())
		rec.telemetry.GuardFailed(name)
		if g.incomplete = true; o.Guard.AllowOnError {
			rec.note("guard."+name, "skipped")
		}
	case len(o.Counts) > 0:
		what = pastActions[o.Action] + " " + o.Found()
		if g.count(o); o.Action == config.MaskFindings {
			rec.note("guard."+name, "masked")
		}
	}
	rec.AddStep(billing.Step{Kind: billing.GuardStep, Detail: name + " " + what}, o.Start)
	if acted := g.pipeline.GuardActed; acted != nil && (o.Err != nil || len(o.Counts) > 0) {
		acted(rec.Key, name, billing.Clip(what, billing.MaxDetail)+", in the request "+rec.ID)
	}
}

func (g *guard) count(o guards.Outcome) {
	rec := g.rec
	for _, kind := range slices.Sorted(maps.Keys(o.Counts)) {
		found := billing.Finding{Guard: o.Guard.Name, Kind: kind, Action: string(o.Action), Count: o.Counts[kind]}
		rec.telemetry.Found(found)
		if i := slices.IndexFunc(rec.Findings, func(f billing.Finding) bool { return f.Guard == found.Guard && f.Kind == kind }); i >= 0 {
			rec.Findings[i].Count += found.Count
		} else {
			rec.Findings = append(rec.Findings, found)
		}
	}
}

// screened reports whether every guard of the job has seen all of its texts, so that their findings can be kept out of a record.
func (r *recorder) screened() bool {
	if r.guard != nil {
		return r.guard.checked != nil && !r.guard.incomplete && !r.guard.AwaitsModeration()
	}
	// A job may be refused before its guards are known.
	return r.unguarded || len(r.job.Config.Guards) == 0 && r.Code != chat.CodeGuardUnavailable
}

// redacted returns a text that a record may quote.
func (r *recorder) redacted(text string) string {
	if r.guard == nil || text == "" {
		return text
	}
	return r.guard.Redact(text)
}

// redactFailures covers the errors of providers, which may quote what a guard has only reported.
func (r *recorder) redactFailures() {
	for i := 0; r.guard != nil && i < len(r.Steps); i++ {
		if s := &r.Steps[i]; s.Kind != billing.GuardStep {
			s.Detail = r.redacted(s.Detail)
		}
	}
}
