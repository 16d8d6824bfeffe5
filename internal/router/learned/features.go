package learned

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/router/weights"
)

// Only so much of a prompt is read, so that a long one takes no more time than a short one.
const (
	headBytes, tailBytes = 704, 320
	contextBytes         = 320
)

// The kinds of hashed n-gram. Each has its own buckets, so a kind that training never saw weighs nothing.
const (
	wordGrams = iota
	pairGrams
	letterGrams
	toolGrams
	systemGrams
	// Kinds is the number of kinds of n-gram.
	Kinds
)

const (
	kindBits = 16
	// Buckets is the number of n-gram weights. The question's three kinds have a second lot for prompts with Tools.
	Buckets = (Kinds + 3) << kindBits
)

// This stops compiling if the n-grams no longer match the file's weights for them.
var _ [Buckets]struct{} = [weights.Buckets]struct{}{}

// Prompt is what the model reads of a request.
type Prompt struct {
	System, Question []chat.Part
	// Tools is for weights that read them, and otherwise empty.
	Tools []chat.Tool
}

// Features is a prompt as numbers. A change in its meaning needs a new file version.
type Features struct {
	// Grams holds the distinct buckets of each kind.
	Grams [Kinds][]uint32
	// Shape holds counts and ratios, for the trees.
	Shape [ShapeSize]float32
	// Prose holds the question's plain words, which show its language.
	Prose []Word
}

// Tokens estimates the size of the question and the tools.
func (f *Features) Tokens() float64 { return float64(f.Shape[questionSize]+f.Shape[toolsSize]) / 4 }

// Reader turns prompts into features, reusing its memory. The zero value is ready.
type Reader struct {
	Features
	seen [Buckets / 64]uint64
	text []byte
	// firstBucket is where the lot of buckets in use begins.
	firstBucket uint32
	// members counts the schema members read.
	members int
}

// Read returns a prompt's features, which last until the next Read.
func (r *Reader) Read(p Prompt) *Features {
	for kind, grams := range r.Grams {
		for _, bucket := range grams {
			r.seen[bucket/64] = 0
		}
		r.Grams[kind] = grams[:0]
	}
	r.Shape, r.Prose = [ShapeSize]float32{}, r.Prose[:0]

	if len(p.Tools) > 0 {
		r.firstBucket = Kinds << kindBits
	}
	size := r.excerpt(p.Question)
	r.addLetters()
	tokens := r.addWords(wordGrams)
	r.measure(size, tokens)
	r.findProse()

	r.firstBucket = 0
	r.text = appendText(r.text[:0], p.System, 0, contextBytes)
	r.addWords(systemGrams)
	r.readTools(p.Tools)
	return &r.Features
}

// excerpt keeps the question's head and tail, and returns its whole size.
func (r *Reader) excerpt(question []chat.Part) (size int) {
	const whole = headBytes + tailBytes
	for i := range question {
		if question[i].Kind == chat.TextPart {
			size += len(question[i].Text)
		}
	}
	// Twice as much is decoded as is kept, so that a client's way of escaping hardly moves the cut.
	if size <= 2*whole {
		r.text = appendText(r.text[:0], question, 0, size)
		size = len(r.text)
	} else {
		r.text = appendText(appendText(r.text[:0], question, 0, 2*headBytes), question, size-2*tailBytes, size)
	}
	if len(r.text) > whole {
		r.text = append(r.text[:headBytes], r.text[len(r.text)-tailBytes:]...)
	}
	return size
}

// appendText decodes a range of the parts' joined text.
func appendText(dst []byte, parts []chat.Part, from, to int) []byte {
	for i := 0; i < len(parts) && to > 0; i++ {
		if text := parts[i].Text; parts[i].Kind == chat.TextPart {
			if from < len(text) {
				if from < 0 {
					dst = append(dst, '\n')
				}
				dst = text[max(from, 0):min(to, len(text))].AppendDecoded(dst)
			}
			from, to = from-len(text), to-len(text)
		}
	}
	return dst
}

// mix adds a value to a hash, as FNV-1a does.
func mix(hash, value uint32) uint32 { return (hash ^ value) * 16777619 }

// spread returns a hash's best bits.
func spread(hash uint32, bits int) uint32 { return hash * 2654435761 >> (32 - bits) }

func (r *Reader) add(kind int, hash uint32) {
	bucket := r.firstBucket + uint32(kind)<<kindBits + spread(hash, kindBits)
	if bit := uint64(1) << (bucket % 64); r.seen[bucket/64]&bit == 0 {
		r.seen[bucket/64] |= bit
		r.Grams[kind] = append(r.Grams[kind], bucket)
	}
}

// addLetters adds every run of three bytes. It has no branch to mispredict, being the longest loop.
func (r *Reader) addLetters() {
	grams := slices.Grow(r.Grams[letterGrams], len(r.text))[:len(r.text)]
	n, run, first := 0, uint32(0), r.firstBucket+letterGrams<<kindBits
	for _, c := range r.text {
		run = run<<8&0xFFFFFF | uint32(c)
		bucket := first + spread(run, kindBits)
		grams[n] = bucket
		n += int(^r.seen[bucket/64] >> (bucket % 64) & 1)
		r.seen[bucket/64] |= 1 << (bucket % 64)
	}
	r.Grams[letterGrams] = grams[:n]
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 || c >= 0x80 }
func isDigit(c byte) bool  { return c-'0' < 10 }

// addWords adds the text's tokens: the stem of a word, the length of a number, or a mark.
func (r *Reader) addWords(kind int) (tokens int) {
	const stem = 7
	text, last := r.text, uint32(0)
	for i := 0; i < len(text); {
		start, hash := i, uint32(1)
		switch c := text[i]; {
		case c == ' ' || c == '\r':
			i++
			continue
		case isLetter(c):
			for ; i < len(text) && isLetter(text[i]); i++ {
				if i-start < stem {
					hash = mix(hash, uint32(text[i]|0x20))
				}
			}
		case isDigit(c):
			for ; i < len(text) && isDigit(text[i]); i++ {
				hash = mix(hash, '0')
			}
			if kind == wordGrams {
				r.Shape[numbers]++
				r.Shape[longestNumber] = max(r.Shape[longestNumber], float32(i-start))
			}
		default:
			hash = mix(hash, uint32(c))
			i++
		}
		r.add(kind, hash)
		if kind == wordGrams {
			r.add(pairGrams, mix(last*31, hash))
		}
		last = hash
		tokens++
	}
	return tokens
}
