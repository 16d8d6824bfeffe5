package learned

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"drover/internal/router/weights"
)

const (
	// enoughStrangeness keeps a few odd words, such as names, from passing for a language.
	enoughStrangeness = 7
	// ideographs is where the scripts start that put no spaces between words.
	ideographs = 0x2E80
)

// Word is a plain word of a question, or a token of code.
type Word struct {
	// Bucket is the word's place in the lexicon.
	Bucket uint32
	// Accents counts its letters outside ASCII.
	Accents uint8
	Code    bool
}

// strangeness is each familiarity's evidence for another language.
var strangeness = [...]int{weights.Unknown: 3, weights.Rare: 2, weights.Ordinary: -1, weights.Frequent: -2, weights.Common: -3}

// Strangeness is the mean evidence that words are of another language, or 0 if there is little in all.
func (m Model) Strangeness(prose []Word) float64 {
	sum := m.evidence(prose)
	// One odd name, said twice, is no more a language than said once.
	if sum < enoughStrangeness || !m.Version3 && m.evidence(distinct(prose)) < enoughStrangeness {
		return 0
	}
	return float64(sum) / float64(len(prose))
}

func distinct(prose []Word) []Word {
	return slices.Compact(slices.SortedFunc(slices.Values(prose), func(a, b Word) int { return cmp.Compare(a.Bucket, b.Bucket) }))
}

func (m Model) evidence(prose []Word) (sum int) {
	for _, w := range prose {
		familiarity := min(m.Lexicon[w.Bucket], weights.Common)
		switch {
		case w.Code:
			sum += strangeness[weights.Frequent]
		case familiarity <= weights.Rare:
			sum += strangeness[familiarity] + 2*int(w.Accents)
		default:
			sum += strangeness[familiarity]
		}
	}
	return sum
}

// findProse counts the question's words, and lists those that show its language.
// Identifiers, paths and numbers belong to none.
func (r *Reader) findProse() {
	count := 0
	for text := r.text; len(text) > 0; {
		if text[0] <= ' ' {
			text = text[1:]
			continue
		}
		text = text[r.addProse(text):]
		count++
	}
	r.Shape[words] = float32(count) * ratio(int(r.Shape[questionSize]), len(r.text))
}

// addProse reads up to a space, or one ideograph, and returns how many bytes that was.
func (r *Reader) addProse(text []byte) (end int) {
	const mostAccents = 3
	var w Word
	hash, letters, plain, closed := uint32(1), 0, true, false
	for end < len(text) && text[end] > ' ' {
		c, size := rune(text[end]), 1
		if c >= utf8.RuneSelf {
			c, size = utf8.DecodeRune(text[end:])
		}
		switch {
		case c >= 'a' && c <= 'z', c >= 'A' && c <= 'Z' && letters == 0:
			hash, letters, plain = mix(hash, uint32(c|0x20)), letters+1, plain && !closed
		case c < utf8.RuneSelf:
			switch c {
			case '\'', '-':
			case '.', ',', '?', '!', ':', '"':
				closed = letters > 0
			case '=', '{', '}', ';', '_', '<', '>', '[', '|', '/', '\\':
				w.Code = true
			case '(':
				w.Code, plain = w.Code || letters > 0, false
			default:
				plain = false
			}
		case !unicode.IsLetter(c):
		case c >= ideographs && end == 0:
			r.Prose = append(r.Prose, Word{Bucket: spread(mix(hash, uint32(c)), weights.LexiconBits), Accents: 1})
			return size
		case c >= ideographs:
			return end
		default:
			hash, letters = mix(hash, uint32(unicode.ToLower(c))), letters+1
			w.Accents = min(w.Accents+1, mostAccents)
		}
		end += size
	}
	if w.Code || plain && letters > 1 {
		w.Bucket = spread(hash, weights.LexiconBits)
		r.Prose = append(r.Prose, w)
	}
	return end
}
