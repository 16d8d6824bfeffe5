// Package billing holds money, prices, budgets and the ledger's record.
package billing

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// Money is a whole number of nano-dollars, so sums are exact.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 1e9

// ParseMoney reads a decimal number of dollars, rounded to the nearest nano-dollar.
func ParseMoney(dollars string) (Money, error) {
	// The float only bounds the size: an exponent of millions would stall big.Rat.
	size, err := strconv.ParseFloat(dollars, 64)
	if err != nil || !(-9e9 < size && size < 9e9) {
		return 0, fmt.Errorf("%q is not an amount of dollars below 9 billion", dollars)
	}
	if size == 0 {
		return 0, nil
	}
	exact, ok := new(big.Rat).SetString(dollars)
	if !ok {
		return 0, fmt.Errorf("%q is not an amount of dollars", dollars)
	}
	nanos, err := strconv.ParseInt(strings.Replace(exact.FloatString(9), ".", "", 1), 10, 64)
	return Money(nanos), err
}

// String writes m in dollars, exactly and without trailing zeros.
func (m Money) String() string { return string(m.Append(nil)) }

// Append appends m as String writes it.
func (m Money) Append(dst []byte) []byte { return appendDecimal(dst, int64(m), int64(Dollar)) }

// Dollars returns m as a float, for metrics and charts.
func (m Money) Dollars() float64 { return float64(m) / float64(Dollar) }

// MarshalJSON writes m as a number of dollars.
func (m Money) MarshalJSON() ([]byte, error) { return m.Append(nil), nil }

// UnmarshalJSON reads a number of dollars.
func (m *Money) UnmarshalJSON(data []byte) (err error) {
	*m, err = ParseMoney(string(data))
	return err
}

// appendDecimal writes n/unit, where unit is a power of ten.
func appendDecimal(dst []byte, n, unit int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	dst = strconv.AppendInt(dst, n/unit, 10)
	n %= unit
	if n > 0 {
		dst = append(dst, '.')
	}
	for ; n > 0; n %= unit {
		unit /= 10
		dst = append(dst, byte('0'+n/unit))
	}
	return dst
}

// Cost is an amount that may be unknown, since an unknown price is never zero.
type Cost struct {
	Amount Money
	Known  bool
}

// Known makes a Cost of m.
func Known(m Money) Cost { return Cost{Amount: m, Known: true} }

// Plus adds two costs. The sum is unknown if either is.
func (c Cost) Plus(other Cost) Cost {
	if !c.Known || !other.Known {
		return Cost{}
	}
	return Known(c.Amount + other.Amount)
}

// Append appends c as a JSON number of dollars, or null.
func (c Cost) Append(dst []byte) []byte {
	if !c.Known {
		return append(dst, "null"...)
	}
	return c.Amount.Append(dst)
}

func (c Cost) String() string { return string(c.Append(nil)) }

// MarshalJSON writes a number of dollars, or null.
func (c Cost) MarshalJSON() ([]byte, error) { return c.Append(nil), nil }

// UnmarshalJSON reads a number of dollars, or null.
func (c *Cost) UnmarshalJSON(data []byte) error {
	*c = Cost{Known: string(data) != "null"}
	if !c.Known {
		return nil
	}
	return c.Amount.UnmarshalJSON(data)
}
