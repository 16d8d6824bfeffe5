package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"regexp"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/database"
)

const (
	// fullScore is a score of 1 as it is stored. Whole numbers let a repeat take back exactly what it added.
	fullScore = 1e6
	// arrivalTime is how long a record may take to come from another replica's spool.
	arrivalTime = 4 * moveEvery
)

func stored(score float64) int64 { return int64(math.Round(score * fullScore)) }

// Score sets the feedback, from 0 to 1, on one of a key's requests, in place of any earlier score,
// and returns the request's run if it has one. The id is the request's, or the one in its reply's
// body. Another key's request is a 404, like one that does not exist.
func (l *Ledger) Score(ctx context.Context, key, id string, score float64) (run *billing.Run, err error) {
	err = l.onceArrived(ctx, func(ctx context.Context) error {
		return l.alongside(ctx, func(tx *sql.Tx) error {
			requestID, err := findRequest(ctx, tx, key, cleanLabel(id))
			if errors.Is(err, sql.ErrNoRows) {
				return notFound(id)
			} else if err != nil {
				return err
			}
			run, err = l.replaceScore(ctx, tx, requestID, stored(score))
			return err
		})
	})
	return run, err
}

// AwaitRun is Run for one whose records may still be on their way.
func (l *Ledger) AwaitRun(ctx context.Context, key, name string) (*billing.Run, error) {
	var found Run
	err := l.onceArrived(ctx, func(ctx context.Context) (err error) {
		found, err = l.Run(ctx, key, name)
		return err
	})
	return &billing.Run{ID: found.ID, Session: found.Session, Task: found.Task, Started: found.Started}, err
}

// onceArrived repeats work that ends in a 404 for as long as a record may be in some spool.
func (l *Ledger) onceArrived(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, arrivalTime+database.Timeout)
	defer cancel()
	if err := l.Flush(ctx); err != nil {
		return err
	}
	for deadline := time.Now().Add(arrivalTime); ; time.Sleep(moveEvery / 5) {
		err := work(ctx)
		if _, missing := errors.AsType[*chat.Error](err); !missing || !l.db.Shared || time.Now().After(deadline) {
			return err
		}
	}
}

// requestDigits ends a request's id, and a reply's id that the gateway made from it.
var requestDigits = regexp.MustCompile(`[0-9a-f]{32}$`)

func findRequest(ctx context.Context, tx *sql.Tx, key, id string) (requestID string, err error) {
	for _, way := range [...]struct{ term, value string }{{"id = ?", id}, {"reply_id = ?", id}, {"id = ?", "req_" + requestDigits.FindString(id)}} {
		var where conditions
		where.add(way.term, way.value)
		where.addLabel(Key, key)
		err = tx.QueryRowContext(ctx, "SELECT id FROM requests"+where.clause()+" ORDER BY id DESC LIMIT 1", where.args...).Scan(&requestID)
		if !errors.Is(err, sql.ErrNoRows) {
			break
		}
	}
	return requestID, err
}

func (l *Ledger) replaceScore(ctx context.Context, tx *sql.Tx, id string, score int64) (*billing.Run, error) {
	var (
		e      entry
		old    sql.NullInt64
		record []byte
	)
	// An update that changes nothing is the way to lock a row that both databases have.
	err := tx.QueryRowContext(ctx, "UPDATE requests SET score = score WHERE id = $1 RETURNING score, labels, record", id).Scan(&old, &e.labels, &record)
	if err != nil {
		return nil, err
	}
	var fields struct {
		Time time.Time    `json:"time"`
		Run  *billing.Run `json:"run"`
	}
	if err := json.Unmarshal(record, &fields); err != nil {
		return nil, err
	}
	e.time = fields.Time.Unix()
	if _, err := tx.ExecContext(ctx, "UPDATE requests SET score = $1 WHERE id = $2", score, id); err != nil {
		return nil, err
	}
	return fields.Run, l.addTotals(ctx, tx, sums[series]{seriesOf(&e): {scored: oneIf(!old.Valid), scoreSum: score - old.Int64}})
}

// Scorer says whose score a run is given. Its value is a column.
type Scorer string

// The scorers.
const (
	Feedback Scorer = "score"
	Judge    Scorer = "judge_score"
)

// ScoreRun replaces a scorer's score of a key's run, whose records need not have arrived.
func (l *Ledger) ScoreRun(ctx context.Context, key string, run *billing.Run, by Scorer, score float64) error {
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	return l.db.Transact(ctx, func(tx *sql.Tx) error {
		started := run.Started.UnixMilli()
		row := runPart{id: run.ID, session: cleanLabel(run.Session), key: cleanLabel(key), task: cleanLabel(run.Task), started: started, last: started}
		if err := l.addRuns(ctx, tx, runSums{run.ID: &row}); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE runs SET "+string(by)+" = $1 WHERE id = $2", stored(score), run.ID)
		return err
	})
}

func notFound(id string) error {
	return chat.Errorf(http.StatusNotFound, "request_not_found", "the ledger has no request %.100q", id)
}
