package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
)

const dearestFirst = "cost DESC, requests DESC, "

// Dearest is Report for the n groups that cost most, in that order, however many there are in all.
func (l *Ledger) Dearest(ctx context.Context, by []Dimension, f Filter, n int) (_ *Export, err error) {
	if slices.Equal(by, []Dimension{User}) {
		if f.users, err = l.dearestUsers(ctx, f, n); err != nil {
			return nil, err
		}
	}
	var e Export
	query, args := l.reportQuery(by, f, dearestFirst, countColumns[:]...)
	err = l.db.Report(ctx, fmt.Sprint(query, " LIMIT ", n), args, func(rows *sql.Rows) error {
		values, c, err := scanGroup(rows, by)
		e.first = append(e.first, c.group(values))
		return err
	})
	return &e, err
}

// dearestUsers spares the database all of the other sums for what may be a million end users.
func (l *Ledger) dearestUsers(ctx context.Context, f Filter, n int) (users []string, err error) {
	query, args := l.reportQuery([]Dimension{User}, f, dearestFirst, countColumns[cost], countColumns[requests])
	err = l.db.Report(ctx, fmt.Sprint(query, " LIMIT ", n), args, func(rows *sql.Rows) error {
		users = append(users, "")
		return rows.Scan(&users[len(users)-1], new(int64), new(int64))
	})
	return users, err
}
