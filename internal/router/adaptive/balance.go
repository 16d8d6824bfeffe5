package adaptive

import "math"

const (
	// The balance must stay caution standard errors above nothing, with the share reserve of the permitted loss unspent.
	caution = 1.4
	reserve = 0.018
	// Even at worstCase standard errors, the quality may fall short by no more than maxShortfall. This binds where scores are few.
	worstCase    = 3
	maxShortfall = 0.01
	// The allowance lets exploring lose the score of this many baseline runs beyond what the quality
	// permits. It shrinks to nothing over a task's first allowanceRuns.
	allowance     = 10
	allowanceRuns = 5000
	// A mix must be safe to play for the next minHorizon runs, or a tenth of those so far. So one that is stale does no harm.
	minHorizon = 250
	// maxCatchUp is how far under the quality a mix may be expected to score while it spends a surplus.
	maxCatchUp = 0.015
)

// balance is the score that a task's runs have earned above what was promised. It is a sum of
// uncertain mean scores, each times a number of runs, whether or not those runs were scored.
type balance struct {
	quality float64
	// faded is runs, each by its weight.
	runs, faded float64
	// settled is the sum over the segments that have ended.
	settled estimate
	// scores are those of the choices now, and multiples how often each counts.
	scores    []estimate
	multiples []float64
	// fallen says which choices once scored better.
	fallen []bool
}

// balance covers the runs since the baseline or the quality was last changed.
func (e *Evidence) balance(s Settings, scoring Scoring) *balance {
	b := &balance{quality: s.Quality + reserve*(1-s.Quality)}
	since := len(e.periods)
	for since > 0 && e.periods[since-1].Terms == s.terms() {
		since--
		b.runs += float64(e.periods[since].Runs)
		b.faded += float64(e.periods[since].Runs) * e.weight(e.periods[since], scoreHalfLife)
	}
	weights := make([]float64, len(e.periods))
	for i, p := range e.periods {
		weights[i] = e.weight(p, scoreHalfLife)
	}
	for at, choice := range withRetired(s.choices(), merged(e.periods[since:])) {
		var bestBefore float64
		for _, part := range e.segmentsOf(choice, scoring, weights) {
			var multiple float64
			for i := max(part.from, since); i < part.to; i++ {
				multiple += weights[i] * e.periods[i].of(choice).Runs
				if choice == s.Baseline {
					multiple -= weights[i] * b.quality * float64(e.periods[i].Runs)
				}
			}
			if part.to == len(e.periods) && at <= len(s.Candidates) {
				b.scores, b.multiples = append(b.scores, part.score), append(b.multiples, multiple)
				b.fallen = append(b.fallen, part.score.mean < bestBefore)
			} else {
				b.settled.add(part.score, multiple)
				bestBefore = max(bestBefore, part.score.mean)
			}
		}
	}
	return b
}

// withRetired adds the choices that had runs in a period, and are no longer listed.
func withRetired(choices []string, p *period) []string {
	listed := map[string]bool{}
	for _, choice := range choices {
		listed[choice] = true
	}
	for i := range p.Choices {
		if !listed[p.Choices[i].Name] {
			choices = append(choices, p.Choices[i].Name)
		}
	}
	return choices
}

// add adds a multiple of an independent estimate.
func (e *estimate) add(other estimate, multiple float64) {
	e.mean += multiple * other.mean
	e.variance += multiple * multiple * other.variance
}

// after returns the balance, read pessimistically, once a mix has been played to the horizon.
func (b *balance) after(shares []float64) float64 {
	horizon, sum := max(minHorizon, b.runs/10), b.settled
	for i, share := range shares {
		if i == 0 {
			share -= b.quality
		}
		sum.add(b.scores[i], b.multiples[i]+horizon*share)
	}
	deviation, baseline := math.Sqrt(sum.variance), b.scores[0].mean
	margin := max(caution*deviation, worstCase*deviation-maxShortfall*baseline*(b.faded+horizon))
	return sum.mean - margin + allowance*baseline*max(1-b.runs/allowanceRuns, 0)
}

// expected returns the mean score of a mix.
func (b *balance) expected(shares []float64) (score float64) {
	for i, share := range shares {
		score += share * b.scores[i].mean
	}
	return score
}

// afford returns the mix that gives the candidates as much as the balance allows, up to a limit, in the given proportions.
func (b *balance) afford(proportions []float64, limit float64) []float64 {
	shares := make([]float64, len(proportions))
	mixAt := func(share float64) []float64 {
		for i, proportion := range proportions {
			shares[i] = share * proportion
		}
		shares[0] = 1 - share
		return shares
	}
	// In debt, a mix need only repay as fast as the baseline would.
	least := min(b.after(mixAt(0)), 0)
	allowed := func(shares []float64) bool {
		return b.after(shares) >= least && b.expected(shares) >= (b.quality-maxCatchUp)*b.scores[0].mean
	}
	if allowed(mixAt(limit)) {
		return shares
	}
	// Both conditions are concave in the share, so the allowed ones are an interval from 0.
	low, high := 0.0, limit
	for range 12 {
		if middle := (low + high) / 2; allowed(mixAt(middle)) {
			low = middle
		} else {
			high = middle
		}
	}
	return mixAt(low)
}
