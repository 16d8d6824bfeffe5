package billing

import "time"

// Period is the span after which a budget starts afresh, in UTC.
type Period string

// The periods. A week starts on Monday.
const (
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
	Total Period = "total"
)

// Budget is the most that may be spent in each period.
type Budget struct {
	USD    Money  `json:"usd"`
	Period Period `json:"period"`
}

// Span returns the start and end of the period that holds t. Both are zero for Total.
func (p Period) Span(t time.Time) (start, end time.Time) {
	day := t.UTC().Truncate(24 * time.Hour)
	switch p {
	case Day:
		return day, day.AddDate(0, 0, 1)
	case Week:
		start = day.AddDate(0, 0, -(int(day.Weekday())+6)%7)
		return start, start.AddDate(0, 0, 7)
	case Month:
		start = day.AddDate(0, 0, 1-day.Day())
		return start, start.AddDate(0, 1, 0)
	}
	return time.Time{}, time.Time{}
}

// Account names whose spend a budget counts: a team's, a key's or one of its end users' or runs', a provider's,
// a model's or that of a model at one provider. The zero Account is the whole gateway's.
type Account struct {
	Team, Key, User, Run string
	Provider, Model      string
}
