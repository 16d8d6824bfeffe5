package rawjson

import (
	"fmt"
	"slices"
)

// largeIndex is the number of values from which a second pass costs less than growing by guesses.
const largeIndex = 1 << 15

// grow makes room in the index for the key or value at i. A large index is allocated once, at its final size.
func (d *Document) grow(i int) *SyntaxError {
	if len(d.nodes) < largeIndex {
		d.nodes = slices.Grow(d.nodes, max(len(d.nodes), 8))
		return nil
	}
	values := len(d.nodes) + CountValues(d.data[i:])
	if d.allows != nil && !d.allows(values) {
		return &SyntaxError{i, "too many values"}
	}
	if values > MaxValues {
		return &SyntaxError{i, fmt.Sprintf("more than %d values", MaxValues)}
	}
	d.nodes = append(make([]node, 0, values), d.nodes...)
	return nil
}

// CountValues counts the keys and values of a text that starts with one, and allocates nothing.
// In broken JSON it counts at least those before the fault.
func CountValues(data []byte) int {
	values := 1
	for i := 0; i < len(data); {
		switch c := data[i]; c {
		case '"':
			end, err := scanString(data, i)
			if err != nil {
				return values
			}
			i = end
			continue
		case ',', ':':
			values++
		case '[', '{':
			if byteAt(data, skipSpace(data, i+1)) != c+2 {
				values++
			}
		}
		i++
	}
	return values
}
