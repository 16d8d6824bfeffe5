package training

import (
	"math"

	"drover/internal/router/learned"
)

const (
	ridgePenalty = 30
	ridgeSteps   = 12
)

// fitGrams fits the n-grams' weights to the targets by ridge regression. It solves
// the dual problem, which has an unknown for each row, by conjugate gradients.
func fitGrams(m *learned.Model, examples []*example, targets []float64) {
	weights := make([]float32, learned.Buckets)
	solution, product := make([]float64, len(examples)), make([]float64, len(examples))
	residual, direction := append([]float64{}, targets...), append([]float64{}, targets...)
	left := dot(residual, residual)
	for step := 0; step < ridgeSteps && left > 1e-12; step++ {
		sumGrams(weights, examples, direction)
		for i, e := range examples {
			product[i] = weigh(weights, e) + ridgePenalty*direction[i]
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
	sumGrams(weights, examples, solution)
	m.Unit = 1e-12
	for _, w := range weights {
		m.Unit = max(m.Unit, max(w, -w)/math.MaxInt16)
	}
	for bucket, w := range weights {
		m.Grams[bucket] = int16(math.Round(float64(w / m.Unit)))
	}
}

// sumGrams sets weights to the sum of the examples' n-grams, each example by its share.
func sumGrams(weights []float32, examples []*example, shares []float64) {
	clear(weights)
	for i, e := range examples {
		for _, grams := range e.Grams {
			value := float32(shares[i] * learned.GramValue(grams))
			for _, bucket := range grams {
				weights[bucket] += value
			}
		}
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
