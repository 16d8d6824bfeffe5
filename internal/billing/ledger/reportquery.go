package ledger

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// reportSQL writes the query of a report. Each SELECT in it has the columns g0, g1 and so on for the dimensions, and then the counts.
type reportSQL struct {
	by     []Dimension
	filter Filter
	counts []string
	// collation makes text sort by its bytes.
	collation string
	// where holds the filter's labels and teams, and the arguments of the whole query.
	where conditions
}

// reportQuery sorts the groups by their values, after any terms of order.
func (l *Ledger) reportQuery(by []Dimension, f Filter, order string, counts ...string) (query string, args []any) {
	q := reportSQL{by: by, filter: f, counts: counts}
	if l.db.Shared {
		q.collation = ` COLLATE "C"`
	}
	for _, name := range Labels {
		if value, filtered := f.Labels[name]; filtered {
			q.where.add(name.column()+" = ?", cleanLabel(value))
		}
	}
	if f.users != nil {
		q.where.terms = append(q.where.terms, User.column()+" IN "+q.where.list(f.users...))
	}
	q.where.addTeamsOfTotals(f.Teams)
	if !q.uses(Tag) {
		q.where.terms = append(q.where.terms, "repeated = 0")
	}
	switch {
	case f.Labels[Route]+f.Labels[Task] != "":
		query = q.sumTable(routeTotals)
	case q.uses(Route) || q.uses(Task):
		query = q.sumByRoute()
	default:
		query = q.sumTable(allTotals)
	}
	return query + q.byDimensions(" ORDER BY "+order), q.where.args
}

func (q *reportSQL) uses(d Dimension) bool {
	_, filtered := q.filter.Labels[d]
	return filtered || slices.Contains(q.by, d)
}

// sumByRoute finds the requests that have neither a route nor a task as the difference of the two tables.
func (q *reportSQL) sumByRoute() string {
	unrouted := q.aliases()
	for i, d := range q.by {
		if d == Route || d == Task {
			unrouted[i] = "''"
		}
	}
	routed := q.sumTable(routeTotals)
	lessRouted := fmt.Sprintf("SELECT %s, -%s FROM routed", strings.Join(unrouted, ", "), strings.Join(q.counts, ", -"))
	return "WITH routed AS (" + routed + ") " + q.sumParts("SELECT * FROM routed", q.sumTable(allTotals), lessRouted) + " HAVING SUM(requests) > 0"
}

// sumTable reads whole days from a daily roll-up, and only the hours around them from an hourly one.
func (q *reportSQL) sumTable(t *table) string {
	from, to := q.filter.From.Truncate(time.Hour), q.filter.To.Add(time.Hour-1).Truncate(time.Hour)
	const day = daySeconds * time.Second
	firstDay, lastDay := from.Add(day-1).Truncate(day), to.Truncate(day)
	if q.uses(Hour) || !to.IsZero() && !firstDay.Before(lastDay) {
		return q.sumRollup(t, hourSeconds, from, to)
	}
	parts := []string{q.sumRollup(t, daySeconds, firstDay, lastDay)}
	if from.Before(firstDay) {
		parts = append(parts, q.sumRollup(t, hourSeconds, from, firstDay))
	}
	if lastDay.Before(to) {
		parts = append(parts, q.sumRollup(t, hourSeconds, lastDay, to))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return q.sumParts(parts...)
}

// sumRollup reads the smallest roll-up that can answer in steps of so many seconds. Either time may be zero.
func (q *reportSQL) sumRollup(t *table, step int64, from, to time.Time) string {
	source := t.rollups[slices.IndexFunc(t.rollups, func(r rollup) bool { return r.seconds <= step && !slices.ContainsFunc(r.omits, q.uses) })]
	end := int64(math.MaxInt64)
	if !to.IsZero() {
		end = to.Unix()
	}
	// The id is in the text, or the planner could not choose a partial index.
	where := conditions{terms: append([]string{
		fmt.Sprint("rollup_id = ", source.id), q.where.bind("start >= ?", from.Unix()), q.where.bind("start < ?", end),
	}, q.where.terms...)}
	values := make([]string, len(q.by))
	for i, d := range q.by {
		switch {
		case d == Day && source.seconds != daySeconds:
			values[i] = fmt.Sprint("start - start % ", daySeconds)
		case d == Day || d == Hour:
			values[i] = "start"
		case slices.Index(Labels[:], d) < t.labels:
			values[i] = d.column() + q.collation
		default:
			values[i] = "''" + q.collation
		}
	}
	return q.sum(values, t.name+where.clause())
}

func (q *reportSQL) sumParts(parts ...string) string {
	return q.sum(q.aliases(), "("+strings.Join(parts, " UNION ALL ")+") AS parts")
}

func (q *reportSQL) sum(values []string, rows string) string {
	columns := q.aliases()
	for i, value := range values {
		columns[i] = value + " AS " + columns[i]
	}
	for _, column := range q.counts {
		columns = append(columns, fmt.Sprintf("COALESCE(SUM(%s), 0) AS %[1]s", column))
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + rows + q.byDimensions(" GROUP BY ")
}

func (q *reportSQL) aliases() []string {
	names := make([]string, len(q.by))
	for i := range names {
		names[i] = fmt.Sprint("g", i)
	}
	return names
}

func (q *reportSQL) byDimensions(clause string) string {
	if len(q.by) == 0 {
		return ""
	}
	return clause + strings.Join(q.aliases(), ", ")
}

// column names a label's column in the totals.
func (d Dimension) column() string { return labelColumns[slices.Index(Labels[:], d)] }
