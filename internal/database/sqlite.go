package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

const sqliteFile = "gateway.db"

// sqliteOptions syncs every commit, since the ledger deletes its spool after one.
// A transaction takes the write lock at once, as a later upgrade would not wait for it.
// Statement journals stay in memory: on disk they would double the ledger's writes.
// What is deleted is overwritten, or a forgotten end user could be read from the file.
const sqliteOptions = "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)" +
	"&_pragma=journal_size_limit(67108864)&_pragma=temp_store(MEMORY)&_pragma=secure_delete(ON)"

// DropJournal empties SQLite's journal, which has old copies of changed rows. Under a long read it does what it can.
func (db *DB) DropJournal(ctx context.Context) error {
	if db.Shared {
		return nil
	}
	_, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

func openSQLite(ctx context.Context, path string) (pool, urgent *sql.DB, err error) {
	// SQLite would let everyone read a file that it created. Its journal takes this file's mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, nil, err
	}
	if err := file.Close(); err != nil {
		return nil, nil, err
	}
	connector, err := sqlite.NewConnector("file:" + url.PathEscape(path) + "?" + sqliteOptions)
	if err != nil {
		return nil, nil, err
	}
	pool = newPool(connector, maxConnections)
	// Both settings stay with the file. Large pages make the ledger's appends cheaper.
	_, err = pool.ExecContext(ctx, "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
	if err == nil {
		err = migrate(ctx, pool, goose.DialectSQLite3)
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	return pool, newPool(connector, urgentConnections), nil
}
