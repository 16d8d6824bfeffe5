package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// progressEvery is how many rows pass between two reports of a copy's progress.
const progressEvery = 5000

// Copied is a table that Copy has copied and checked.
type Copied struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// Copy copies every table from SQLite, which OpenExisting opened, to PostgreSQL, which must hold no more than its migrations put there.
// It is one transaction, which commits only if each table has the same rows and sums on both sides.
func Copy(ctx context.Context, from, to *DB, progress func(done, all int64)) (copied []Copied, err error) {
	fresh, err := freshTables(ctx, filepath.Dir(from.lock.Path())) // The image has no other place to write.
	if err != nil {
		return nil, err
	}
	conn, err := to.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	// Its write lock keeps out the commands, which do not lock the data directory.
	source, err := from.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer source.Rollback() //nolint:errcheck // It has written nothing.
	tables, err := tablesOf(ctx, source)
	if err != nil {
		return nil, err
	}
	c := copier{source: source, progress: progress}
	for _, t := range tables {
		copied, c.all = append(copied, Copied{t.name, t.rows()}), c.all+t.rows()
	}
	err = conn.Raw(func(driverConn any) error {
		postgres, ok := driverConn.(*stdlib.Conn)
		if !ok {
			return errors.New("the target is not PostgreSQL")
		}
		return pgx.BeginFunc(ctx, postgres.Conn(), func(target pgx.Tx) error {
			c.target = target
			return c.run(ctx, tables, fresh)
		})
	})
	return copied, err
}

type copier struct {
	source    *sql.Tx
	target    pgx.Tx
	done, all int64
	progress  func(done, all int64)
}

func (c *copier) run(ctx context.Context, tables, fresh []table) error {
	if _, err := c.target.Exec(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0"); err != nil {
		return err
	}
	for _, t := range tables {
		at := slices.IndexFunc(fresh, func(known table) bool { return known.name == t.name })
		if at < 0 {
			return fmt.Errorf("SQLite has the table %s, which this gateway does not know: copy with the newest gateway that has used it", t.name)
		}
		if err := c.claim(ctx, fresh[at]); err != nil {
			return err
		}
	}
	c.progress(0, c.all)
	for _, t := range tables {
		if err := c.copy(ctx, t); err != nil {
			return fmt.Errorf("copy the table %s: %w; PostgreSQL has kept nothing", t.name, err)
		}
	}
	return nil
}

// claim locks a table of the target, and empties it if it is as the migrations left it.
func (c *copier) claim(ctx context.Context, fresh table) error {
	if _, err := c.target.Exec(ctx, "LOCK TABLE "+quoted(fresh.name)+" IN EXCLUSIVE MODE"); err != nil {
		return err
	}
	same, err := c.matches(ctx, fresh)
	if err != nil {
		return err
	}
	if !same {
		return fmt.Errorf("the PostgreSQL database is not empty: its table %s has been written to. Nothing was copied; give it a new database", fresh.name)
	}
	_, err = c.target.Exec(ctx, "DELETE FROM "+quoted(fresh.name))
	return err
}

func (c *copier) copy(ctx context.Context, t table) error {
	// What the triggers would write is copied too.
	if _, err := c.target.Exec(ctx, "ALTER TABLE "+quoted(t.name)+" DISABLE TRIGGER USER"); err != nil {
		return err
	}
	rows, err := c.source.QueryContext(ctx, "SELECT "+quoted(t.columns...)+" FROM "+quoted(t.name))
	if err != nil {
		return err
	}
	defer rows.Close()
	values, targets := make([]any, len(t.columns)), make([]any, len(t.columns))
	for i := range values {
		targets[i] = &values[i]
	}
	_, err = c.target.CopyFrom(ctx, pgx.Identifier{t.name}, t.columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		if c.done++; c.done%progressEvery == 0 || c.done == c.all {
			c.progress(c.done, c.all)
		}
		return values, rows.Scan(targets...)
	}))
	if err != nil {
		return err
	}
	if _, err := c.target.Exec(ctx, "ALTER TABLE "+quoted(t.name)+" ENABLE TRIGGER USER; ANALYZE "+quoted(t.name)); err != nil {
		return err
	}
	same, err := c.matches(ctx, t)
	if err == nil && !same {
		return errors.New("its rows or their sums differ from SQLite's")
	}
	return err
}

// matches reports whether the target's table has the sums of t.
func (c *copier) matches(ctx context.Context, t table) (bool, error) {
	sums, err := t.scanSums(c.target.QueryRow(ctx, t.sumsQuery()))
	return slices.Equal(sums, t.sums), err
}

// table is one of SQLite's.
type table struct {
	name              string
	columns, integers []string
	// sums holds the number of rows, and then a sum for each of integers.
	sums []int64
}

func (t table) rows() int64 { return t.sums[0] }

// sumsQuery adds up remainders by a prime, since some columns are digests whose sums would overflow.
func (t table) sumsQuery() string {
	query := "SELECT COUNT(*)"
	for _, column := range t.integers {
		query += ", CAST(COALESCE(SUM(" + quoted(column) + " % 1000000007), 0) AS BIGINT)"
	}
	return query + " FROM " + quoted(t.name)
}

func (t table) scanSums(row interface{ Scan(...any) error }) ([]int64, error) {
	sums, targets := make([]int64, 1+len(t.integers)), make([]any, 1+len(t.integers))
	for i := range sums {
		targets[i] = &sums[i]
	}
	return sums, row.Scan(targets...)
}

// tablesOf reads SQLite's schema, in the order of creation. Each database keeps its own record of migrations.
func tablesOf(ctx context.Context, tx *sql.Tx) (tables []table, _ error) {
	const query = `SELECT t.name, c.name, c.type LIKE '%INT%' FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT GLOB 'goose_*' ORDER BY t.rowid, c.cid`
	err := Each(ctx, tx, query, nil, func(rows *sql.Rows) error {
		var name, column string
		var integer bool
		if err := rows.Scan(&name, &column, &integer); err != nil {
			return err
		}
		if len(tables) == 0 || tables[len(tables)-1].name != name {
			tables = append(tables, table{name: name})
		}
		t := &tables[len(tables)-1]
		if t.columns = append(t.columns, column); integer {
			t.integers = append(t.integers, column)
		}
		return nil
	})
	for i := 0; i < len(tables) && err == nil; i++ {
		tables[i].sums, err = tables[i].scanSums(tx.QueryRowContext(ctx, tables[i].sumsQuery()))
	}
	return tables, err
}

// freshTables returns the tables as the migrations leave them, some with a row.
func freshTables(ctx context.Context, dataDir string) (tables []table, err error) {
	dir, err := os.MkdirTemp(dataDir, "empty")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	db, err := Join(ctx, dir, "", true)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	err = db.Transact(ctx, func(tx *sql.Tx) error {
		tables, err = tablesOf(ctx, tx)
		return err
	})
	return tables, err
}

func quoted(names ...string) string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = pgx.Identifier{name}.Sanitize()
	}
	return strings.Join(all, ", ")
}
