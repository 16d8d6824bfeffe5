//go:build race

package recycle

// overwrite spoils a released buffer, so that a slice which someone kept fails a test.
func overwrite(buffer []byte) {
	if len(buffer) == 0 {
		return
	}
	buffer[0] = 0xFF // No JSON or UTF-8 holds this byte.
	for filled := 1; filled < len(buffer); filled *= 2 {
		copy(buffer[filled:], buffer[:filled])
	}
}
