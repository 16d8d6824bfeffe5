package admin

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/billing/ledger"
	"drover/internal/chat"
)

var dimensions = append(ledger.Labels[:], ledger.Day, ledger.Hour)

// readQuery reads the filter that reports and searches share, and returns the
// route's own parameters too. It refuses any other, since a misspelt filter
// would pass everyone's figures for one key's. The filter keeps to the caller's teams.
func readQuery(r *http.Request, own ...string) (ledger.Filter, url.Values, error) {
	filter := ledger.Filter{Labels: map[ledger.Dimension]string{}, Teams: visibleTeams(r)}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return filter, nil, chat.Invalid("", "the query cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		value, dimension := query.Get(name), ledger.Dimension(name)
		switch {
		case len(query[name]) > 1:
			err = chat.Invalid(name, "is given more than once")
		case value == "" || slices.Contains(own, name):
		case name == "from" || name == "to" || dimension.Layout() != "":
			err = narrow(&filter, name, value)
		case slices.Contains(dimensions, dimension):
			filter.Labels[dimension] = value
		default:
			err = chat.Invalid(name, "is not a parameter here; use %s, from, to, %s", strings.Join(own, ", "), dimensionNames())
		}
		if err != nil {
			return filter, nil, err
		}
	}
	if !filter.To.IsZero() && filter.To.Before(filter.From) {
		return filter, nil, chat.Invalid("to", "is before from")
	}
	return filter, query, nil
}

// narrow limits the filter's time by one of from, to, day and hour.
func narrow(filter *ledger.Filter, name, value string) error {
	start, end, err := readSpan(name, value)
	if err != nil {
		return err
	}
	if name != "to" && start.After(filter.From) {
		filter.From = start
	}
	if name != "from" && (filter.To.IsZero() || end.Before(filter.To)) {
		filter.To = end
	}
	return nil
}

// readSpan reads a date, which spans its day, or an instant.
func readSpan(name, value string) (start, end time.Time, err error) {
	if day, err := time.Parse(time.DateOnly, value); err == nil && name != "hour" {
		return day, day.AddDate(0, 0, 1), nil
	}
	// An offset's plus sign arrives as a space unless the caller escaped it.
	instant, err := time.Parse(time.RFC3339, strings.ReplaceAll(value, " ", "+"))
	switch {
	case name == "day":
		return start, end, chat.Invalid(name, "must be a date, such as 2026-01-31")
	case name == "hour" && err != nil:
		return start, end, chat.Invalid(name, "must be a time, such as 2026-01-31T09:00:00Z")
	case name == "hour":
		start = instant.Truncate(time.Hour)
		return start, start.Add(time.Hour), nil
	case err != nil:
		return start, end, chat.Invalid(name, "must be a date or a time, such as 2026-01-31 or 2026-01-31T09:00:00Z")
	}
	return instant, instant, nil
}

// readInt reads a whole number from low to high, or returns zero if it is absent.
func readInt(query url.Values, name string, low, high int) (int, error) {
	if query.Get(name) == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(query.Get(name))
	if err != nil || n < low || n > high {
		return 0, chat.Invalid(name, "must be a whole number from %d to %d", low, high)
	}
	return n, nil
}

func dimensionNames() string {
	names := make([]string, len(dimensions))
	for i, d := range dimensions {
		names[i] = string(d)
	}
	return strings.Join(names, ", ")
}
