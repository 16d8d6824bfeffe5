package training

import (
	"math"

	"drover/internal/router/learned"
)

const (
	ridgePenalty = 30
	ridgeSteps   = 20
)

// fitGrams fits the n-grams' weights to the targets by ridge regression. It solves
// the dual problem, which has an unknown for each row, by conjugate gradients.
func fitGrams(m *learned.Model, examples []*example, targets []float64) {
	weights, rarity, penalties := make([]float32, learned.Buckets), rarityOf(examples), penaltiesOf(examples)
	solution, product := make([]float64, len(examples)), make([]float64, len(examples))
	residual, direction := append([]float64{}, targets...), append([]float64{}, targets...)
	left := dot(residual, residual)
	for step := 0; step < ridgeSteps && left > 1e-12; step++ {
		sumGrams(weights, rarity, examples, direction)
		for i, e := range examples {
			product[i] = weigh(weights, e) + penalties[i]*direction[i]
		}
		stride, before := left/dot(direction, product), left
		for i := range solution {
			solution[i] += stride * direction[i]
			residual[i] -= stride * product[i]
		}
		left = dot(residual, residual)
		for i := range direction {
			direction[i] = residual[i] + left/before*direction[i]
		}
	}
	sumGrams(weights, rarity, examples, solution)
	m.Unit = 1e-12
	for _, w := range weights {
		m.Unit = max(m.Unit, max(w, -w)/math.MaxInt16)
	}
	for bucket, w := range weights {
		m.Grams[bucket] = int16(math.Round(float64(w / m.Unit)))
	}
}

// rarityOf is each n-gram's inverse document frequency, squared, and about 1 for a usual one.
// Without it the n-grams that every prompt has drown those that tell prompts apart.
func rarityOf(examples []*example) []float32 {
	const smoothing, usual = 20, 4
	rarity := make([]float32, learned.Buckets)
	for _, e := range examples {
		for _, grams := range e.Grams {
			for _, bucket := range grams {
				rarity[bucket]++
			}
		}
	}
	for bucket, rows := range rarity {
		idf := float32(math.Log(float64(len(examples)+smoothing)/float64(rows+1)) / usual)
		rarity[bucket] = idf * idf
	}
	return rarity
}

// penaltiesOf gives the rows of a small set more say, so that large sets do not drown it.
func penaltiesOf(examples []*example) []float64 {
	sizes := map[string]float64{}
	for _, e := range examples {
		sizes[e.set]++
	}
	says := column(examples, func(e *example) float64 { return 1 / math.Sqrt(max(sizes[e.set], fewRows)) })
	usual := mean(says)
	return column(says, func(say float64) float64 { return ridgePenalty * usual / say })
}

// sumGrams sets weights to the sum of the examples' n-grams, each example by its share and each n-gram by its rarity.
func sumGrams(weights, rarity []float32, examples []*example, shares []float64) {
	clear(weights)
	for i, e := range examples {
		for _, grams := range e.Grams {
			value := float32(shares[i] * learned.GramValue(grams))
			for _, bucket := range grams {
				weights[bucket] += value
			}
		}
	}
	for bucket := range weights {
		weights[bucket] *= rarity[bucket]
	}
}

func weigh(weights []float32, e *example) (total float64) {
	for _, grams := range e.Grams {
		var sum float32
		for _, bucket := range grams {
			sum += weights[bucket]
		}
		total += float64(sum) * learned.GramValue(grams)
	}
	return total
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
