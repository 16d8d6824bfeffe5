// Package database opens the SQL store that holds the ledger and the keys.
// Its schema and its callers' statements keep to what SQLite and PostgreSQL share.
package database

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // Registers the driver.
)

//go:embed migrations/*.sql
var migrations embed.FS

const maxConnections = 8

// sqliteOptions syncs every commit, since the ledger deletes its spool after one.
// A transaction takes the write lock at once, as a later upgrade would not wait for it.
// Statement journals stay in memory: on disk they would double the ledger's writes.
const sqliteOptions = "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)" +
	"&_pragma=journal_size_limit(67108864)&_pragma=temp_store(MEMORY)"

// DB is the database, with the lock on its data directory.
type DB struct {
	*sql.DB
	lock *flock.Flock
}

// Open creates and locks dataDir, and brings the database in it up to date.
func Open(ctx context.Context, dataDir string) (*DB, error) {
	lock, err := lockDir(dataDir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dataDir, "gateway.db")
	pool, err := openSQLite(ctx, path)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), lock.Unlock())
	}
	return &DB{DB: pool, lock: lock}, nil
}

// Close closes the database and frees the data directory.
func (db *DB) Close() error { return errors.Join(db.DB.Close(), db.lock.Unlock()) }

// Transact runs do in a transaction, which it commits unless do fails.
func (db *DB) Transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after a commit, and otherwise do's error is the cause.
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Each runs a query, and calls scan on each row.
func (db *DB) Each(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func lockDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create data_dir: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock data_dir: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("data_dir %s is in use by another gateway: stop it, or give this one a data_dir of its own", dir)
	}
	return lock, nil
}

func openSQLite(ctx context.Context, path string) (*sql.DB, error) {
	// SQLite would let everyone read a file that it created. Its journal takes this file's mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+sqliteOptions)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(maxConnections)
	// Both settings stay with the file. Large pages make the ledger's appends cheaper.
	if _, err = pool.ExecContext(ctx, "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL"); err == nil {
		err = migrate(ctx, pool)
	}
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return pool, nil
}

func migrate(ctx context.Context, pool *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, files)
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > latest {
		return fmt.Errorf("a newer gateway wrote it: its schema is version %d, and this one knows %d", current, latest)
	}
	_, err = provider.Up(ctx)
	return err
}
