package detect

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Each level of JSON doubles the backslashes of the level inside it. So a whole run of backslashes
// is read as the start of one escape, which undoes any depth in one pass, and needs no valid JSON.

// appendUnescaped appends text with every escape replaced by its character.
func appendUnescaped(dst, text []byte) []byte {
	// Escapes stand close together in JSON, so whole blocks are copied, and the next overwrites the excess.
	// No escape is shorter than its character.
	n := len(dst)
	dst = slices.Grow(dst, len(text)+8)[:n+len(text)+8]
	for i := 0; i < len(text); {
		block := loadBlock(text[i:])
		binary.LittleEndian.PutUint64(dst[n:], block)
		backslashes := atLeast(block, '\\') &^ atLeast(block, '\\'+1)
		if backslashes == 0 {
			n, i = n+min(8, len(text)-i), i+8
			continue
		}
		plain := bits.TrailingZeros64(backslashes) / 8
		if n, i = n+plain, i+plain; i+1 < len(text) && text[i+1] == '"' {
			dst[n] = '"'
			n, i = n+1, i+2
			continue
		}
		r, size := readEscape(text[i:])
		n, i = n+utf8.EncodeRune(dst[n:], r), i+size
	}
	return dst[:n]
}

// locate moves sorted findings from their places in the unescaped text to those in text.
func locate(found []Finding, text []byte) {
	var at, unescapedAt int
	advance := func(target int) int {
		for unescapedAt < target {
			plain := bytes.IndexByte(text[at:at+target-unescapedAt], '\\')
			if plain < 0 {
				at, unescapedAt = at+target-unescapedAt, target
				break
			}
			r, size := readEscape(text[at+plain:])
			at += plain + size
			unescapedAt += plain + utf8.RuneLen(r)
		}
		return at
	}
	for i, f := range found {
		found[i].Start = advance(f.Start)
		found[i].End = advance(f.End)
	}
}

// readEscape reads the escape at the start of text. Backslashes that escape nothing are one backslash.
func readEscape(text []byte) (r rune, size int) {
	r, size = readCodeUnit(text)
	if !utf16.IsSurrogate(r) {
		return r, size
	}
	if size < len(text) && text[size] == '\\' {
		low, lowSize := readCodeUnit(text[size:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, size + lowSize
		}
	}
	return utf8.RuneError, size
}

func readCodeUnit(text []byte) (r rune, size int) {
	for size < len(text) {
		c, unit := text[size], [2]byte{}
		if c == '\\' {
			size++
			continue
		}
		if i := strings.IndexByte(`n"tr/bf`, c); i >= 0 {
			return rune("\n\"\t\r/\b\f"[i]), size + 1
		}
		if c != 'u' || size+5 > len(text) {
			break
		}
		if _, err := hex.Decode(unit[:], text[size+1:size+5]); err != nil {
			break
		}
		size += 5
		if r = rune(unit[0])<<8 | rune(unit[1]); r != '\\' {
			return r, size
		}
	}
	return '\\', size
}
