// Package adaptive learns from outcomes which mix of candidates keeps a route's quality at the least
// cost, and measures what was kept and saved. It does no I/O, so a replay and the server run the same code.
//
// Evidence counts runs by period and choice. Decide turns it into a Mix, and Report into figures.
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

// choices lists the baseline, and then the candidates. Slices of shares, scores and costs are in this order.
func (s Settings) choices() []string { return append([]string{s.Baseline}, s.Candidates...) }

// limit is the largest share of runs that the candidates may have together.
func (s Settings) limit() float64 {
	if s.Fixed {
		return 1 - s.Control
	}
	return min(1-s.Control, s.MaxShare)
}

func (s Settings) terms() Terms {
	return Terms{Baseline: s.Baseline, Quality: s.Quality, Controlled: s.limit() < 1}
}

// Terms are the settings under which a run started. A reload may change them.
type Terms struct {
	Baseline   string  `json:"baseline,omitempty"`
	Quality    float64 `json:"quality,omitempty"`
	Controlled bool    `json:"controlled,omitempty"`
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
