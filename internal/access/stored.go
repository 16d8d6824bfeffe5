package access

import (
	"context"
	"database/sql"
	"fmt"

	"drover/internal/audit"
	"drover/internal/config"
	"drover/internal/database"
)

// storedState is all that the database adds to the configuration.
type storedState struct {
	keys  table[config.Key]
	teams table[config.Team]
}

// refreshed returns the keys and teams as the database has them now.
func (s storedState) refreshed(ctx context.Context, db database.Querier) (next storedState, err error) {
	var keys, teams int64
	err = eachInTime(ctx, db, "SELECT k.revision, t.revision FROM key_revision k, team_revision t", func(rows *sql.Rows) error {
		return rows.Scan(&keys, &teams)
	})
	if err != nil {
		return next, err
	}
	// Keys come first, so that a new key is never read without its new team.
	if next.keys, err = s.keys.at(ctx, db, keySchema, keys); err != nil {
		return next, err
	}
	next.teams, err = s.teams.at(ctx, db, teamSchema, teams)
	return next, err
}

// eachInTime bounds one query, and not what is done between queries: parsing very many keys can take longer.
func eachInTime(ctx context.Context, db database.Querier, query string, scan func(*sql.Rows) error) error {
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	return database.Each(ctx, db, query, nil, scan)
}

// Precondition may refuse a change. It sees every replica's changes, and none can come between it and its own.
type Precondition func(latest *Snapshot) error

// edit is a change to one key or team. before is nil for a new one, and after for one that goes.
type edit[T any] struct {
	verb, name    string
	before, after *T
}

// apply makes the edit in a table and records it.
func (e edit[T]) apply(ctx context.Context, tx *sql.Tx, s *schema[T], stored *storedState) (err error) {
	t := s.table(stored)
	if *t, err = t.write(ctx, tx, s, stored, e.name, e.after); err != nil {
		return err
	}
	change := audit.Change{Action: s.noun + "." + e.verb, Target: e.name, Before: e.before, After: e.after}
	if e.before != nil {
		change.TeamBefore = s.team(e.before)
	}
	if e.after != nil {
		change.TeamAfter = s.team(e.after)
	}
	return audit.Write(ctx, tx, change)
}

// commit makes the edit that plan returns, in the database and then in the snapshot, which it returns.
// plan sees every replica's changes, and the configuration that the edit is joined with.
func commit[T any](ctx context.Context, s *Store, in *schema[T], checks []Precondition, plan func(latest *Snapshot) (edit[T], error)) (*Snapshot, error) {
	// A caller that hung up during the commit would leave the snapshot behind the database.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), database.Timeout)
	defer cancel()
	s.changing.Lock()
	defer s.changing.Unlock()
	current := s.Snapshot()
	var stored storedState
	err := s.db.Transact(ctx, func(tx *sql.Tx) error {
		// Writers of keys and of teams take turns on one row, so that no key joins a team that is being deleted.
		_, err := tx.ExecContext(ctx, "UPDATE key_revision SET revision = revision")
		if err != nil {
			return err
		}
		if stored, err = current.stored.refreshed(ctx, tx); err != nil {
			return err
		}
		latest := current.withStored(stored)
		for _, check := range checks {
			if err := check(latest); err != nil {
				return err
			}
		}
		planned, err := plan(latest)
		if err != nil {
			return err
		}
		return planned.apply(ctx, tx, in, &stored)
	})
	if err != nil {
		return nil, fmt.Errorf("store the %s: %w", in.noun, err)
	}
	next := current.withStored(stored)
	s.publish(next)
	return next, nil
}
