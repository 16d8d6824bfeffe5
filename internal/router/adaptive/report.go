package adaptive

import (
	"fmt"
	"slices"
	"time"
)

// maxUnpriced is the share of runs that may lack a price before no saving is given.
const maxUnpriced = 0.05

// Summary is a task's figures as of now.
type Summary struct {
	Runs   int64 `json:"runs"`
	Scored int64 `json:"scored"`
	// QualityKept and Saving are fractions over all the runs, against the control. Status says why one is nil.
	QualityKept *Interval `json:"quality_kept"`
	Saving      *Interval `json:"saving"`
	Status      string    `json:"status"`
	Scoring     Scoring   `json:"scoring"`
	// JudgeAgreement is how often the judge and the feedback were on the same side of one half.
	JudgeAgreement *float64 `json:"judge_agreement"`
	// Reason says why new runs are shared out as they are.
	Reason string `json:"reason"`
	// Models has the baseline first, then the candidates, then any that were once listed. Their shares are of new runs.
	Models []Model `json:"models"`
}

// Model is how the runs that were drawn for the baseline, or for one candidate, have gone.
type Model struct {
	Model      string   `json:"model"`
	Share      float64  `json:"share"`
	Runs       int64    `json:"runs"`
	Scored     int64    `json:"scored"`
	Score      *float64 `json:"score"`
	CostPerRun *float64 `json:"cost_per_run_usd"`
	Retried    int64    `json:"retried"`
	StandIns   int64    `json:"stand_ins"`
	Unpriced   int64    `json:"unpriced"`
}

// Period is a stretch of consecutive runs. Its models' shares are of those runs.
type Period struct {
	From   time.Time `json:"from"`
	Runs   int64     `json:"runs"`
	Models []Model   `json:"models"`
}

// Report is a task's figures, and how they came about over time.
type Report struct {
	Summary
	// History has the oldest period first. Older ones are longer.
	History []Period `json:"history"`
}

// Report measures the task against its control.
func (e *Evidence) Report(s Settings) Report {
	r := Report{Summary: e.Summary(s), History: []Period{}}
	for _, p := range e.periods {
		past := Period{From: p.Started, Runs: p.Runs}
		for _, m := range r.Models {
			t := p.of(m.Model)
			past.Models = append(past.Models, modelOf(m.Model, t.Runs/float64(p.Runs), t, r.Scoring))
		}
		r.History = append(r.History, past)
	}
	return r
}

// Summary is Report without the history.
func (e *Evidence) Summary(s Settings) Summary {
	all, mix := merged(e.periods), Decide(e, s)
	total := all.total()
	r := Summary{Runs: e.runs, Scored: whole(total.scored()), Scoring: scoringOf(total), Reason: mix.Reason}
	if s.Fixed {
		r.Reason = "the route's control fixes the shares"
	}
	if r.Scoring == CheckedJudge {
		r.JudgeAgreement = new(total.Agreed / total.Paired.count())
	}
	for _, choice := range withRetired(s.choices(), all) {
		r.Models = append(r.Models, modelOf(choice, mix.Share(choice), all.of(choice), r.Scoring))
	}
	controlled := slices.DeleteFunc(slices.Clone(e.periods), func(p *period) bool { return !p.Terms.Controlled })
	if !s.terms().Controlled {
		r.Status = "Quality and saving are unmeasured, since the route has no control."
		return r
	}
	r.QualityKept = scoreOutcome(r.Scoring).ratio(controlled)
	r.Status = r.qualityStatus()
	r.measureSaving(controlled)
	if without := e.runs - merged(controlled).Runs; without > 0 {
		r.Status += fmt.Sprintf(" The figures leave out %d runs that had no control.", without)
	}
	return r
}

func (r *Summary) qualityStatus() string {
	status := "Quality is measured against the control."
	if r.QualityKept == nil {
		status = fmt.Sprintf("There is too little evidence of quality: that takes at least %d scored runs in the control, some of them good, and %[1]d outside it.", minSample)
	}
	switch r.Scoring {
	case Unscored:
		return "Quality is unmeasured, since no run has a score."
	case UncheckedJudge:
		return status + " The scores are an unchecked judge's, whose errors can hide a loss."
	case CheckedJudge:
		return status + fmt.Sprintf(" The scores are feedback, and a judge's corrected by it; the two agree on %.0f%% of runs.", 100**r.JudgeAgreement)
	default:
		return status + " The scores are feedback."
	}
}

func (r *Summary) measureSaving(periods []*period) {
	all := merged(periods)
	if total := all.total(); total.unpriced() > maxUnpriced*total.Runs {
		r.Status += fmt.Sprintf(" The saving is unknown, since %d runs have no price.", whole(total.unpriced()))
		return
	}
	spent := costOutcome(all.Control.Cost.mean()).ratio(periods)
	if spent == nil {
		r.Status += fmt.Sprintf(" There is too little evidence of a saving: that takes at least %d paid runs in the control, and %[1]d outside it.", minSample)
		return
	}
	r.Saving = &Interval{1 - spent.Estimate, 1 - spent.High, 1 - spent.Low}
}

func modelOf(name string, share float64, t *tally, scoring Scoring) Model {
	m := Model{
		Model: name, Share: share, Runs: whole(t.Runs), Scored: whole(t.scored()),
		Retried: whole(t.Retried), StandIns: whole(t.StandIns), Unpriced: whole(t.unpriced()),
	}
	if !scoring.scores(t).empty() {
		m.Score = new(min(max(scoring.measure(t).mean, 0), 1))
	}
	if !t.Cost.empty() {
		m.CostPerRun = new(max(t.Cost.mean(), 0))
	}
	return m
}
