package training

import (
	"drover/internal/router/learned"
	"drover/internal/router/weights"
)

const (
	// leastTooStrange leaves room for jargon, however uniform the training prompts were.
	leastTooStrange = 0.75
	// familiarShare is how many of the training prompts must pass as familiar.
	familiarShare = 0.998
)

// fitLexicon notes in how many questions each word stood. A word of only one stays
// unknown, so the training prompts look about as strange as new ones will.
func fitLexicon(m *learned.Model, examples []*example) {
	counts, lastIn := make([]int, weights.LexiconSize), make([]int, weights.LexiconSize)
	asked := map[int]bool{}
	for i, e := range examples {
		if asked[e.question] {
			continue
		}
		asked[e.question] = true
		for _, w := range e.Prose {
			if !w.Code && lastIn[w.Bucket] != i+1 {
				lastIn[w.Bucket] = i + 1
				counts[w.Bucket]++
			}
		}
	}
	for bucket, count := range counts {
		m.Lexicon[bucket] = familiarity(count, len(asked))
	}
	strangeness := sorted(column(examples, func(e *example) float64 { return m.Strangeness(e.Prose) }))
	m.TooStrange = float32(max(leastTooStrange, quantile(strangeness, familiarShare)))
}

func familiarity(count, questions int) weights.Familiarity {
	switch share := float64(count) / float64(questions); {
	case count < 2:
		return weights.Unknown
	case share < 0.0005:
		return weights.Rare
	case share < 0.005:
		return weights.Ordinary
	case share < 0.05:
		return weights.Frequent
	}
	return weights.Common
}
