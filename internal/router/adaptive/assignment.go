package adaptive

import "cmp"

// Assignment is the candidate that a run was given at its start. It is stored with the run.
type Assignment struct {
	Candidate string `json:"candidate"`
	// InsteadOf is the candidate that was drawn, if the baseline had to stand in for it.
	InsteadOf string `json:"instead_of,omitempty"`
	// Probability is the chance that the draw had.
	Probability float64 `json:"probability"`
	Terms       Terms   `json:"terms,omitzero"`
}

// drawn is the choice for which a run counts. Were a stand-in counted for the baseline, that would
// be measured on other work than the candidates, such as all the runs with images.
func (a Assignment) drawn() string { return cmp.Or(a.InsteadOf, a.Candidate) }

// Mix is the share of new runs that each choice gets.
type Mix struct {
	// Reason says why, for the owner. It is empty for a fixed route.
	Reason   string
	settings Settings
	// shares has one for each candidate. The baseline has the rest.
	shares []float64
}

// Share returns the share of new runs that are drawn for the baseline or a candidate.
func (m *Mix) Share(choice string) float64 {
	rest := 1.0
	for i, share := range m.shares {
		if m.settings.Candidates[i] == choice {
			return share
		}
		rest -= share
	}
	if choice != m.settings.Baseline {
		return 0
	}
	return max(rest, 0)
}

// Assign gives a run to a choice, by a random number from 0 up to 1. The baseline stands in for a candidate that is not usable.
func (m *Mix) Assign(random float64, usable func(candidate string) bool) Assignment {
	s := m.settings
	a := Assignment{Candidate: s.Baseline, Probability: m.Share(s.Baseline), Terms: s.terms()}
	random -= a.Probability
	for i := 0; i < len(m.shares) && random >= 0; i++ {
		if m.shares[i] > 0 {
			a.Candidate, a.Probability = s.Candidates[i], m.shares[i]
			random -= m.shares[i]
		}
	}
	if a.Candidate != s.Baseline && !usable(a.Candidate) {
		a.Candidate, a.InsteadOf = s.Baseline, a.Candidate
	}
	return a
}
