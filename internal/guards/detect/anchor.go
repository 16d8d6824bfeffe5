package detect

import (
	"encoding/binary"
	"math/bits"
)

// longWord is the length from which a word without digits is worth a look: no key is shorter.
const longWord = 16

// Most of a scan's time goes to bytes that matter to no detector, so they are tested eight at once.
// The answer for each byte is its highest bit.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// atLeast marks the ASCII bytes of block that are c or above.
func atLeast(block uint64, c byte) uint64 {
	return (block&^highBits + uint64(0x80-c)*eachByte) &^ block & highBits
}

// loadBlock reads eight bytes, or what is left and zeros.
func loadBlock(text []byte) uint64 {
	if len(text) >= 8 {
		return binary.LittleEndian.Uint64(text)
	}
	var padded [8]byte
	copy(padded[:], text)
	return binary.LittleEndian.Uint64(padded[:])
}

// nextAnchor returns the next place where a value may be: a byte from 0 to @, a range that has
// the digits, : and =, or a byte of a long word. At the end it returns the text's length.
func (s *scan) nextAnchor(from int) int {
	text := s.text
	for i := from; i < len(text); i += 8 {
		block := loadBlock(text[i:])
		// A long word fills a block, wherever the blocks start.
		if atLeast(block, '-') == highBits && is(text[i], word) && s.skip(i, word, longWord)-s.skipBack(i, word, longWord) >= longWord {
			return i
		}
		if anchors := atLeast(block, '0') &^ atLeast(block, '@'+1); anchors != 0 {
			return i + bits.TrailingZeros64(anchors)/8
		}
	}
	return len(text)
}
