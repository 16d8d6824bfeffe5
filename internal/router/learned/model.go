// Package learned predicts how much a strong model gains over a weak one on a prompt.
//
// The prediction is the mean of two: a linear model of hashed n-grams, which
// knows topics, and boosted trees over the prompt's shape.
package learned

import (
	"math"
	"slices"
	"sync"
)

const (
	// Trees is the number of boosted trees.
	Trees = 200
	// Depth is the number of questions that each asks.
	Depth = 5
	// Quantiles is the number of points that tie the tiers score to the learned one.
	Quantiles = 65
	// Qualities is the number of steps from quality 0 to quality 1.
	Qualities = 200
	// ReplyTokens is the reply that a prompt's cost is reckoned with.
	ReplyTokens = 200
)

// Model is a trained router. It is safe for concurrent use.
type Model struct {
	Weights
	// Seen holds the sorted fingerprints of the training prompts.
	Seen []uint32
}

// Weights is the part of a model that has a fixed size.
type Weights struct {
	// Mean is the training rows' mean gain, which the two predictors correct.
	Mean float32
	// Grams holds the n-grams' weights, in multiples of Unit.
	Grams  [Buckets]int16
	Unit   float32
	Forest [Trees]Tree

	Lexicon Lexicon
	// TooStrange is the strangeness above which a question is unlike the training data.
	TooStrange float32
	// LeastTokens is the size below which a prompt is unlike them too. The predictors would take "hi" for a short exam question.
	LeastTokens float32
	// TiersScores and Gains hold the same quantiles of the two scores.
	TiersScores, Gains [Quantiles]float32

	// UsualTokens is the mean prompt. One above MostTokens counts as no dearer,
	// or every long prompt would go to the weak model.
	UsualTokens, MostTokens float32
	// Bars holds, for each quality, the gain that earns a usual prompt the strong model.
	Bars [Qualities + 1]float32
}

// Tree asks one question at each depth, whatever the earlier answers were.
type Tree struct {
	Places [Depth]uint8
	Cuts   [Depth]float32
	Leaves [1 << Depth]float32
}

// Leaf returns the index of the leaf that a shape falls in.
func (t *Tree) Leaf(shape *[ShapeSize]float32) (leaf int) {
	for d := range Depth {
		above := 0
		if shape[t.Places[d]] > t.Cuts[d] {
			above = 1
		}
		leaf = leaf<<1 | above
	}
	return leaf
}

// Rating is a model's view of one prompt.
type Rating struct {
	// Gain is the strong model's expected lead in accuracy.
	Gain float64
	// Cost is the prompt's cost, as a multiple of a usual prompt's.
	Cost float64
	// Foreign and Short are the ways in which a prompt is unlike the training data, so that Gain means little.
	Foreign, Short bool
	// Words estimates the question's length.
	Words int
}

// Unlike reports whether FromTiers should stand in for the rating.
func (r Rating) Unlike() bool { return r.Foreign || r.Short }

var readers = sync.Pool{New: func() any { return new(Reader) }}

// Rate reads a prompt and rates it.
func (m *Model) Rate(p Prompt) Rating {
	r := readers.Get().(*Reader)
	defer readers.Put(r)
	return m.RateFeatures(r.Read(p))
}

// RateFeatures rates a prompt that has been read.
func (m *Model) RateFeatures(f *Features) Rating {
	var topic, shape float64
	for _, grams := range f.Grams {
		sum := 0
		for _, bucket := range grams {
			sum += int(m.Grams[bucket])
		}
		topic += float64(sum) * GramValue(grams)
	}
	for i := range m.Forest {
		shape += float64(m.Forest[i].Leaves[m.Forest[i].Leaf(&f.Shape)])
	}
	return Rating{
		Gain:    float64(m.Mean) + (topic*float64(m.Unit)+shape)/2,
		Cost:    (min(f.Tokens(), float64(m.MostTokens)) + ReplyTokens) / float64(m.UsualTokens+ReplyTokens),
		Foreign: m.Lexicon.Strangeness(f.Prose) > float64(m.TooStrange),
		Short:   f.Tokens() < float64(m.LeastTokens),
		Words:   int(f.Shape[words]),
	}
}

// GramValue is what each n-gram of a kind counts for, so that long and short prompts weigh alike.
func GramValue(grams []uint32) float64 { return 1 / math.Sqrt(float64(max(len(grams), 1))) }

// FromTiers gives a rated prompt the gain that stood, in training, at the rank of its tiers score.
// It takes the cost to be usual, since here length is the sign of difficulty.
func (m *Model) FromTiers(r Rating, score float64) Rating {
	i, _ := slices.BinarySearch(m.TiersScores[:], float32(score))
	gain := m.Gains[min(i, Quantiles-1)]
	if i > 0 && i < Quantiles {
		short := (m.TiersScores[i] - float32(score)) / (m.TiersScores[i] - m.TiersScores[i-1])
		gain -= short * (m.Gains[i] - m.Gains[i-1])
	}
	r.Gain, r.Cost = float64(gain), 1
	return r
}

// Bar returns the gain at which a rated prompt needs the strong model, for a quality from 0 to 1.
func (m *Model) Bar(quality float64, r Rating) float64 {
	const rounding = 1e-9
	return float64(m.Bars[int(math.Ceil(quality*Qualities-rounding))]) * r.Cost
}
