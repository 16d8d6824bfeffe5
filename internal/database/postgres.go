package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// migrationLock names the advisory lock under which replicas take turns to migrate.
const migrationLock = 0x64726f766572

func openPostgres(ctx context.Context, url string) (pool, urgent *sql.DB, err error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = Timeout
	}
	shuffle, err := applyLibpqOptions(config)
	if err != nil {
		return nil, nil, err
	}
	options := []stdlib.OptionOpenDB{stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// A replica that vanishes in a transaction must not keep the others from its rows.
		// Compiling a report's twenty sums takes longer than running it. The default cost of a
		// page is a spinning disk's, at which a report reads all roll-ups in place of its own.
		_, err := conn.Exec(ctx, "SET idle_in_transaction_session_timeout = '10s'; SET jit = off; SET random_page_cost = 1.1")
		return err
	})}
	if shuffle {
		options = append(options, stdlib.OptionBeforeConnect(shuffleHosts))
	}
	connector := stdlib.GetConnector(*config, options...)
	pool = newPool(connector, maxConnections)
	if err := migrateInTurn(ctx, pool); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("open the database %q at database.url: %w", config.Database, err), pool.Close())
	}
	return pool, newPool(connector, urgentConnections), nil
}

func parseURL(url string) (*pgx.ConnConfig, error) {
	// A bare / or ? ends a password early, and its rest would be quoted as the database's name.
	_, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && strings.Contains(rest[end:], "@") {
		return nil, errors.New("database.url has an @ after its host: percent-encode any @, /, ? or # in its password and options")
	}
	config, err := pgx.ParseConfig(url)
	if err != nil { // The cause could quote the password.
		return nil, errors.New("database.url cannot be used: check its syntax, its options and the files that they name")
	}
	return config, nil
}

// migrateInTurn takes the lock itself, since goose's would not cover reading the version.
func migrateInTurn(ctx context.Context, pool *sql.DB) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return err
	}
	if err := migrate(ctx, pool, goose.DialectPostgres); err != nil {
		return err // Closing the pool frees the lock.
	}
	_, err = conn.ExecContext(ctx, "SELECT pg_advisory_unlock($1)", migrationLock)
	return err
}
