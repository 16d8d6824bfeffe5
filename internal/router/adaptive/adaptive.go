// Package adaptive learns from outcomes which mix of candidates keeps a route's quality at the least
// cost, and measures what was kept and saved. It does no I/O, so a replay and the server run the same code.
package adaptive

import "time"

// Settings is what the owner asks of a route.
type Settings struct {
	Baseline   string
	Candidates []string
	// Quality is the share of the baseline's mean score to keep.
	Quality float64
	// Control is the least share of runs on the baseline, and MaxShare the most that may leave it.
	Control, MaxShare float64
	// Fixed is for the other strategies: the one candidate gets all but the control, whatever the evidence.
	Fixed bool
}

// Run is one run as it stands. Its cost grows and its scores come late, and may be replaced.
type Run struct {
	Assignment
	Started time.Time `json:"started"`
	// Cost is in dollars. Unpriced says that some of it is unknown.
	Cost     float64 `json:"cost"`
	Unpriced bool    `json:"unpriced,omitempty"`
	// Score is the client's feedback, and JudgeScore the judge's, from 0 to 1.
	Score      *float64 `json:"score,omitempty"`
	JudgeScore *float64 `json:"judge_score,omitempty"`
	// Retried says that a low score sent it on to the baseline.
	Retried bool `json:"retried,omitempty"`
}

// Evidence is what is known of one task. It is stored as JSON. Its zero value knows nothing.
type Evidence struct {
	Runs int64 `json:"runs"`
}

// Add counts a new run, and returns the period in which it was counted.
func (e *Evidence) Add(Run) (period int64) { e.Runs++; return 0 }

// Replace counts a run as it is now, in place of what Add or Replace was last given.
func (e *Evidence) Replace(period int64, before, now Run) {}

// Mix is the share of new runs that each choice gets.
type Mix struct {
	// Reason says why, for the owner.
	Reason   string
	settings Settings
}

// Decide makes the mix that the evidence, which may be nil, calls for.
func Decide(_ *Evidence, s Settings) *Mix { return &Mix{settings: s} }

// Assign gives a run to a choice, by a random number from 0 up to 1. The baseline takes the share of a candidate that is not usable.
func (m *Mix) Assign(random float64, usable func(candidate string) bool) Assignment {
	if s := m.settings; s.Fixed && random >= s.Control {
		return Assignment{s.Candidates[0], 1 - s.Control}
	} else if s.Fixed {
		return Assignment{s.Baseline, s.Control}
	}
	return Assignment{m.settings.Baseline, 1}
}

// Summary is a task's figures as of now.
type Summary struct {
	Runs int64 `json:"runs"`
}

// Report is a task's figures, and how they came about over time.
type Report struct {
	Summary
}

// Report measures the task against its control.
func (e *Evidence) Report(Settings) Report { return Report{Summary{e.Runs}} }
