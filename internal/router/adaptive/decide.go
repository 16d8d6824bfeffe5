package adaptive

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// minBaselineScores come before any candidate is tried.
const minBaselineScores = 10

// margins are added to the quality for which mixes are proposed. A mix with more in hand needs less
// of the baseline to be safe, and so may be the cheaper one.
var margins = []float64{0, 0.015, 0.03}

// Decide makes the mix that the evidence, which may be nil, calls for. The same evidence gives the same mix.
func Decide(e *Evidence, s Settings) *Mix {
	stay := func(reason string) *Mix { return &Mix{Reason: reason, settings: s} }
	switch {
	case s.Fixed:
		return &Mix{settings: s, shares: []float64{s.limit()}}
	case s.limit() <= 0 || len(s.Candidates) == 0:
		return stay("the route's settings let no run leave the baseline")
	case e == nil:
		return stay(noScores)
	}
	all := merged(e.periods)
	scoring := scoringOf(all.total())
	if scoring == Unscored {
		return stay(noScores)
	}
	if scored := whole(scoring.scores(all.of(s.Baseline)).count()); scored < minBaselineScores {
		return stay(fmt.Sprintf("the baseline has %d of the %d scores that it needs before others are tried", scored, minBaselineScores))
	}
	prices := e.prices(s)
	if prices[0].mean <= 0 {
		return stay("the baseline's runs are free or have no price, so nothing can be shown to be cheaper")
	}
	shares := cheapestAffordable(e.balance(s, scoring), prices, s, rand.NewPCG(uint64(e.runs), 0))
	if shares[0] == 1 {
		return stay("the quality so far leaves no room for cheaper runs, until the baseline has made it up")
	}
	reason := fmt.Sprintf("the scores and costs so far let %.1f%% of runs leave the baseline", 100*(1-shares[0]))
	if scoring == UncheckedJudge {
		reason += ", by an unchecked judge"
	}
	return &Mix{Reason: reason, settings: s, shares: shares[1:]}
}

const noScores = "no run of this task has a score yet; send feedback, or give the route a judge"

func cheapestAffordable(b *balance, prices []price, s Settings, source rand.Source) (best []float64) {
	samples, least := drawSamples(b.scores, prices, source), math.Inf(1)
	// The runs that must stay on the baseline keep all its quality, so the others need keep less.
	quality := 1 - (1-s.Quality)/s.limit()
	for _, margin := range margins {
		proportions, most := propose(samples, b.fallen, min(quality+margin, 1))
		shares, cost := b.afford(proportions, most*s.limit()), 0.0
		for i, share := range shares {
			cost += share * prices[i].mean
		}
		if best == nil || cost < least {
			best, least = shares, cost
		}
	}
	return best
}
