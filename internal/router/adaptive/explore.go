package adaptive

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// costHalfLife, in runs, is short, since a cost is soon measured and a reload may change it.
	costHalfLife = 2000
	draws        = 32
	// Of the runs that leave the baseline, every candidate gets probeShare, so that one that improves
	// is noticed. One whose scores have fallen gets recoveryShare, as such a fall often passes.
	probeShare    = 0.001
	recoveryShare = 0.02
	// Plain Thompson sampling spends much on telling close candidates apart. So once a choice has well
	// over sharpenFrom scores, its samples are drawn as if it had up to sharpening times as many more.
	sharpenFrom = 50
	sharpening  = 3
)

// price is what a choice's next run is expected to cost.
type price struct {
	mean float64
	// spread is the standard error of its logarithm.
	spread float64
}

func (e *Evidence) recent(choice string) (t tally) {
	for _, p := range e.periods {
		t.add(p.of(choice), e.weight(p, costHalfLife))
	}
	return t
}

// prices takes an untried candidate for free, so that it is tried, and an unpriced run for no cheaper than the baseline's.
func (e *Evidence) prices(s Settings) []price {
	baseline := e.recent(s.Baseline).Cost.mean()
	prices := []price{{mean: baseline}}
	for _, candidate := range s.Candidates {
		t := e.recent(candidate)
		own := t.Cost.mean()
		p := price{mean: (t.Cost.sum() + t.unpriced()*max(own, baseline)) / (t.Runs + 1)}
		switch {
		case t.unpriced() > t.Cost.count():
			p.mean = max(own, baseline)
		case own > 0:
			p.spread = math.Sqrt((t.Cost.variance()/(own*own) + 1/(t.Runs+1)) / (t.Runs + 1))
		}
		prices = append(prices, p)
	}
	return prices
}

// sample is one guess at the true score and cost of every choice.
type sample struct{ scores, costs []float64 }

func drawSamples(scores []estimate, prices []price, source rand.Source) []sample {
	samples := make([]sample, draws)
	for i := range samples {
		s := sample{make([]float64, len(scores)), make([]float64, len(scores))}
		for at, score := range scores {
			mean := min(max(score.mean, 1e-6), 1-1e-6)
			size := max(mean*(1-mean)/score.variance+1, 2)
			size *= 1 + sharpening*size/(size+sharpenFrom)
			s.scores[at] = distuv.Beta{Alpha: max(mean*size, 0.5), Beta: max((1-mean)*size, 0.5), Src: source}.Rand()
			s.costs[at] = prices[at].mean * distuv.LogNormal{Sigma: prices[at].spread, Src: source}.Rand()
		}
		samples[i] = s
	}
	return samples
}

// CheapestMix returns the shares that reach a mean score at the least cost. The first choice must reach it alone.
// Two choices are always enough, as it is a linear programme with one constraint.
func CheapestMix(scores, costs []float64, floor float64) []float64 {
	good, poor, poorShare, least := 0, 0, 0.0, costs[0]
	for i := range scores {
		if scores[i] < floor {
			continue
		}
		for j := range scores {
			share := 1.0
			if scores[j] < floor {
				share = (scores[i] - floor) / (scores[i] - scores[j])
			}
			if cost := costs[i] + share*(costs[j]-costs[i]); cost < least*(1-1e-9) {
				good, poor, poorShare, least = i, j, share, cost
			}
		}
	}
	shares := make([]float64, len(scores))
	shares[good] += 1 - poorShare
	shares[poor] += poorShare
	return shares
}

// propose divides the runs that leave the baseline as the samples' cheapest mixes do (Thompson sampling).
// With the proportions it returns the most that should leave, which is little if no candidate looks cheaper.
func propose(samples []sample, fallen []bool, quality float64) (proportions []float64, most float64) {
	proportions = make([]float64, len(fallen))
	var total, useful float64
	for _, s := range samples {
		shares := CheapestMix(s.scores, s.costs, quality*s.scores[0])
		for i := 1; i < len(shares); i++ {
			proportions[i] += shares[i]
			total += shares[i]
		}
		if shares[0] < 1 {
			useful++
		}
	}
	var sum float64
	for i := 1; i < len(proportions); i++ {
		probe := probeShare
		if fallen[i] {
			probe = recoveryShare
		}
		proportions[i] += probe * max(total, 1e-9)
		sum += proportions[i]
	}
	for i := range proportions {
		proportions[i] /= sum
	}
	return proportions, max(useful/draws, recoveryShare)
}
