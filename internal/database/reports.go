package database

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"time"

	"drover/internal/chat"
)

const (
	// maxReports leaves connections for the ledger's writes, feedback and changes to keys.
	maxReports = 2
	// reportTimeout bounds a report, with its wait for a turn.
	reportTimeout = 20 * time.Second
)

var errSlowReport = chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable,
	"the database did not answer within %s; ask for a shorter time, or for fewer things at once", reportTimeout)

// Report is Each for a query that may read much.
func (db *DB) Report(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error {
	return db.Reporting(ctx, func(ctx context.Context) error { return Each(ctx, db.sorting, query, args, scan) })
}

// Reporting runs work that may read much, one query at a time. Few of those run at once, and none for long.
func (db *DB) Reporting(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, reportTimeout, errSlowReport)
	defer cancel()
	err := db.reports.Acquire(ctx, 1)
	if err == nil {
		defer db.reports.Release(1)
		defer db.AddProcessor()()
		err = work(ctx)
	}
	if err != nil && errors.Is(context.Cause(ctx), errSlowReport) {
		return errSlowReport
	}
	return err
}
