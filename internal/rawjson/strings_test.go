package rawjson

import (
	"strings"
	"testing"
)

// endOfString reads a string's contents with find, as scanString does, and returns where it stops.
func endOfString(data []byte, find func([]byte, int) int) (i int) {
	for i = find(data, 0); byteAt(data, i) == '\\' && escapeSize(data, i) > 0; {
		i = find(data, i+escapeSize(data, i))
	}
	return i
}

func byteByByte(data []byte, i int) int {
	for i < len(data) && !isSpecial(data[i]) {
		i++
	}
	return i
}

// nextSpecial is what arm64 runs, so one machine tests both paths.
func TestEveryScannerStopsAtTheSameByte(t *testing.T) {
	pieces := []string{`"`, `\"`, `\\`, `\\"`, `\n`, `\`, `\u00e9`, `\x`, "\x00", "\x1f", " ", "\x7f", "é", "\xa2", "\xdc", "\x9f", ""}
	for before := range 70 {
		for _, first := range pieces {
			for _, second := range pieces {
				for _, after := range []int{0, 1, 7, 31, 32, 33, 64} {
					data := []byte(strings.Repeat("a", before) + first + second + strings.Repeat("b", after))
					want := endOfString(data, byteByByte)
					if words, vectors := endOfString(data, nextSpecial), endOfString(data, vectorSpecial); words != want || vectors != want {
						t.Fatalf("%q: words stop at %d and vectors at %d, want %d", data, words, vectors, want)
					}
				}
			}
		}
	}
}

func BenchmarkScanners(b *testing.B) {
	data := []byte(strings.Repeat(`{\"order\":\"A-1042\",\"note\":\"Left the depot at dawn.\"},`, 1000) + `"`)
	for name, find := range map[string]func([]byte, int) int{"bytes": byteByByte, "words": nextSpecial, "vectors": vectorSpecial} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				endOfString(data, find)
			}
		})
	}
}
