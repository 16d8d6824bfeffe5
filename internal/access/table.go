package access

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"drover/internal/database"
)

// record is a key or a team as the database holds it. A team has only a definition and changed.
type record struct {
	definition, extension, hexHash string
	// created and changed are revisions of its table.
	created, changed int64
}

// row is a record, and what it was parsed into.
type row[T any] struct {
	record
	value *T
}

// schema says how keys or teams are kept.
type schema[T any] struct {
	// noun names the table of revisions, and the actions in the audit log.
	noun string
	// query selects each name, and its record's fields.
	query  string
	decode func(record) (*T, error)
	// insert stores a value. The record comes with its revisions, and is returned whole.
	insert func(ctx context.Context, tx *sql.Tx, stored *storedState, value *T, r record) (row[T], error)
	// deletes are the statements that remove a name.
	deletes []string
	table   func(*storedState) *table[T]
	// team names the team whose admins may read of a change to the value.
	team func(*T) string
}

// table is the database's keys or teams at one revision. It never changes. Its zero value is a new database's.
type table[T any] struct {
	revision int64
	rows     map[string]*row[T]
	// unreadable names the records that are not in rows.
	unreadable error
}

// at returns the table at a revision, which the caller has just read. Parsing costs
// far more than reading, so only the records that differ from those of t are parsed.
func (t table[T]) at(ctx context.Context, db database.Querier, s *schema[T], revision int64) (table[T], error) {
	if revision == t.revision {
		return t, nil
	}
	next := table[T]{revision: revision, rows: make(map[string]*row[T], len(t.rows))}
	var (
		name    string
		r       record
		changed = map[string]*row[T]{}
	)
	err := eachInTime(ctx, db, s.query, func(rows *sql.Rows) error {
		if err := rows.Scan(&name, &r.definition, &r.extension, &r.hexHash, &r.created, &r.changed); err != nil {
			return err
		}
		if known := t.rows[name]; known != nil && known.record == r {
			next.rows[name] = known
		} else {
			changed[name] = &row[T]{record: r}
		}
		return nil
	})
	if err != nil {
		return t, err
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		fresh := changed[name]
		if fresh.value, err = s.decode(fresh.record); err != nil {
			// Not wrapped: this is no answer to a client's request.
			next.unreadable = errors.Join(next.unreadable, fmt.Errorf("the stored %s %q cannot be used: %s", s.noun, name, err.Error()))
			continue
		}
		next.rows[name] = fresh
	}
	return next, nil
}

// write gives a name a value, or deletes it for nil, and returns the next revision. The caller has locked the database's.
func (t table[T]) write(ctx context.Context, tx *sql.Tx, s *schema[T], stored *storedState, name string, value *T) (table[T], error) {
	next := table[T]{revision: t.revision + 1, rows: make(map[string]*row[T], len(t.rows)+1), unreadable: t.unreadable}
	maps.Copy(next.rows, t.rows)
	if _, err := tx.ExecContext(ctx, "UPDATE "+s.noun+"_revision SET revision = $1", next.revision); err != nil {
		return t, err
	}
	r := record{created: next.revision, changed: next.revision}
	if before := t.rows[name]; before != nil {
		r.created = before.created
		delete(next.rows, name)
		for _, statement := range s.deletes {
			if _, err := tx.ExecContext(ctx, statement, name); err != nil {
				return t, err
			}
		}
	}
	if value == nil {
		return next, nil
	}
	written, err := s.insert(ctx, tx, stored, value, r)
	next.rows[name] = &written
	return next, err
}

// etag is the same on every replica. It covers the entry as well as its revision, since
// neither a reload nor the first release's edits give one. It says nothing of a secret.
func (t table[T]) etag(name string, value *T) string {
	var changed int64
	if stored := t.rows[name]; stored != nil {
		changed = stored.changed
	}
	entry, _ := json.Marshal(value) // It was read from JSON or YAML, and holds nothing that could fail.
	return fmt.Sprintf(`"%d-%.8x"`, changed, sha256.Sum256(entry))
}
