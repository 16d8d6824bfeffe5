package ledger

import (
	"fmt"
	"math"
)

// Measure is a number that requests are filtered and sorted by. Its value is a column of requests.
type Measure string

// The measures. Latency is in microseconds, and Cost in nano-dollars.
const (
	Latency Measure = "latency"
	Cost    Measure = "cost"
)

// unknownCost sorts below every cost, and lies in no Range.
const unknownCost = -1

// Range holds the values from Min to Max, with both. Neither is negative.
type Range struct{ Min, Max int64 }

// AnyValue is the widest range.
var AnyValue = Range{0, math.MaxInt64}

func (e *entry) cost() int64 {
	if e.counts[unpriced] > 0 {
		return unknownCost
	}
	return e.counts[cost]
}

// valueOf is the SQL for a request's measure. In a row of an older gateway's, only the record has it.
func (l *Ledger) valueOf(m Measure) string {
	member, unit := "latency_ms", 1000
	if m == Cost {
		member, unit = "cost_usd", 1e9
	}
	number := fmt.Sprintf("json_extract(record, '$.%s')", member)
	if l.db.Shared { // Its JSON functions refuse a record that has \u0000 anywhere. The request's own member comes before its steps'.
		number = fmt.Sprintf(`CAST(NULLIF(split_part(split_part(record, '"%s":', 2), ',', 1), 'null') AS NUMERIC)`, member)
	}
	return fmt.Sprintf("COALESCE(%s, CAST(round(%s * %d) AS BIGINT), %d)", m, number, unit, unknownCost)
}
