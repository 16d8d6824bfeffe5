package ledger

import (
	"context"
	"time"
)

// pruneBatch keeps a deletion short, since SQLite has one writer at a time.
const pruneBatch = 5000

// Retain sets how long each request's record is kept. Zero is for good. Totals always stay.
func (l *Ledger) Retain(d time.Duration) { l.retention.Store(int64(d)) }

// prune deletes one batch of the oldest records, blocks and runs that are past their retention.
func (l *Ledger) prune(ctx context.Context) error {
	retention := time.Duration(l.retention.Load())
	if retention == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	defer l.db.AddProcessor()()
	cutoff := time.Now().Add(-retention)
	_, err := l.db.ExecContext(ctx, "DELETE FROM requests WHERE id IN (SELECT id FROM requests WHERE id < $1 ORDER BY id LIMIT $2)", firstID(cutoff), pruneBatch)
	if err != nil {
		return err
	}
	_, err = l.db.ExecContext(ctx, `DELETE FROM request_blocks WHERE high IN (SELECT high FROM request_blocks
		WHERE high <= COALESCE((SELECT MIN(id) FROM requests), $1) ORDER BY high LIMIT $2)`, firstID(cutoff), pruneBatch)
	if err != nil {
		return err
	}
	_, err = l.db.ExecContext(ctx, `DELETE FROM run_replies WHERE (run_id, name) IN (SELECT run_id, name FROM run_replies
		WHERE run_id < $1 AND NOT EXISTS (SELECT 1 FROM runs WHERE id = run_id) ORDER BY run_id LIMIT $2)`, firstRunID(cutoff), pruneBatch)
	if err != nil {
		return err
	}
	_, err = l.db.ExecContext(ctx, "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE id < $1 AND last_at < $2 AND pending = 0 ORDER BY id LIMIT $3)",
		firstRunID(cutoff), cutoff.UnixMilli(), pruneBatch)
	return err
}
