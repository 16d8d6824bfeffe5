// Package evidence gathers from the ledger what each route has learnt of each task, off the request's path.
// The database holds it, so replicas share it and it outlives them. Requests read only the mixes made from it.
package evidence

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"drover/internal/config"
	"drover/internal/database"
	"drover/internal/router"
	"drover/internal/router/adaptive"
)

// RefreshEvery lets a score reach every replica's policy within two seconds: one turn to gather it, and one to read it.
const RefreshEvery = 250 * time.Millisecond

// Store is safe for concurrent use, but for Refresh, which has one caller.
type Store struct {
	db      *database.DB
	current atomic.Pointer[state]
}

// state is swapped in whole.
type state struct {
	config   *config.Config
	revision int64
	tasks    map[taskID]*Task
}

type taskID struct{ route, task string }

// Task is how one task stands in one route.
type Task struct {
	Route, Name string
	Mix         *adaptive.Mix
	Summary     adaptive.Summary

	// route is the one that the mix was made for.
	route *config.Route
}

// New returns a store that knows nothing until its first Refresh. Without a database it never learns.
func New(db *database.DB) *Store {
	s := &Store{db: db}
	s.current.Store(&state{})
	return s
}

// Mix says how a route now divides a task's runs. It does no I/O.
func (s *Store) Mix(route *config.Route, task string) *adaptive.Mix {
	if known := s.current.Load().tasks[taskID{route.Name, task}]; known != nil && known.route == route {
		return known.Mix
	}
	return adaptive.Decide(nil, router.SettingsOf(route))
}

// Tasks yields every task of every route, as of the last Refresh.
func (s *Store) Tasks() iter.Seq[*Task] { return maps.Values(s.current.Load().tasks) }

// Refresh adds the runs that have changed to the evidence, and remakes the mixes that this or a new configuration outdates.
func (s *Store) Refresh(ctx context.Context, cfg *config.Config) error {
	ctx, cancel := context.WithTimeout(ctx, 4*database.Timeout)
	defer cancel()
	if len(cfg.Routes) == 0 {
		s.current.Store(&state{})
		return nil
	}
	return errors.Join(s.gather(ctx), s.load(ctx, cfg))
}

func (s *Store) load(ctx context.Context, cfg *config.Config) error {
	old := s.current.Load()
	next := &state{config: cfg, tasks: map[taskID]*Task{}}
	err := s.db.QueryRowContext(ctx, "SELECT revision FROM evidence_revision").Scan(&next.revision)
	if err != nil || next.revision == old.revision && cfg == old.config {
		return err
	}
	known := old.revision
	if cfg != old.config || next.revision < known { // The database may have been restored.
		known = 0
	}
	const query = "SELECT route, task, CASE WHEN revision > $1 THEN evidence ELSE '' END FROM route_evidence"
	err = database.Each(ctx, s.db, query, []any{known}, func(rows *sql.Rows) error {
		var id taskID
		var data []byte
		if err := rows.Scan(&id.route, &id.task, &data); err != nil {
			return err
		}
		route := cfg.Route(id.route)
		switch {
		case route == nil:
		case len(data) == 0 && old.tasks[id] != nil:
			next.tasks[id] = old.tasks[id]
		default:
			// What cannot be read is as good as nothing: the task stays on the baseline.
			e, _ := decode(data)
			settings := router.SettingsOf(route)
			next.tasks[id] = &Task{Route: id.route, Name: id.task, Mix: adaptive.Decide(e, settings), Summary: e.Summary(settings), route: route}
		}
		return nil
	})
	if err == nil {
		s.current.Store(next)
	}
	return err
}

func decode(data []byte) (*adaptive.Evidence, error) {
	e := new(adaptive.Evidence)
	if err := json.Unmarshal(data, e); err != nil {
		return new(adaptive.Evidence), fmt.Errorf("a route's evidence cannot be read: %w", err)
	}
	return e, nil
}

// TaskReport is what is known of one task.
type TaskReport struct {
	Task string `json:"task"`
	adaptive.Report
}

// Report reads all that a route has learnt, with the busiest task first.
func (s *Store) Report(ctx context.Context, route *config.Route) ([]TaskReport, error) {
	reports, settings := []TaskReport{}, router.SettingsOf(route)
	err := database.Each(ctx, s.db, "SELECT task, evidence FROM route_evidence WHERE route = $1", []any{route.Name}, func(rows *sql.Rows) error {
		var task string
		var data []byte
		if err := rows.Scan(&task, &data); err != nil {
			return err
		}
		e, err := decode(data)
		reports = append(reports, TaskReport{task, e.Report(settings)})
		return err
	})
	slices.SortFunc(reports, func(a, b TaskReport) int { return cmp.Or(cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.Task, b.Task)) })
	return reports, err
}
