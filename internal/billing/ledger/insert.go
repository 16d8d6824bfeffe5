package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
)

// rowsPerInsert spreads a statement's fixed cost, which across a network is a round
// trip. SQLite gains nothing from many, as it finds each parameter by a linear search.
func (l *Ledger) rowsPerInsert(columns []string) int {
	if l.db.Shared {
		return 2048 / len(columns)
	}
	return 64 / len(columns)
}

// inserter adds rows to a table, and reuses its statement while they come in equal numbers.
type inserter struct {
	tx                *sql.Tx
	table, onConflict string
	columns           []string

	statement *sql.Stmt // The transaction closes it.
	rows      int
}

// insert takes the values of whole rows, and returns how many rows it changed.
func (in *inserter) insert(ctx context.Context, values []any) (int, error) {
	if rows := len(values) / len(in.columns); rows != in.rows {
		statement, err := in.tx.PrepareContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s ON CONFLICT %s",
			in.table, strings.Join(in.columns, ", "), placeholders(rows, len(in.columns)), in.onConflict))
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
