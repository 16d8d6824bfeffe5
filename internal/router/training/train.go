package training

import (
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"drover/internal/router/learned"
	"drover/internal/router/weights"
)

const (
	folds = 5
	// leastQuestions is where each fold starts to say something.
	leastQuestions = 50
)

func inFold(fold int, e *example) bool { return e.question%folds == fold }

// Train fits a model, and reports how it does out of fold. The same rows give the same model.
func Train(rows []Row, weakPrice float64) (*learned.Model, *Report, error) {
	examples, err := trainable(rows)
	if err != nil {
		return nil, nil, err
	}
	ratings := holdOut(examples, folds, inFold, nil)
	m := fit(examples)
	m.Seen = slices.Compact(slices.Sorted(slices.Values(column(examples, func(e *example) uint32 { return e.fingerprint }))))
	fitScale(m, examples, ratings)
	outcomes := outcomesOf(m, examples, ratings)
	fitBars(m, outcomes)
	holdOutBars(outcomes)
	return m, report("out of fold", outcomes, weakPrice), nil
}

// EvaluateUnseenSets rates each set with a model that saw neither it nor its questions.
// The qualities' bars are those of training on all the rows.
func EvaluateUnseenSets(rows []Row, weakPrice float64) (*Report, error) {
	examples, err := trainable(rows)
	if err != nil {
		return nil, err
	}
	sets := setsOf(examples)
	type asking struct {
		set      string
		question int
	}
	asks := map[asking]bool{}
	for _, e := range examples {
		asks[asking{e.set, e.question}] = true
	}
	hidden := func(set int, e *example) bool { return asks[asking{sets[set], e.question}] }
	for set, name := range sets {
		if !slices.ContainsFunc(examples, func(e *example) bool { return !hidden(set, e) }) {
			return nil, fmt.Errorf("leaving out the set %q leaves nothing to train on; this needs sets with different questions", name)
		}
	}
	m, _, err := Train(rows, weakPrice)
	if err != nil {
		return nil, err
	}
	ratings := holdOut(examples, len(sets), hidden, func(set int, e *example) bool { return e.set == sets[set] })
	return report("on unseen sets", outcomesOf(m, examples, ratings), weakPrice), nil
}

func trainable(rows []Row) ([]*example, error) {
	examples, err := examplesOf(rows, false)
	if err != nil {
		return nil, err
	}
	questions := 0
	for _, e := range examples {
		questions = max(questions, e.question+1)
	}
	if questions < leastQuestions {
		return nil, fmt.Errorf("too few rows: training needs %d different questions, and thousands to do well; these %d rows hold %d", leastQuestions, len(rows), questions)
	}
	return examples, checkGap(examples)
}

func checkGap(examples []*example) error {
	if mean(column(examples, (*example).gain)) > noGap {
		return nil
	}
	weak, strong := accuracies(examples)
	return fmt.Errorf("the strong model (%.1f%%) is no better than the weak one (%.1f%%) on these rows, so routing gains nothing: use the weak model, or check that the two are not swapped", 100*strong, 100*weak)
}

// holdOut fits a model for each round without that round's hidden examples, and
// rates them with it: all, or those that are picked.
func holdOut(examples []*example, rounds int, hidden, picked func(round int, e *example) bool) []learned.Rating {
	ratings := make([]learned.Rating, len(examples))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for round := range rounds {
		group.Go(func() error {
			m := fit(slices.DeleteFunc(slices.Clone(examples), func(e *example) bool { return hidden(round, e) }))
			for i, e := range examples {
				if hidden(round, e) && (picked == nil || picked(round, e)) {
					ratings[i] = m.RateFeatures(&e.Features)
				}
			}
			return nil
		})
	}
	_ = group.Wait() // No round fails.
	return ratings
}

// fit makes a model that can rate, and has yet to be calibrated.
func fit(examples []*example) *learned.Model {
	m := &learned.Model{File: new(weights.File)}
	m.Mean = float32(mean(column(examples, (*example).gain)))
	targets := targetsOf(examples, float64(m.Mean))
	fitGrams(m, examples, targets)
	fitForest(m, examples, targets)
	fitLexicon(m, examples)
	tokens := sorted(column(examples, (*example).Tokens))
	m.UsualTokens, m.MostTokens = float32(mean(tokens)), float32(quantile(tokens, 0.95))
	m.LeastTokens = float32(quantile(tokens, 1-familiarShare))
	return m
}

// targetsOf is what the predictors learn: each gain above the mean. A gain is the difference of two
// noisy outcomes, so a little of the weak model's failure, which is easier to learn, steadies it.
// That is measured within a set, since sets may have different weak models.
func targetsOf(examples []*example, meanGain float64) []float64 {
	const failureShare = 0.2
	weak, rows := map[string]float64{}, map[string]float64{}
	for _, e := range examples {
		weak[e.set] += e.weak
		rows[e.set]++
	}
	return column(examples, func(e *example) float64 {
		return e.gain() - meanGain + failureShare*(weak[e.set]/rows[e.set]-e.weak)
	})
}
