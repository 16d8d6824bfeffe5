package ledger

import (
	"context"
	"database/sql"
	"time"

	"drover/internal/billing"
	"drover/internal/database"
)

// RunNamed returns a key's newest run with a session id or its own, if that has had a request since a time.
func (l *Ledger) RunNamed(ctx context.Context, key, name string, since time.Time) (run *billing.Run, score *float64, err error) {
	return l.liveRun(ctx, "(id = $1 OR session = $1 AND session <> id)", key, name, since)
}

// RunWithReply is RunNamed for the conversation that has had a reply.
func (l *Ledger) RunWithReply(ctx context.Context, key, reply string, since time.Time) (run *billing.Run, score *float64, err error) {
	return l.liveRun(ctx, "id IN (SELECT run_id FROM run_replies WHERE name = $1)", key, reply, since)
}

func (l *Ledger) liveRun(ctx context.Context, term, key, name string, since time.Time) (run *billing.Run, score *float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	if l.unmoved.has(billing.Account{Key: key, Run: name}) {
		if err := l.Flush(ctx); err != nil {
			return nil, nil, err
		}
	}
	query := "SELECT " + RunColumns + " FROM runs WHERE " + term + " AND " + unindexedKey + " = $2 AND last_at >= $3 ORDER BY id DESC LIMIT 1"
	err = database.Each(ctx, l.db.Urgent, query, []any{cleanLabel(name), cleanLabel(key), since.UnixMilli()}, func(rows *sql.Rows) error {
		r, err := ScanRun(rows)
		if err == nil {
			run, score = &billing.Run{ID: r.ID, Session: r.Session, Started: r.Started, Task: r.Task, Assignments: r.Assignments}, r.Score
		}
		return err
	})
	return run, score, err
}

func (l *Ledger) spentByRun(ctx context.Context, id string) (spent billing.Money, err error) {
	err = l.db.Urgent.QueryRowContext(ctx, "SELECT COALESCE((SELECT cost FROM runs WHERE id = $1), 0)", id).Scan((*int64)(&spent))
	return spent, err
}

func (l *Ledger) addReplies(ctx context.Context, tx *sql.Tx, runs []*runPart) error {
	insert := l.inserter(tx, "run_replies", []string{"run_id", "name"}, "DO NOTHING")
	for _, run := range runs {
		for _, name := range run.replies {
			if _, err := insert.insert(ctx, []any{run.id, name}); err != nil {
				return err
			}
		}
	}
	return nil
}
