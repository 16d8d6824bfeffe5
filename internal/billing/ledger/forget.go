package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drover/internal/billing"
	"drover/internal/database"
)

// forgetBatch records are rewritten in one transaction.
const forgetBatch = 200

// Forget takes an end user's name and content out of the ledger, and counts the records that had them. Their sums stay, under
// no name. audit runs in the transaction of the first change. After a failure, another call does the rest.
func (l *Ledger) Forget(ctx context.Context, user string, audit func(*sql.Tx) error) (records int, err error) {
	if l.spool != nil {
		if err := l.Flush(ctx); err != nil {
			return 0, err
		}
	}
	digest, now := billing.UserDigest(user), NewID()
	// From this commit on, what is still in a spool or in flight is stored without the user.
	err = l.alone(ctx, func(tx *sql.Tx) error {
		if err := noteForgotten(ctx, tx, digest, now); err != nil {
			return err
		}
		return audit(tx)
	})
	if err != nil {
		return 0, err
	}
	if records, err = l.anonymizeRequests(ctx, user); err != nil {
		return records, err
	}
	if err := l.anonymizeTotals(ctx, cleanLabel(user)); err != nil {
		return records, err
	}
	err = l.alone(ctx, func(tx *sql.Tx) error {
		if err := unindexUser(ctx, tx, user, now); err != nil {
			return err
		}
		return noteForgotten(ctx, tx, digest, now) // A budget may have been read from the totals meanwhile.
	})
	if err != nil {
		return records, err
	}
	return records, l.db.DropJournal(ctx)
}

func unindexUser(ctx context.Context, tx *sql.Tx, user, before string) error {
	var where conditions
	where.add("term = ?", labelTerm(User, user))
	where.add("low < ?", before)
	// One block may also hold requests that the user has made since.
	byUser := where.bind(hasLabel, labelLine(User, user))
	where.add("(high <= ? OR NOT EXISTS (SELECT 1 FROM requests WHERE id >= ? AND id < request_blocks.high AND "+byUser+"))", before)
	_, err := tx.ExecContext(ctx, "DELETE FROM request_blocks"+where.clause(), where.args...)
	return err
}

func (l *Ledger) anonymizeRequests(ctx context.Context, user string) (records int, _ error) {
	search := Search{Filter: Filter{Labels: map[Dimension]string{User: user}}}
	for from := (cursor{}); ; {
		found, err := l.find(ctx, search, from, forgetBatch)
		if err != nil || len(found) == 0 {
			return records, err
		}
		err = l.alone(ctx, func(tx *sql.Tx) error {
			for _, p := range found {
				if err := anonymizeRequest(ctx, tx, p.id); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return records, err
		}
		records, from.position = records+len(found), found[len(found)-1]
	}
}

func anonymizeRequest(ctx context.Context, tx *sql.Tx, id string) error {
	var e entry
	var run sql.NullString
	err := tx.QueryRowContext(ctx, "SELECT labels, record, run_id FROM requests WHERE id = $1", id).Scan(&e.labels, &e.json, &run)
	if errors.Is(err, sql.ErrNoRows) { // Its retention has just ended.
		return nil
	} else if err != nil {
		return err
	}
	e.anonymize()
	if _, err := tx.ExecContext(ctx, "UPDATE requests SET labels = $1, record = $2 WHERE id = $3", e.labels, e.json, id); err != nil || !run.Valid {
		return err
	}
	_, err = tx.ExecContext(ctx, "UPDATE runs SET session = id WHERE id = $1 AND session <> id", run)
	return err
}

// anonymizeTotals goes a day at a time, since only the daily roll-ups are indexed by user.
func (l *Ledger) anonymizeTotals(ctx context.Context, user string) error {
	var days []int64
	err := database.Each(ctx, l.db, "SELECT DISTINCT start FROM totals WHERE rollup_id = 4 AND end_user = $1", []any{user}, func(rows *sql.Rows) error {
		days = append(days, 0)
		return rows.Scan(&days[len(days)-1])
	})
	if err != nil {
		return err
	}
	for _, day := range days {
		err := l.alone(ctx, func(tx *sql.Tx) error {
			if err := allTotals.anonymize(ctx, tx, user, day); err != nil {
				return err
			}
			return routeTotals.anonymize(ctx, tx, user, day)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// anonymize adds a user's rows of one day to those that have no user.
func (t *table) anonymize(ctx context.Context, tx *sql.Tx, user string, day int64) error {
	unnamed := slices.Clone(t.columns)
	unnamed[slices.Index(unnamed, User.column())] = "''"
	for _, r := range t.rollups {
		if !r.has(User) {
			continue
		}
		rows := fmt.Sprintf("FROM %s WHERE rollup_id = %d AND end_user = $1 AND start >= $2 AND start < $3", t.name, r.id)
		merge := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s %s ON CONFLICT %s", t.name, strings.Join(t.columns, ", "), strings.Join(unnamed, ", "), rows, t.addOnConflict)
		for _, statement := range []string{merge, "DELETE " + rows} {
			if _, err := tx.ExecContext(ctx, statement, user, day, day+daySeconds); err != nil {
				return err
			}
		}
	}
	return nil
}
