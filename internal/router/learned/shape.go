package learned

import "bytes"

// The places in Features.Shape.
const (
	questionSize = iota
	words
	digits
	capitals
	foreignBytes
	lines
	questionMarks
	commas
	stops
	operators
	brackets
	units
	backslashes
	quotes
	colons
	numbers
	longestNumber
	digitShare
	tokenLength
	distinctWords
	distinctPairs
	distinctLetters
	firstLineSize
	items
	itemSize
	itemSpread
	itemDigitShare
	stemSize
	stemDigits
	toolCount
	toolsSize
	schemaDepth
	schemaObjects
	schemaLists
	arrayParameters
	numberParameters
	// ShapeSize is the number of counts and ratios.
	ShapeSize
)

// marks says which bytes each count takes in.
var marks = [...]string{
	digits: "0123456789", capitals: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", lines: "\n", questionMarks: "?", commas: ",", stops: ".",
	operators: "=+*/^<>", brackets: "()[]{}", units: "$%", backslashes: `\`, quotes: `"'`, colons: ":;",
}

func ratio(a, b int) float32 { return float32(a) / float32(max(b, 1)) }

// measure fills in the question's shape.
func (r *Reader) measure(size, tokens int) {
	var counts [256]uint16
	for _, c := range r.text {
		counts[c]++
	}
	s := &r.Shape
	for place, set := range marks {
		for i := range len(set) {
			s[place] += float32(counts[set[i]])
		}
	}
	foreign := 0
	for _, n := range counts[0x80:] {
		foreign += int(n)
	}
	s[foreignBytes] = float32(foreign)
	s[questionSize] = float32(size)
	s[digitShare] = ratio(int(s[digits]), len(r.text))
	s[tokenLength] = ratio(len(r.text), tokens)
	s[distinctWords] = ratio(len(r.Grams[wordGrams]), tokens)
	s[distinctPairs] = ratio(len(r.Grams[pairGrams]), tokens)
	s[distinctLetters] = ratio(len(r.Grams[letterGrams]), len(r.text))
	r.measureList(size)
}

// measureList describes the lines that start like "A. " or "1) ", and the stem around them.
func (r *Reader) measureList(size int) {
	var count, total, numerals, longest int
	s, shortest := &r.Shape, len(r.text)
	for line := range bytes.Lines(r.text) {
		if s[firstLineSize] == 0 {
			s[firstLineSize] = float32(len(line))
		}
		if len(line) < 3 || line[1] != '.' && line[1] != ')' || line[2] != ' ' {
			continue
		}
		count, total = count+1, total+len(line)
		shortest, longest = min(shortest, len(line)), max(longest, len(line))
		for _, c := range line {
			if isDigit(c) {
				numerals++
			}
		}
	}
	s[items] = float32(count)
	s[itemSize] = ratio(total, count)
	s[itemSpread] = ratio(longest, shortest)
	s[itemDigitShare] = ratio(numerals, total)
	s[stemSize] = float32(size - total)
	s[stemDigits] = s[digits] - float32(numerals)
}
