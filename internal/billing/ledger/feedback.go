package ledger

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"net/http"
	"time"

	"drover/internal/chat"
	"drover/internal/database"
	"drover/internal/rawjson"
)

const (
	// fullScore is a score of 1 as it is stored. Whole numbers let a repeat take back exactly what it added.
	fullScore = 1e6
	// arrivalTime is how long a record may take to come from another replica's spool.
	arrivalTime = 4 * moveEvery
)

// Score sets the feedback, from 0 to 1, on one of a key's requests, in place of
// any earlier score. Another key's request is a 404, like one that does not exist.
func (l *Ledger) Score(ctx context.Context, key, id string, score float64) error {
	ctx, cancel := context.WithTimeout(ctx, arrivalTime+database.Timeout)
	defer cancel()
	if err := l.Flush(ctx); err != nil {
		return err
	}
	for deadline := time.Now().Add(arrivalTime); ; time.Sleep(moveEvery / 5) {
		err := l.db.Transact(ctx, func(tx *sql.Tx) error {
			return l.replaceScore(ctx, tx, key, id, int64(math.Round(score*fullScore)))
		})
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if !l.db.Shared || time.Now().After(deadline) {
			return notFound(id)
		}
	}
}

func (l *Ledger) replaceScore(ctx context.Context, tx *sql.Tx, key, id string, score int64) error {
	var where conditions
	where.add("id = ?", cleanLabel(id))
	where.addLabel(Key, key)
	var (
		e      entry
		old    sql.NullInt64
		record []byte
	)
	// An update that changes nothing is the way to lock a row that both databases have.
	err := tx.QueryRowContext(ctx, "UPDATE requests SET score = score"+where.clause()+" RETURNING score, labels, record", where.args...).
		Scan(&old, &e.labels, &record)
	if err != nil {
		return err
	}
	if e.time, err = timeOf(record); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "UPDATE requests SET score = $1 WHERE id = $2", score, id); err != nil {
		return err
	}
	return l.addTotals(ctx, tx, sums[series]{seriesOf(&e): {scored: oneIf(!old.Valid), scoreSum: score - old.Int64}})
}

func timeOf(record []byte) (unix int64, err error) {
	fields, err := rawjson.Parse(record)
	if err != nil {
		return 0, err
	}
	t, err := time.Parse(time.RFC3339, fields.Get("time").String())
	return t.Unix(), err
}

func notFound(id string) error {
	return chat.Errorf(http.StatusNotFound, "request_not_found", "the ledger has no request %.100q", id)
}
