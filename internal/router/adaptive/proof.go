package adaptive

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// minSample runs are needed in the control, and as many outside it, before a figure is given.
	minSample = 30
	// stratumSample is how many of the control's runs close a stratum.
	stratumSample = 100
)

// Interval is an estimate, with its 95% confidence interval.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// outcome is a score or a cost, as something to compare with the control.
type outcome struct {
	observed func(*tally) moments
	estimate func(*tally) estimate
}

func scoreOutcome(scoring Scoring) outcome { return outcome{scoring.scores, scoring.measure} }

// costOutcome takes an unpriced run for no cheaper than a run of the control.
func costOutcome(control float64) outcome {
	return outcome{
		observed: func(t *tally) moments { return t.Cost },
		estimate: func(t *tally) estimate {
			own := t.Cost.mean()
			variance := t.Cost.variance() / max(t.Cost.count()-1, 1)
			if t.Cost.count() < 2 {
				variance = max(own, control) * max(own, control)
			}
			return estimate{(t.Cost.sum() + t.unpriced()*max(own, control)) / t.Runs, variance}
		},
	}
}

// control returns the control's runs, scaled to the number of unweighted runs that would be as precise (Kish).
func (p *period) control() (t tally) {
	if p.SquaredWeights > 0 {
		t.add(&p.Control, p.Control.Runs/p.SquaredWeights)
	}
	return t
}

func (o outcome) inControl(p *period) float64 {
	control := p.control()
	return o.observed(&control).count()
}

// strata merges periods until each has enough of the control. Within one, the scored runs stand for
// the others, so that recent runs, whose scores are still to come, count as fully as old ones.
func (o outcome) strata(periods []*period) []*period {
	strata := []*period{{}}
	for _, p := range periods {
		if o.inControl(strata[len(strata)-1]) >= stratumSample {
			strata = append(strata, new(period))
		}
		strata[len(strata)-1].absorb(p)
	}
	last := len(strata) - 1
	if last > 0 && o.inControl(strata[last]) < minSample {
		strata[last-1].absorb(strata[last])
		return strata[:last]
	}
	return strata
}

// ratio compares the total over all runs with what it would have been, had all been in the control.
// It is nil if there is too little to go by. The interval is the delta method's.
func (o outcome) ratio(periods []*period) *Interval {
	all := merged(periods)
	total := all.total()
	sample := min(o.inControl(all), o.observed(&total).count()-o.observed(all.of(all.Terms.Baseline)).count())
	if whole(sample) < minSample {
		return nil
	}
	var actual, counterfactual estimate
	var covariance float64
	for _, stratum := range o.strata(periods) {
		control, runs := stratum.control(), float64(stratum.Runs)
		onBaseline := o.estimate(&control)
		counterfactual.add(onBaseline, runs)
		for i := range stratum.Choices {
			choice := &stratum.Choices[i]
			mean := o.within(&choice.tally, all.of(choice.Name))
			actual.add(mean, choice.Runs)
			if choice.Name == stratum.Terms.Baseline { // The same runs are on both sides.
				covariance += choice.Runs * runs * min(mean.variance, onBaseline.variance)
			}
		}
	}
	// A control that cannot be told from zero bounds no ratio.
	if counterfactual.mean <= 3*math.Sqrt(counterfactual.variance) {
		return nil
	}
	ratio := actual.mean / counterfactual.mean
	variance := max(actual.variance-2*ratio*covariance+ratio*ratio*counterfactual.variance, 0)
	margin := distuv.StudentsT{Sigma: 1, Nu: sample - 1}.Quantile(0.975) * math.Sqrt(variance) / counterfactual.mean
	// The control's own error skews a ratio upwards.
	skew := 1 + 2*math.Sqrt(counterfactual.variance)/counterfactual.mean
	return &Interval{ratio, max(ratio-margin, 0), ratio + margin*skew}
}

// within estimates a choice's mean in a stratum. If it has nothing there, its other runs give a rough one.
func (o outcome) within(stratum, overall *tally) estimate {
	if !o.observed(stratum).empty() {
		return o.estimate(stratum)
	}
	rough := o.estimate(overall)
	rough.variance += o.observed(overall).variance()
	return rough
}
