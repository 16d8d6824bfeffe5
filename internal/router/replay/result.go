package replay

import (
	"slices"

	"drover/internal/router/adaptive"
)

// Result sums up the replays of one workload. Quality and cost are the models' true means, weighted
// by the runs that each was given, and are fractions of the baseline's.
type Result struct {
	Workload string `json:"workload"`
	Seeds    int    `json:"seeds"`
	// Kept and Saved are medians. Held counts the replays that kept the quality.
	Kept      float64 `json:"kept"`
	LeastKept float64 `json:"least_kept"`
	Held      int     `json:"held"`
	Saved     float64 `json:"saved"`
	// BestSaving is that of the cheapest fixed mix that keeps the quality, chosen with hindsight, with no control and no halving.
	BestSaving float64 `json:"best_saving"`
	// Covered counts those of the reports' Intervals that held the true value.
	Intervals int `json:"intervals"`
	Covered   int `json:"covered"`
	// Reacted counts the replays in which a halved candidate lost half its share. Reaction is the median
	// of the scored runs that this took, and SlowestReaction the most.
	Reacted         int `json:"reacted"`
	Reaction        int `json:"reaction"`
	SlowestReaction int `json:"slowest_reaction"`
}

// rounding is what a sum over all the runs may be out by.
const rounding = 1e-9

// Run replays a workload once for each seed. The same options give the same result.
func Run(w *Workload, o Options) Result {
	truth := w.means(o.Retry, 0)
	r := Result{Workload: w.Name, Seeds: o.Seeds, BestSaving: bestSaving(truth, o.Quality)}
	var allKept, allSaved []float64
	var reactions []int
	for seed := range o.Seeds {
		p := play(w, o, o.FirstSeed+uint64(seed))
		kept, saved := p.earned.Score/float64(o.Runs)/truth[0].Score, 1-p.earned.Cost/float64(o.Runs)/truth[0].Cost
		allKept, allSaved = append(allKept, kept), append(allSaved, saved)
		if kept >= o.Quality-rounding {
			r.Held++
		}
		summary := p.evidence.Summary(p.settings)
		r.check(summary.QualityKept, kept)
		r.check(summary.Saving, saved)
		if p.reacted {
			reactions = append(reactions, p.reaction)
		}
	}
	r.Kept, r.LeastKept, r.Saved = median(allKept), slices.Min(allKept), median(allSaved)
	if r.Reacted = len(reactions); r.Reacted > 0 {
		r.Reaction, r.SlowestReaction = median(reactions), slices.Max(reactions)
	}
	return r
}

func (r *Result) check(interval *adaptive.Interval, truth float64) {
	if interval == nil {
		return
	}
	r.Intervals++
	if interval.Low-rounding <= truth && truth <= interval.High+rounding {
		r.Covered++
	}
}

func bestSaving(truth []Outcome, quality float64) float64 {
	var scores, costs []float64
	for _, mean := range truth {
		scores, costs = append(scores, mean.Score), append(costs, mean.Cost)
	}
	var best Outcome
	for model, share := range adaptive.CheapestMix(scores, costs, quality*scores[0]) {
		best.add(truth[model], share)
	}
	return 1 - best.Cost/costs[0]
}

func median[T int | float64](values []T) T {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
