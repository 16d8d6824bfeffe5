package audit

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"drover/internal/database"
)

// Entry is a recorded change.
type Entry struct {
	ID     int64           `json:"id"`
	At     time.Time       `json:"at"`
	Actor  string          `json:"actor"`
	Action string          `json:"action"`
	Target string          `json:"target"`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
}

// Query selects entries. A zero field selects all.
type Query struct {
	Actor, Action, Target string
	// Teams keeps to the changes of these teams and their keys, unless it is nil.
	Teams []string
	// Below is an entry's id, and selects those before it.
	Below int64
}

// Search returns up to limit entries, newest first.
func (l *Log) Search(ctx context.Context, q Query, limit int) ([]Entry, error) {
	where, args := q.condition()
	query := fmt.Sprintf("SELECT id, changed_at, actor, action, target, json_before, json_after FROM audit_log WHERE %s ORDER BY id DESC LIMIT %d", where, limit)
	entries := []Entry{}
	err := database.Each(ctx, l.db, query, args, func(rows *sql.Rows) error {
		var (
			e      Entry
			millis int64
		)
		err := rows.Scan(&e.ID, &millis, &e.Actor, &e.Action, &e.Target, (*[]byte)(&e.Before), (*[]byte)(&e.After))
		e.At = time.UnixMilli(millis).UTC()
		entries = append(entries, e)
		return err
	})
	return entries, err
}

func (q Query) condition() (where string, args []any) {
	place := func(value any) string {
		args = append(args, value)
		return fmt.Sprint("$", len(args))
	}
	// Only a write deletes old entries, and a quiet gateway may have none for long.
	where = "changed_at >= " + place(time.Now().Add(-Retention).UnixMilli())
	for _, match := range [][2]string{{"actor", q.Actor}, {"action", q.Action}, {"target", q.Target}} {
		if match[1] != "" {
			where += " AND " + match[0] + " = " + place(storable(match[1]))
		}
	}
	if q.Below > 0 {
		where += " AND id < " + place(q.Below)
	}
	if q.Teams != nil {
		places := []string{"NULL"} // SQL has no empty list.
		for _, team := range q.Teams {
			places = append(places, place(team))
		}
		where += fmt.Sprintf(" AND (team_before IN (%s) OR team_after IN (%[1]s))", strings.Join(places, ", "))
	}
	return where, args
}
