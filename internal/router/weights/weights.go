// Package weights is the file that holds a trained router. It depends on nothing, so the
// configuration can check a file. Package learned gives the numbers their meaning.
package weights

// The sizes of the file's parts. A change to one needs a new version.
const (
	// Buckets is the number of n-gram weights.
	Buckets = 8 << 16
	// ShapeSize is the number of counts and ratios that a tree may ask about.
	ShapeSize = 36
	// LexiconBits is the width of a word's hash, and LexiconSize the number of buckets for words.
	LexiconBits = 18
	LexiconSize = 1 << LexiconBits
	// Trees is the number of boosted trees.
	Trees = 200
	// Depth is the number of questions that each asks.
	Depth = 5
	// Quantiles is the number of points that tie the tiers score to the learned one.
	Quantiles = 65
	// Qualities is the number of steps from quality 0 to quality 1.
	Qualities = 200
)

// File is a weights file, decoded. It must not change once it is in use.
type File struct {
	Parameters
	// Seen holds the sorted fingerprints of the training prompts.
	Seen []uint32
	// Version3 marks a file of that version, which has the same layout and reads a prompt a little differently.
	Version3 bool
}

// ReadsTools reports whether the ratings and bars take in a request's tool definitions.
func (f *File) ReadsTools() bool { return f.Version3 }

// Parameters is the part of a file that has a fixed size.
type Parameters struct {
	// Mean is the training rows' mean gain, which the two predictors correct.
	Mean float32
	// Grams holds the n-grams' weights, in multiples of Unit.
	Grams  [Buckets]int16
	Unit   float32
	Forest [Trees]Tree

	// Lexicon holds the familiarity of the training prompts' words.
	Lexicon [LexiconSize]Familiarity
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

// Familiarity says how often training met a word.
type Familiarity uint8

// The familiarities.
const (
	Unknown Familiarity = iota
	Rare
	Ordinary
	Frequent
	Common
)
