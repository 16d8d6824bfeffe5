package app

import "os"

// ballastSize spaces out collections. The live heap is a few megabytes, so by
// default the collector would run every hundred requests. A higher GOGC would do
// the same, but would also multiply the memory of thousands of open streams.
const ballastSize = 12 << 20

// ballast is never touched, so it counts toward the heap's goal and takes up no memory.
func ballast() []byte {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	return make([]byte, ballastSize)
}
