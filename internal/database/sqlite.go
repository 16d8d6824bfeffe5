package database

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

const sqliteFile = "gateway.db"

// sqliteOptions syncs every commit, since the ledger deletes its spool after one.
// A transaction takes the write lock at once, as a later upgrade would not wait for it.
// What is deleted is overwritten, or a forgotten end user could be read from the file.
const sqliteOptions = "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)" +
	"&_pragma=journal_size_limit(67108864)&_pragma=secure_delete(ON)"

// DropJournal empties SQLite's journal, which has old copies of changed rows. Under a long read it does what it can.
func (db *DB) DropJournal(ctx context.Context) error {
	if db.Shared {
		return nil
	}
	_, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

func (db *DB) openSQLite(ctx context.Context, path string) error {
	// SQLite would let everyone read a file that it created. Its journal takes this file's mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	source := "file:" + url.PathEscape(path) + "?" + sqliteOptions
	// Statement journals stay in memory: on disk they would double the ledger's writes.
	connector, err := sqlite.NewConnector(source + "&_pragma=temp_store(MEMORY)")
	if err != nil {
		return err
	}
	sorter, err := sqlite.NewConnector(source + "&_pragma=temp_store(FILE)")
	if err != nil {
		return err
	}
	pool := newPool(connector, maxConnections)
	// The first two settings stay with the file. Large pages make the ledger's appends cheaper.
	// The third is the whole process's, which in the image has no other place to write.
	_, err = pool.ExecContext(ctx, "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA temp_store_directory = '"+strings.ReplaceAll(filepath.Dir(path), "'", "''")+"'")
	if err == nil {
		err = migrate(ctx, pool, goose.DialectSQLite3)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	db.DB, db.Urgent, db.sorting = pool, newPool(connector, urgentConnections), newPool(sorter, maxReports)
	return nil
}
