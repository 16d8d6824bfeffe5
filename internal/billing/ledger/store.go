package ledger

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// rowsPerInsert spreads a statement's fixed cost. More rows gain nothing, as
// SQLite finds each numbered parameter by a linear search.
const rowsPerInsert = 16

var errSomeStored = errors.New("some of the records are stored already")

// store adds the entries that are new, and their totals, in one transaction.
func (l *Ledger) store(ctx context.Context, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	attempt := func(rows int) error {
		return l.db.Transact(ctx, func(tx *sql.Tx) error {
			fresh, err := insertRequests(ctx, tx, entries, rows)
			if err != nil {
				return err
			}
			return addTotals(ctx, tx, rollUp(fresh))
		})
	}
	err := attempt(rowsPerInsert)
	if errors.Is(err, errSomeStored) {
		// Only a row at a time tells which.
		return attempt(1)
	}
	return err
}

// insertRequests inserts entries so many rows at a time, and sums those that were new.
func insertRequests(ctx context.Context, tx *sql.Tx, entries []entry, rows int) (sums[series], error) {
	var (
		fresh    = sums[series]{}
		insert   *sql.Stmt // The transaction closes it.
		prepared int
		args     []any
		err      error
	)
	for chunk := range slices.Chunk(entries, rows) {
		if len(chunk) != prepared {
			prepared = len(chunk)
			insert, err = tx.PrepareContext(ctx,
				"INSERT INTO requests (id, status, labels, record) VALUES "+placeholders(prepared, 4)+" ON CONFLICT DO NOTHING")
			if err != nil {
				return nil, err
			}
		}
		args = args[:0]
		for i := range chunk {
			args = append(args, chunk[i].id, chunk[i].status, chunk[i].labels, chunk[i].json)
		}
		switch added, err := rowsAffected(insert.ExecContext(ctx, args...)); {
		case err != nil:
			return nil, err
		case added == len(chunk):
			for i := range chunk {
				fresh.add(seriesOf(&chunk[i]), &chunk[i].counts)
			}
		case added > 0:
			return nil, errSomeStored
		}
	}
	return fresh, nil
}

func rowsAffected(result sql.Result, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// placeholders writes ($1, $2), ($3, $4) and so on.
func placeholders(rows, columns int) string {
	tuples, row := make([]string, rows), make([]string, columns)
	for r := range tuples {
		for c := range row {
			row[c] = "$" + strconv.Itoa(r*columns+c+1)
		}
		tuples[r] = "(" + strings.Join(row, ", ") + ")"
	}
	return strings.Join(tuples, ", ")
}
