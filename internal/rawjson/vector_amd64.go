package rawjson

import "golang.org/x/sys/cpu"

// vectorSpecial is nextSpecial, 32 bytes at a time where the processor can.
func vectorSpecial(data []byte, i int) int {
	if cpu.X86.HasAVX2 {
		i = skipBlocks(data, i)
		if i < len(data) && isSpecial(data[i]) {
			return i
		}
	}
	return nextSpecial(data, i)
}

// skipBlocks is nextSpecial's first loop. If the whole blocks hold nothing special, it returns where the rest starts.
//
//go:noescape
func skipBlocks(data []byte, i int) int
