package training

import (
	"math/rand/v2"
	"slices"

	"drover/internal/router/learned"
	"drover/internal/router/weights"
)

const (
	bins         = 32
	learningRate = 0.03
	// leafPenalty shrinks a leaf as if it held so many more rows of no gain.
	leafPenalty = 100
	// placesTried is how many of the shape's values compete for each split.
	placesTried = 8
)

// booster grows trees, each on what the earlier ones left unexplained.
type booster struct {
	cuts [learned.ShapeSize][]float32
	// binned holds, for each place and row, the number of cuts below the value.
	binned   [learned.ShapeSize][]uint8
	residual []float64
	leaf     []uint8
	random   *rand.Rand
}

type cell struct{ sum, rows float64 }

func (c cell) value() float64 { return c.sum / (c.rows + leafPenalty) }

func fitForest(m *learned.Model, examples []*example, targets []float64) {
	b := booster{residual: slices.Clone(targets), leaf: make([]uint8, len(examples)), random: rand.New(rand.NewPCG(1, 1))}
	for place := range learned.ShapeSize {
		values := column(examples, func(e *example) float32 { return e.Shape[place] })
		b.cuts[place] = cutsOf(values)
		b.binned[place] = column(values, func(v float32) uint8 {
			bin, _ := slices.BinarySearch(b.cuts[place], v)
			return uint8(bin)
		})
	}
	for i := range m.Forest {
		b.grow(&m.Forest[i])
	}
}

// cutsOf divides values into even bins. Zeros get one, since most counts are zero in most rows.
func cutsOf(values []float32) []float32 {
	cuts := []float32{0}
	above := slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(v float32) bool { return v <= 0 })
	for bin := 1; bin < bins-1 && len(above) > 0; bin++ {
		cuts = append(cuts, quantile(above, float64(bin)/(bins-1)))
	}
	return slices.Compact(cuts)
}

func (b *booster) grow(tree *weights.Tree) {
	clear(b.leaf)
	for depth := range weights.Depth {
		place, cut, best := 0, 0, -1.0
		for _, tried := range b.random.Perm(learned.ShapeSize)[:placesTried] {
			if at, fit := b.bestCut(tried, 1<<depth); fit > best {
				place, cut, best = tried, at, fit
			}
		}
		tree.Places[depth], tree.Cuts[depth] = uint8(place), b.cuts[place][cut]
		for i, bin := range b.binned[place] {
			if b.leaf[i] <<= 1; int(bin) > cut {
				b.leaf[i]++
			}
		}
	}
	var leaves [1 << weights.Depth]cell
	for i, leaf := range b.leaf {
		leaves[leaf].sum += b.residual[i]
		leaves[leaf].rows++
	}
	for leaf, c := range leaves {
		tree.Leaves[leaf] = float32(learningRate * c.value())
	}
	for i, leaf := range b.leaf {
		b.residual[i] -= float64(tree.Leaves[leaf])
	}
}

// bestCut finds the cut of one place that explains the most, over all the leaves so far.
func (b *booster) bestCut(place, leaves int) (cut int, fit float64) {
	var cells [1 << (weights.Depth - 1)][bins]cell
	for i, bin := range b.binned[place] {
		c := &cells[b.leaf[i]][bin]
		c.sum += b.residual[i]
		c.rows++
	}
	fits := make([]float64, len(b.cuts[place]))
	for leaf := range leaves {
		below := &cells[leaf]
		for bin := 1; bin < bins; bin++ {
			below[bin] = cell{below[bin-1].sum + below[bin].sum, below[bin-1].rows + below[bin].rows}
		}
		for at := range fits {
			above := cell{below[bins-1].sum - below[at].sum, below[bins-1].rows - below[at].rows}
			fits[at] += below[at].sum*below[at].value() + above.sum*above.value()
		}
	}
	fit = slices.Max(fits)
	return slices.Index(fits, fit), fit
}
