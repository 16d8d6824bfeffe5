package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/database"
)

// maxGroups bounds a report's rows.
const maxGroups = 100_000

// Group is one row of a report.
type Group struct {
	// Values has one entry for each dimension that the report is by.
	Values []string

	// Errors have a status from 400 up. Unpriced requests are missing from Cost.
	Requests, Errors, Estimated, Unpriced int64

	PromptTokens, CachedTokens, CacheWriteTokens, CompletionTokens, ReasoningTokens int64

	Cost, Baseline billing.Cost
	Savings        billing.Savings

	// Latency is summed over Requests, and FirstToken over FirstTokenRequests.
	Latency, FirstToken billing.Millis
	FirstTokenRequests  int64

	// Scored counts the requests that have feedback, and MeanScore is their mean.
	Scored    int64
	MeanScore float64
}

// Reader returns a ledger that has no spool, and so serves only reports and searches.
func Reader(db *database.DB) *Ledger { return &Ledger{db: db} }

// Report sums the requests that f selects, with its times widened to whole
// hours. Groups are sorted by their values. Without dimensions there is one group.
func (l *Ledger) Report(ctx context.Context, by []Dimension, f Filter) ([]Group, error) {
	query, args := reportQuery(by, f)
	var groups []Group
	err := l.db.Report(ctx, query, args, func(rows *sql.Rows) error {
		if len(groups) == maxGroups {
			return chat.Invalid("by", "makes more than %d groups; use a filter or a shorter time", maxGroups)
		}
		group, err := scanGroup(rows, by)
		groups = append(groups, group)
		return err
	})
	// Sorted here, as databases disagree about the order of text.
	slices.SortFunc(groups, func(a, b Group) int { return slices.Compare(a.Values, b.Values) })
	return groups, err
}

// Spent sums an account's known costs since a UTC midnight, or for all time if
// since is zero. It covers every record that was appended before it.
func (l *Ledger) Spent(ctx context.Context, account billing.Account, since time.Time) (billing.Money, error) {
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	if l.unmoved.has(account) {
		if err := l.Flush(ctx); err != nil {
			return 0, err
		}
	}
	if account.Run != "" {
		return l.spentByRun(ctx, account.Run)
	}
	labels := map[Dimension]string{Team: account.Team, Key: account.Key, User: account.User, Provider: account.Provider, Model: account.Model}
	maps.DeleteFunc(labels, func(_ Dimension, value string) bool { return value == "" })
	var total Group
	query, args := reportQuery(nil, Filter{From: since, Labels: labels})
	err := database.Each(ctx, l.db.Urgent, query, args, func(rows *sql.Rows) (err error) {
		total, err = scanGroup(rows, nil)
		return err
	})
	if err != nil {
		return 0, err
	}
	transferred, err := l.transferred(ctx, account, since)
	return total.Cost.Amount + transferred, err
}

// SpentByPeriod is Spent for the current period of each length. Clients can ask for
// it at will, so they take turns, and leave the other connections to admission.
func (l *Ledger) SpentByPeriod(ctx context.Context, account billing.Account) (map[billing.Period]billing.Money, error) {
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	if err := l.showing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer l.showing.Release(1)
	if err := l.Flush(ctx); err != nil {
		return nil, err
	}
	spend := map[billing.Period]billing.Money{}
	for _, period := range []billing.Period{billing.Day, billing.Week, billing.Month, billing.Total} {
		since, _ := period.Span(time.Now())
		spent, err := l.Spent(ctx, account, since)
		if err != nil {
			return nil, err
		}
		spend[period] = spent
	}
	return spend, nil
}

func reportQuery(by []Dimension, f Filter) (string, []any) {
	uses := func(d Dimension) bool {
		_, filtered := f.Labels[d]
		return filtered || d == Team && f.Teams != nil || slices.Contains(by, d)
	}
	from, to := f.From.Truncate(time.Hour).Unix(), f.To.Add(time.Hour-1).Truncate(time.Hour).Unix()
	hourly := uses(Hour) || from%daySeconds != 0 || to%daySeconds != 0
	rows, levels, having := allTotals.name, allTotals.rollups, ""
	if uses(Route) || uses(Task) {
		rows, levels, having = totalsByRoute, routeTotals.rollups, " HAVING SUM(requests) > 0"
	}
	source := levels[slices.IndexFunc(levels, func(r rollup) bool {
		return (r.seconds == hourSeconds || !hourly) && !slices.ContainsFunc(r.omits, uses)
	})]

	// The id is in the text, or the planner could not choose the partial index.
	where := conditions{terms: []string{fmt.Sprint("rollup_id = ", source.id)}}
	if source.has(Tag) && !uses(Tag) {
		where.add("repeated = ?", 0)
	}
	if !f.From.IsZero() {
		where.add("start >= ?", from)
	}
	if !f.To.IsZero() {
		where.add("start < ?", to)
	}
	for name, value := range f.Labels {
		where.add(name.column()+" = ?", cleanLabel(value))
	}
	where.addTeamsOfTotals(f.Teams)

	var columns []string
	var groupBy string
	for _, d := range by {
		columns = append(columns, d.column())
		groupBy = " GROUP BY " + strings.Join(columns, ", ") + having
	}
	for _, column := range countColumns {
		columns = append(columns, "COALESCE(SUM("+column+"), 0)")
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + rows + where.clause() + groupBy, where.args
}

// column is the SQL for d's value in the totals.
func (d Dimension) column() string {
	switch d {
	case Day:
		return "start - start % " + strconv.Itoa(daySeconds)
	case Hour:
		return "start"
	}
	return labelColumns[slices.Index(Labels[:], d)]
}

// Layout is how the values of Day and Hour are written. It is empty for a label.
func (d Dimension) Layout() string {
	switch d {
	case Day:
		return time.DateOnly
	case Hour:
		return time.RFC3339
	}
	return ""
}

func scanGroup(rows *sql.Rows, by []Dimension) (Group, error) {
	values, starts := make([]string, len(by)), make([]int64, len(by))
	targets := make([]any, 0, len(by)+numCounts)
	for i, d := range by {
		if d.Layout() == "" {
			targets = append(targets, &values[i])
		} else {
			targets = append(targets, &starts[i])
		}
	}
	var c counts
	for i := range c {
		targets = append(targets, &c[i])
	}
	err := rows.Scan(targets...)
	for i, d := range by {
		if d.Layout() != "" {
			values[i] = time.Unix(starts[i], 0).UTC().Format(d.Layout())
		}
	}
	return c.group(values), err
}

func (c *counts) group(values []string) Group {
	// A sum that leaves out unknown costs is still of use, but not when it would pass for free.
	sum := func(amount, unknown int64) billing.Cost {
		return billing.Cost{Amount: billing.Money(amount), Known: amount != 0 || unknown == 0}
	}
	const microsecond = billing.Millis(time.Microsecond)
	return Group{
		Values:   values,
		Requests: c[requests], Errors: c[failures], Estimated: c[estimated], Unpriced: c[unpriced],
		PromptTokens: c[promptTokens], CachedTokens: c[cachedTokens], CacheWriteTokens: c[cacheWriteTokens],
		CompletionTokens: c[completionTokens], ReasoningTokens: c[reasoningTokens],
		Cost:     sum(c[cost], c[unpriced]),
		Baseline: sum(c[baselineCost], c[withoutBaseline]),
		Savings: billing.Savings{
			Routing:       billing.Money(c[routingSaving]),
			PromptCache:   billing.Money(c[promptCacheSaving]),
			ResponseCache: billing.Money(c[responseCacheSaving]),
		},
		Latency:            billing.Millis(c[latency]) * microsecond,
		FirstToken:         billing.Millis(c[firstToken]) * microsecond,
		FirstTokenRequests: c[firstTokenRequests],
		Scored:             c[scored],
		MeanScore:          float64(c[scoreSum]/max(c[scored], 1)) / fullScore,
	}
}
