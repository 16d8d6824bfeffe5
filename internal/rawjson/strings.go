package rawjson

import (
	"encoding/binary"
	"math/bits"
)

// These functions test eight bytes at once: in each mask, a byte's top bit says whether the byte matches.
const (
	ones  = 0x0101010101010101
	lows  = 0x7f * ones
	highs = 0x80 * ones
)

func classify(word uint64) (quotes, backslashes, controls uint64) {
	low, ascii := word&lows, ^word&highs
	return ascii &^ ((low ^ '"'*ones) + lows), ascii &^ ((low ^ '\\'*ones) + lows), ascii &^ (low + (0x80-' ')*ones)
}

// skipPlainASCII finds the first quote, escape, control character or byte above ASCII from i on.
func skipPlainASCII(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i : i+8])
		quotes, backslashes, controls := classify(word)
		if found := quotes | backslashes | controls | word&highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] < 0x80 && !isSpecial(data[i]) {
		i++
	}
	return i
}

func isSpecial(c byte) bool { return c == '"' || c == '\\' || c < ' ' }

// nextSpecial finds the first closing quote, control character or escape from i on. It
// passes over \", which fills the JSON that tools return, and would stop bytes.IndexByte every few bytes.
func nextSpecial(data []byte, i int) int {
	var carried uint64 // The last word ended in a backslash.
	for ; i+8 <= len(data); i += 8 {
		quotes, backslashes, controls := classify(binary.LittleEndian.Uint64(data[i : i+8]))
		escaped := backslashes<<8 | carried
		if found := (quotes ^ escaped) | controls; found != 0 {
			bit := bits.TrailingZeros64(found)
			return i + bit/8 - int(escaped>>(bit&63)&1) // Step back to an escape's backslash.
		}
		carried = backslashes >> 56
	}
	for i -= int(carried >> 7); i < len(data) && !isSpecial(data[i]); {
		i++
	}
	return i
}
