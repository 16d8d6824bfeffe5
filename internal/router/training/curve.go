package training

import (
	"cmp"
	"slices"

	"drover/internal/router/learned"
)

// noGap is the lead in accuracy that is only rounding.
const noGap = 1e-9

// Point is a way to divide the rows between the two models. All three are shares of using the strong model alone.
type Point struct {
	StrongCalls float64 `json:"strong_calls"`
	Kept        float64 `json:"accuracy_kept"`
	Saving      float64 `json:"saving"`
}

// Curve runs from the weak model alone to the strong model alone.
type Curve []Point

// tally adds up the rows that go to the strong model.
type tally struct{ rows, gain, tokens float64 }

func (t *tally) add(o outcome) {
	t.rows++
	t.gain += o.gain()
	t.tokens += o.tokens + learned.ReplyTokens
}

// pricer turns tallies of some outcomes into points.
type pricer struct {
	all               tally
	strong, weakPrice float64
}

func newPricer(outcomes []outcome, weakPrice float64) pricer {
	p := pricer{weakPrice: weakPrice}
	for _, o := range outcomes {
		p.all.add(o)
		p.strong += o.strong
	}
	return p
}

func (p pricer) point(t tally) Point {
	return Point{t.rows / p.all.rows, 1 - (p.all.gain-t.gain)/p.strong, (1 - p.weakPrice) * (1 - t.tokens/p.all.tokens)}
}

// sweep sends the outcomes to the strong model from the highest score down, and
// returns the tally before any and after each score. Equal scores go together.
func sweep(outcomes []outcome, score func(outcome) float64) []tally {
	falling := slices.SortedStableFunc(slices.Values(outcomes), func(a, b outcome) int { return cmp.Compare(score(b), score(a)) })
	var sent tally
	tallies := []tally{sent}
	for i, o := range falling {
		sent.add(o)
		if i+1 == len(falling) || score(falling[i+1]) != score(o) {
			tallies = append(tallies, sent)
		}
	}
	return tallies
}

// apgr is the area under the share of the accuracy gap recovered, against the share of strong calls.
func apgr(outcomes []outcome, score func(outcome) float64) (area float64) {
	var last tally
	for _, t := range sweep(outcomes, score) {
		area += (t.rows - last.rows) * (t.gain + last.gain) / 2
		last = t
	}
	return area / last.rows / last.gain
}

// savingAt is the saving where the curve first keeps so much accuracy.
func (c Curve) savingAt(kept float64) float64 {
	i := slices.IndexFunc(c, func(p Point) bool { return p.Kept >= min(kept, 1) })
	if i <= 0 {
		return c[0].Saving
	}
	from, to := c[i-1], c[i]
	return from.Saving + (to.Saving-from.Saving)*(min(kept, 1)-from.Kept)/(to.Kept-from.Kept)
}

// thinned keeps about one point for each hundredth of the calls.
func (c Curve) thinned() Curve {
	return slices.CompactFunc(slices.Clone(c), func(a, b Point) bool { return int(100*a.StrongCalls) == int(100*b.StrongCalls) })
}
