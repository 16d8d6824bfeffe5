// Package audit records who changed what, and when.
package audit

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	"drover/internal/billing"
	"drover/internal/database"
)

const (
	// Retention is how long an entry is kept. A bound on their number would let a flood of changes erase one.
	Retention = 400 * 24 * time.Hour
	maxText   = 512
	// gatewayActor makes the changes that nobody asked for by name, such as a reload by a signal.
	gatewayActor = "gateway"
)

// Change is what an entry says was done. It must hold no secret.
type Change struct {
	// Action is a noun and a verb, as in key.create.
	Action, Target string
	// Before and After are written as JSON.
	Before, After any
	// The admins of these teams may read the entry.
	TeamBefore, TeamAfter string
}

type actorKey struct{}

// WithActor names who makes the changes under a context.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

func actorOf(ctx context.Context) string {
	name, _ := ctx.Value(actorKey{}).(string)
	return cmp.Or(name, gatewayActor)
}

// Write records a change in the transaction that makes it. Call it last, since other writers then wait for the commit.
func Write(ctx context.Context, tx *sql.Tx, c Change) error {
	before, err := json.Marshal(c.Before)
	if err != nil {
		return err
	}
	after, err := json.Marshal(c.After)
	if err != nil {
		return err
	}
	var id int64
	if err := tx.QueryRowContext(ctx, "UPDATE audit_sequence SET id = id + 1 RETURNING id").Scan(&id); err != nil {
		return err
	}
	now := time.Now()
	if _, err := tx.ExecContext(ctx, "DELETE FROM audit_log WHERE changed_at < $1", now.Add(-Retention).UnixMilli()); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO audit_log (id, changed_at, actor, action, target, team_before, team_after, json_before, json_after)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		id, now.UnixMilli(), storable(actorOf(ctx)), c.Action, storable(c.Target), c.TeamBefore, c.TeamAfter, string(before), string(after))
	return err
}

// storable replaces what PostgreSQL refuses in a text.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(billing.Clip(text, maxText), "\uFFFD"), "\x00", "\uFFFD")
}

// Log is the entries in a database.
type Log struct {
	db  *database.DB
	log *slog.Logger
}

// New returns a database's audit log.
func New(db *database.DB, log *slog.Logger) *Log { return &Log{db, log} }

// Record is Write for a change that was made outside the database. Such a change
// must work during an outage, so the entry then goes to the process's log.
func (l *Log) Record(ctx context.Context, c Change) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), database.Timeout)
	defer cancel()
	if err := l.db.Transact(ctx, func(tx *sql.Tx) error { return Write(ctx, tx, c) }); err != nil {
		l.Missed(ctx, c, err)
	}
}

// Missed logs a change that the database could not take.
func (l *Log) Missed(ctx context.Context, c Change, cause error) {
	l.log.Error("a change is missing from the audit log", "actor", actorOf(ctx), "action", c.Action, "target", c.Target, "error", cause)
}
