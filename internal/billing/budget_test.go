package billing

import (
	"testing"
	"time"
)

func TestPeriodsAreCalendarSpansInUTC(t *testing.T) {
	tests := []struct {
		period         Period
		at, start, end string
	}{
		{Day, "2026-12-31T23:59:59Z", "2026-12-31", "2027-01-01"},
		{Day, "2027-01-01T01:00:00+09:00", "2026-12-31", "2027-01-01"},
		{Week, "2027-01-03T23:00:00Z", "2026-12-28", "2027-01-04"},
		{Week, "2027-01-04T00:00:00Z", "2027-01-04", "2027-01-11"},
		{Month, "2028-02-29T12:00:00Z", "2028-02-01", "2028-03-01"},
		{Total, "2028-02-29T12:00:00Z", "0001-01-01", "0001-01-01"},
	}
	for _, tt := range tests {
		at, err := time.Parse(time.RFC3339, tt.at)
		if err != nil {
			t.Fatal(err)
		}
		const midnight = "T00:00:00Z"
		start, end := tt.period.Span(at)
		if start.Format(time.RFC3339) != tt.start+midnight || end.Format(time.RFC3339) != tt.end+midnight {
			t.Errorf("the %s of %s is %s to %s, want %s to %s", tt.period, tt.at, start, end, tt.start, tt.end)
		}
	}
}
