// Package learned predicts how much a strong model gains over a weak one on a prompt.
//
// The prediction is the mean of two: a linear model of hashed n-grams, which
// knows topics, and boosted trees over the prompt's shape.
package learned

import (
	"math"
	"slices"
	"sync"

	"drover/internal/router/weights"
)

// ReplyTokens is the reply that a prompt's cost is reckoned with.
const ReplyTokens = 200

// Model is a trained router. It is safe for concurrent use.
type Model struct{ *weights.File }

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
func (m Model) Rate(p Prompt) Rating {
	r := readers.Get().(*Reader)
	defer readers.Put(r)
	return m.RateFeatures(r.Read(p))
}

// RateFeatures rates a prompt that has been read.
func (m Model) RateFeatures(f *Features) Rating {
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
		Foreign: m.Strangeness(f.Prose) > float64(m.TooStrange),
		Short:   f.Tokens() < float64(m.LeastTokens),
		Words:   int(f.Shape[words]),
	}
}

// GramValue is what each n-gram of a kind counts for, so that long and short prompts weigh alike.
func GramValue(grams []uint32) float64 { return 1 / math.Sqrt(float64(max(len(grams), 1))) }

// FromTiers gives a rated prompt the gain that stood, in training, at the rank of its tiers score.
// It takes the cost to be usual, since here length is the sign of difficulty.
func (m Model) FromTiers(r Rating, score float64) Rating {
	i, _ := slices.BinarySearch(m.TiersScores[:], float32(score))
	gain := m.Gains[min(i, weights.Quantiles-1)]
	if i > 0 && i < weights.Quantiles {
		short := (m.TiersScores[i] - float32(score)) / (m.TiersScores[i] - m.TiersScores[i-1])
		gain -= short * (m.Gains[i] - m.Gains[i-1])
	}
	r.Gain, r.Cost = float64(gain), 1
	return r
}

// Bar returns the gain at which a rated prompt needs the strong model, for a quality from 0 to 1.
func (m Model) Bar(quality float64, r Rating) float64 {
	const rounding = 1e-9
	return float64(m.Bars[int(math.Ceil(quality*weights.Qualities-rounding))]) * r.Cost
}
