package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/database"
)

// MaxGroups bounds the rows of a report that somebody will hold in memory.
const MaxGroups = 100_000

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
func (l *Ledger) Report(ctx context.Context, by []Dimension, f Filter) (groups []Group, err error) {
	err = l.eachGroup(ctx, by, f, MaxGroups, func(values []string, c *counts) error {
		groups = append(groups, c.group(values))
		return nil
	})
	return groups, err
}

func (l *Ledger) eachGroup(ctx context.Context, by []Dimension, f Filter, limit int, do func(values []string, c *counts) error) error {
	query, args := l.reportQuery(by, f, "", countColumns[:]...)
	groups := 0
	return l.db.Report(ctx, fmt.Sprint(query, " LIMIT ", limit+1), args, func(rows *sql.Rows) error {
		if groups++; groups > limit {
			return chat.Invalid("by", "makes more than %d groups; use a filter or a shorter time", limit)
		}
		values, c, err := scanGroup(rows, by)
		if err != nil {
			return err
		}
		return do(values, c)
	})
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
	var spent billing.Money
	query, args := l.reportQuery(nil, Filter{From: since, Labels: labels}, "", countColumns[cost])
	if err := l.db.Urgent.QueryRowContext(ctx, query, args...).Scan((*int64)(&spent)); err != nil {
		return 0, err
	}
	transferred, err := l.transferred(ctx, account, since)
	return spent + transferred, err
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

func scanGroup(rows *sql.Rows, by []Dimension) ([]string, *counts, error) {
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
	return values, &c, err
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
