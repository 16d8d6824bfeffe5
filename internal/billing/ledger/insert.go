package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// rowsPerInsert spreads a statement's fixed cost, which across a network is a round trip.
// SQLite's is small, and there a longer statement costs more to prepare for each batch.
func (l *Ledger) rowsPerInsert(columns []string) int {
	if l.db.Shared {
		return 2048 / len(columns)
	}
	return 256 / len(columns)
}

// inserter adds rows to a table, and reuses its statement while they come in equal numbers.
type inserter struct {
	tx                *sql.Tx
	table, onConflict string
	columns           []string
	// numbered is for PostgreSQL. SQLite would find each numbered parameter by a linear search.
	numbered bool

	statement *sql.Stmt // The transaction closes it.
	rows      int
}

func (l *Ledger) inserter(tx *sql.Tx, table string, columns []string, onConflict string) *inserter {
	return &inserter{tx: tx, table: table, columns: columns, onConflict: onConflict, numbered: l.db.Shared}
}

// insert takes the values of whole rows, and returns how many rows it changed.
func (in *inserter) insert(ctx context.Context, values []any) (int, error) {
	if rows := len(values) / len(in.columns); rows != in.rows {
		statement, err := in.tx.PrepareContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s ON CONFLICT %s",
			in.table, strings.Join(in.columns, ", "), in.placeholders(rows), in.onConflict))
		if err != nil {
			return 0, err
		}
		in.statement, in.rows = statement, rows
	}
	result, err := in.statement.ExecContext(ctx, values...)
	if err != nil {
		return 0, err
	}
	changed, err := result.RowsAffected()
	return int(changed), err
}

// placeholders writes ($1, $2), ($3, $4) and so on, or (?, ?), (?, ?).
func (in *inserter) placeholders(rows int) string {
	tuples, row := make([]string, rows), slices.Repeat([]string{"?"}, len(in.columns))
	for r := range tuples {
		for c := 0; in.numbered && c < len(row); c++ {
			row[c] = "$" + strconv.Itoa(r*len(row)+c+1)
		}
		tuples[r] = "(" + strings.Join(row, ", ") + ")"
	}
	return strings.Join(tuples, ", ")
}
