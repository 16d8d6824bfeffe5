package adaptive

import "math"

const (
	// scoreHalfLife, in runs, fades scores slowly, for the drift that is too gentle to show as a change.
	scoreHalfLife = 30_000
	// changeThreshold is the log-likelihood ratio that shows a change: about 4.2 standard errors, as many splits are tried.
	changeThreshold = 9
)

// segment is a stretch of periods over which a choice's mean score held steady.
type segment struct {
	from, to int
	score    estimate
}

// segmentsOf splits a choice's past where its scores changed. The last segment is how it does now.
func (e *Evidence) segmentsOf(choice string, scoring Scoring, weights []float64) []segment {
	tallies := make([]*tally, len(e.periods))
	for i, p := range e.periods {
		tallies[i] = p.of(choice)
	}
	var split func(from, to int) []segment
	split = func(from, to int) []segment {
		if at := changeIn(tallies[from:to]); at > 0 {
			return append(split(from, from+at), split(from+at, to)...)
		}
		var faded tally
		for i := from; i < to; i++ {
			faded.add(tallies[i], weights[i])
		}
		return []segment{{from, to, scoring.predict(&faded)}}
	}
	return split(0, len(tallies))
}

// changeIn returns the index at which the feedback or the judge's scores most clearly changed, or 0.
func changeIn(tallies []*tally) (at int) {
	strongest := float64(changeThreshold)
	for _, scores := range []func(*tally) moments{ByFeedback.scores, UncheckedJudge.scores} {
		var all, before moments
		for _, t := range tallies {
			all = all.plus(scores(t), 1)
		}
		for i, t := range tallies {
			if ratio := likelihoodRatio(before, all.plus(before, -1)); ratio > strongest {
				at, strongest = i, ratio
			}
			before = before.plus(scores(t), 1)
		}
	}
	return at
}

// likelihoodRatio is the logarithm of how much better two means explain the scores than one.
// It is the binomial's, scaled for fractional scores, which vary less.
func likelihoodRatio(before, after moments) float64 {
	if before.empty() || after.empty() {
		return 0
	}
	all := before.plus(after, 1)
	prior := all.smoothed()
	dispersion := max(prior.variance()/(prior.mean()*(1-prior.mean())), 0.25)
	return (logLikelihood(before) + logLikelihood(after) - logLikelihood(all)) / dispersion
}

func logLikelihood(m moments) float64 {
	p := m.mean()
	if p <= 0 || p >= 1 {
		return 0
	}
	return m.count() * (p*math.Log(p) + (1-p)*math.Log(1-p))
}
