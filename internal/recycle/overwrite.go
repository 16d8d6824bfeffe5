package recycle

// overwriting is set under the race detector, and by the linker in the binary that the tests run.
var overwriting string

// overwrite spoils a released buffer, so that a slice which someone kept fails a test.
func overwrite(buffer []byte) {
	if overwriting == "" || len(buffer) == 0 {
		return
	}
	buffer[0] = 0xFF // No JSON or UTF-8 holds this byte.
	for filled := 1; filled < len(buffer); filled *= 2 {
		copy(buffer[filled:], buffer[:filled])
	}
}
