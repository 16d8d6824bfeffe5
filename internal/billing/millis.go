package billing

import (
	"strconv"
	"time"
)

// Millis is a duration that JSON holds as milliseconds, to the microsecond.
type Millis time.Duration

// Append appends m as a JSON number.
func (m Millis) Append(dst []byte) []byte {
	return appendDecimal(dst, time.Duration(m).Microseconds(), 1000)
}

// MarshalJSON writes a number of milliseconds.
func (m Millis) MarshalJSON() ([]byte, error) { return m.Append(nil), nil }

// UnmarshalJSON reads a number of milliseconds.
func (m *Millis) UnmarshalJSON(data []byte) error {
	ms, err := strconv.ParseFloat(string(data), 64)
	*m = Millis(time.Duration(ms * float64(time.Millisecond)).Round(time.Microsecond))
	return err
}
