package training

import (
	"cmp"
	"math"
	"slices"

	"drover/internal/router/learned"
	"drover/internal/router/weights"
)

// A quality is to hold, 19 times in 20, over so many new prompts. Independent rows would
// need 1.645 standard deviations for that, but prompts come in clusters.
const (
	newPrompts = 4000
	deviations = 2
)

// outcome is an example with the rating that a route would act on.
type outcome struct {
	*example
	learned.Rating
	// judged holds the bars that the rating is held against.
	judged *learned.Model
}

// worth orders prompts as a route does: by gain for the money.
func (o outcome) worth() float64 { return o.Gain / o.Cost }

func outcomesOf(m *learned.Model, examples []*example, ratings []learned.Rating) []outcome {
	outcomes := make([]outcome, len(examples))
	for i, e := range examples {
		outcomes[i] = outcome{e, ratings[i], m}
		if ratings[i].Unlike() {
			outcomes[i].Rating = m.FromTiers(ratings[i], e.fallback)
		}
	}
	return outcomes
}

// fitScale ties the tiers score to the learned one, rank by rank.
func fitScale(m *learned.Model, examples []*example, ratings []learned.Rating) {
	tiers := sorted(column(examples, func(e *example) float64 { return e.fallback }))
	gains := sorted(column(ratings, func(r learned.Rating) float64 { return r.Gain }))
	for i := range weights.Quantiles {
		share := float64(i) / (weights.Quantiles - 1)
		m.TiersScores[i], m.Gains[i] = float32(quantile(tiers, share)), float32(quantile(gains, share))
	}
	m.TiersScores[0] = 0 // So that prompts shorter than any here still rank by their length.
}

// fitBars finds, for each quality, the highest bar that keeps it with a margin.
// The outcomes must be out of fold. Quality 1 is the strong model alone.
func fitBars(m *learned.Model, outcomes []outcome) {
	rising := slices.SortedStableFunc(slices.Values(outcomes), func(a, b outcome) int { return cmp.Compare(a.worth(), b.worth()) })
	for step := range weights.Qualities {
		m.Bars[step] = float32(barFor(float64(step)/weights.Qualities, rising))
	}
	m.Bars[weights.Qualities] = float32(math.Inf(-1))
}

// holdOutBars gives each fold's outcomes the bars of the other folds. Bars keep their
// quality on the rows that set them by construction, so a report of those would prove nothing.
func holdOutBars(outcomes []outcome) {
	for fold := range folds {
		others := &learned.Model{File: new(weights.File)}
		fitBars(others, slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return inFold(fold, o.example) }))
		for i, o := range outcomes {
			if inFold(fold, o.example) {
				outcomes[i].judged = others
			}
		}
	}
}

// barFor hands prompts to the weak model, the least worthy first, for as long as the quality is safe.
// A row's surplus is its accuracy less the share of the strong model's that is owed.
func barFor(quality float64, rising []outcome) float64 {
	var sum, squares float64
	for _, o := range rising {
		surplus := (1 - quality) * o.strong
		sum, squares = sum+surplus, squares+surplus*surplus
	}
	n, bar := float64(len(rising)), math.Inf(-1)
	for i, o := range rising {
		was, now := (1-quality)*o.strong, o.weak-quality*o.strong
		sum, squares = sum+now-was, squares+now*now-was*was
		// Both these rows and the new prompts are samples, so both add to the error.
		variance := max(squares/n-sum/n*sum/n, 0) * (1/n + 1.0/newPrompts)
		switch {
		case sum/n < deviations*math.Sqrt(variance):
		case i+1 == len(rising):
			bar = math.Inf(1)
		case rising[i+1].worth() > o.worth(): // A bar cannot part equals.
			bar = (o.worth() + rising[i+1].worth()) / 2
		}
	}
	return bar
}
