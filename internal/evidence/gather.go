package evidence

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"drover/internal/billing/ledger"
	"drover/internal/database"
	"drover/internal/router/adaptive"
)

const (
	// batchRuns keeps a transaction short, since SQLite has one writer at a time.
	batchRuns  = 500
	maxBatches = 8
	// maxTasks bounds the tasks of all routes together, whose names clients invent.
	maxTasks = 2000
)

// counted is a run as one route's evidence has it, so that a change can take it out again.
type counted struct {
	Route string `json:"route"`
	// Created tells whether the task's evidence has since been dropped and begun anew.
	Created int64        `json:"created"`
	Ordinal int64        `json:"ordinal"`
	Run     adaptive.Run `json:"run"`
}

// changedRun is a run that has had requests or scores since it was last counted.
type changedRun struct {
	ledger.Run
	pending int64
	counted []byte
}

// gather counts the runs that have changed. It leaves a backlog for later, so that the mixes are remade meanwhile.
func (s *Store) gather(ctx context.Context) error {
	for range maxBatches {
		var id string
		err := s.db.QueryRowContext(ctx, "SELECT id FROM runs WHERE pending > 0 LIMIT 1").Scan(&id)
		if err != nil {
			return ignoreNoRows(err)
		}
		var runs int
		err = s.db.Transact(ctx, func(tx *sql.Tx) (err error) {
			runs, err = countBatch(ctx, tx)
			return err
		})
		if err != nil || runs < batchRuns {
			return err
		}
	}
	return nil
}

func ignoreNoRows(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

func countBatch(ctx context.Context, tx *sql.Tx) (int, error) {
	b := batch{tx: tx, tasks: map[taskID]*openTask{}}
	if err := tx.QueryRowContext(ctx, "UPDATE evidence_revision SET revision = revision + 1 RETURNING revision").Scan(&b.revision); err != nil {
		return 0, err
	}
	var runs []changedRun
	query := "SELECT " + ledger.RunColumns + ", pending, counted FROM runs WHERE pending > 0 ORDER BY id LIMIT $1"
	err := database.Each(ctx, tx, query, []any{batchRuns}, func(rows *sql.Rows) (err error) {
		var r changedRun
		r.Run, err = ledger.ScanRun(rows, &r.pending, &r.counted)
		runs = append(runs, r)
		return err
	})
	if err != nil {
		return 0, err
	}
	// A change that came after the reading stays pending.
	update, err := tx.PrepareContext(ctx, "UPDATE runs SET pending = pending - $1, counted = $2 WHERE id = $3")
	if err != nil {
		return 0, err
	}
	for _, r := range runs {
		now, err := b.count(ctx, r)
		if err != nil {
			return 0, err
		}
		if _, err := update.ExecContext(ctx, r.pending, string(now), r.ID); err != nil {
			return 0, err
		}
	}
	return len(runs), b.save(ctx)
}

// batch holds the evidence that one transaction changes.
type batch struct {
	tx       *sql.Tx
	revision int64
	tasks    map[taskID]*openTask
}

type openTask struct {
	*adaptive.Evidence
	key     string
	created int64
	// unreadable evidence may be a newer gateway's, and is left as it is.
	unreadable bool
}

// count puts a run into the evidence of each of its routes, and returns the JSON of what it put there.
func (b *batch) count(ctx context.Context, r changedRun) ([]byte, error) {
	var before, now []counted
	_ = json.Unmarshal(r.counted, &before) // It is empty the first time.
	for _, a := range r.Assignments {
		task, err := b.open(ctx, taskID{a.Route, a.Task}, r.Key)
		if err != nil {
			return nil, err
		}
		c := counted{Route: a.Route, Created: task.created, Run: adaptive.Run{
			Assignment: a.Assignment, Started: r.Started, Cost: r.Cost.Amount.Dollars(), Unpriced: !r.Cost.Known,
			Score: r.Score, JudgeScore: r.JudgeScore, Retried: r.Retried,
		}}
		at := slices.IndexFunc(before, func(old counted) bool { return old.Route == c.Route && old.Created == c.Created })
		if at < 0 {
			c.Ordinal = task.Add(c.Run)
		} else {
			c.Ordinal = before[at].Ordinal
			task.Replace(c.Ordinal, before[at].Run, c.Run)
		}
		now = append(now, c)
	}
	return json.Marshal(now)
}

func (b *batch) open(ctx context.Context, id taskID, key string) (*openTask, error) {
	if task := b.tasks[id]; task != nil {
		return task, nil
	}
	task := &openTask{Evidence: new(adaptive.Evidence), key: key, created: b.revision}
	b.tasks[id] = task
	var data []byte
	err := b.tx.QueryRowContext(ctx, "SELECT created, evidence FROM route_evidence WHERE route = $1 AND task = $2", id.route, id.task).Scan(&task.created, &data)
	if err != nil {
		return task, ignoreNoRows(err)
	}
	task.Evidence, err = decode(data)
	task.unreadable = err != nil
	return task, nil
}

func (b *batch) save(ctx context.Context) error {
	added := false
	for id, task := range b.tasks {
		if task.unreadable {
			continue
		}
		data, err := json.Marshal(task.Evidence)
		if err != nil {
			return err
		}
		_, err = b.tx.ExecContext(ctx, `INSERT INTO route_evidence (route, task, key_name, created, revision, evidence) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (route, task) DO UPDATE SET revision = excluded.revision, evidence = excluded.evidence`,
			id.route, id.task, task.key, task.created, b.revision, string(data))
		if err != nil {
			return err
		}
		added = added || task.created == b.revision
	}
	if !added {
		return nil
	}
	return b.evict(ctx)
}

// evict drops the stalest tasks of the keys that have the most, so that one key's flood costs the others nothing.
func (b *batch) evict(ctx context.Context) error {
	var tasks int
	if err := b.tx.QueryRowContext(ctx, "SELECT COUNT(*) FROM route_evidence").Scan(&tasks); err != nil || tasks <= maxTasks {
		return err
	}
	_, err := b.tx.ExecContext(ctx, `DELETE FROM route_evidence WHERE (route, task) IN (
		SELECT route, task FROM (
			SELECT route, task, ROW_NUMBER() OVER (PARTITION BY key_name ORDER BY revision DESC) AS place FROM route_evidence
		) AS ranked ORDER BY place DESC LIMIT $1)`, tasks-maxTasks)
	return err
}
