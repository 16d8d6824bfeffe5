// Package database opens the SQL store that holds the ledger and the keys.
// Its schema and its callers' statements keep to what SQLite and PostgreSQL share, where they can.
package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"golang.org/x/sync/semaphore"
)

//go:embed migrations
var migrations embed.FS

// A replica opens at most eight connections.
const (
	maxConnections    = 5
	urgentConnections = 3
)

// Timeout bounds a short piece of work, so that nobody hangs on a database that has frozen.
const Timeout = 5 * time.Second

// DB is the database, with the lock on its data directory if Open made it.
type DB struct {
	*sql.DB
	// Urgent is for the short reads that admission and authentication need. Nothing else can take its connections.
	Urgent *sql.DB
	// Shared says that other replicas may use it too, across a network.
	Shared bool
	// sorting is for reports. In SQLite its connections sort in files, so that their memory is bounded.
	sorting *sql.DB
	lock    *flock.Flock
	reports *semaphore.Weighted
}

// Open creates and locks dataDir, and brings the database up to date:
// PostgreSQL at url, or without one SQLite in dataDir.
func Open(ctx context.Context, dataDir, url string) (*DB, error) {
	lock, err := lockDir(dataDir)
	if err != nil {
		return nil, err
	}
	db, err := Join(ctx, dataDir, url, true)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	db.lock = lock
	return db, nil
}

// OpenExisting is Open for SQLite, whose file must be there.
func OpenExisting(ctx context.Context, dataDir string) (*DB, error) {
	if err := requireSQLite(dataDir); err != nil {
		return nil, err
	}
	return Open(ctx, dataDir, "")
}

func requireSQLite(dataDir string) error {
	if _, err := os.Stat(filepath.Join(dataDir, sqliteFile)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no gateway has used the data_dir %s: give the gateway's --config in its working directory, or its GATEWAY_DATA_DIR", dataDir)
	}
	return nil
}

// Join is Open without the lock, for a command that works beside a gateway and
// leaves its spool alone. Unless create is set, SQLite's file must be there.
func Join(ctx context.Context, dataDir, url string, create bool) (db *DB, err error) {
	db = &DB{Shared: url != "", reports: semaphore.NewWeighted(maxReports)}
	if db.Shared {
		db.DB, db.Urgent, err = openPostgres(ctx, url)
		db.sorting = db.DB
		return db, err
	}
	if err := requireSQLite(dataDir); err != nil && !create {
		return nil, err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create data_dir: %w", err)
	}
	return db, db.openSQLite(ctx, filepath.Join(dataDir, sqliteFile))
}

// newPool opens connections as they are needed, and keeps them.
func newPool(connector driver.Connector, size int) *sql.DB {
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

// Close closes the database and frees the data directory.
func (db *DB) Close() error {
	err := errors.Join(db.Urgent.Close(), db.sorting.Close(), db.DB.Close())
	if db.lock == nil {
		return err
	}
	return errors.Join(err, db.lock.Unlock())
}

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

// Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Each runs a query, and calls scan on each row.
func Each(ctx context.Context, db Querier, query string, args []any, scan func(*sql.Rows) error) error {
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

// migrate applies two series. A gateway refuses a database that has more of the first than it knows. The
// second only adds what an older gateway can ignore, so that one still starts during an upgrade, or after it.
// A migration that cannot be shared has a file for each dialect, as in 007_name.postgres.sql.
func migrate(ctx context.Context, pool *sql.DB, dialect goose.Dialect) error {
	open := func(dir string, options ...goose.ProviderOption) (*goose.Provider, error) {
		files, err := fs.Sub(migrations, dir)
		if err != nil {
			return nil, err
		}
		foreign, err := fs.Glob(files, "*.*.sql")
		if err != nil {
			return nil, err
		}
		foreign = slices.DeleteFunc(foreign, func(name string) bool { return strings.HasSuffix(name, "."+string(dialect)+".sql") })
		return goose.NewProvider(dialect, pool, files, append(options, goose.WithExcludeNames(foreign))...)
	}
	base, err := open("migrations")
	if err != nil {
		return err
	}
	current, latest, err := base.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > latest {
		return fmt.Errorf("a newer gateway wrote it: its schema is version %d, and this one knows %d", current, latest)
	}
	if _, err := base.Up(ctx); err != nil {
		return err
	}
	additive, err := open("migrations/additive", goose.WithTableName("goose_additive_version"))
	if err != nil {
		return err
	}
	_, err = additive.Up(ctx)
	return err
}
