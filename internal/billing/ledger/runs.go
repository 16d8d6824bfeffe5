package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/database"
)

// Run is the sum of a run's requests.
type Run struct {
	// Session is the client's name for it, and for a conversation the same as ID. Several runs may have one.
	Session string    `json:"id"`
	ID      string    `json:"run_id"`
	Key     string    `json:"key"`
	Task    string    `json:"task"`
	Started time.Time `json:"started_at"`
	Last    time.Time `json:"last_at"`

	Requests int64        `json:"requests"`
	Cost     billing.Cost `json:"cost_usd"`
	Models   []string     `json:"models"`
	Tools    []string     `json:"tools"`

	Assignments []billing.Assignment `json:"assignments"`
	// Retried says that a low score sent it to the baseline.
	Retried    bool     `json:"retried"`
	Score      *float64 `json:"score"`
	JudgeScore *float64 `json:"judge_score"`
}

// RunSearch asks for a page of runs. An empty field matches all.
type RunSearch struct {
	// Name is a session id or a run's own.
	Name, Key, Task string
	From, To        time.Time
	Teams           Teams
	// Cursor is the previous page's Next.
	Cursor string
	// Limit is the most runs to return, and at least 1.
	Limit int
}

// RunPage holds runs, newest first.
type RunPage struct {
	Runs []Run `json:"data"`
	// Next is empty on the last page.
	Next string `json:"next_cursor,omitempty"`
}

// RunColumns are the ones that ScanRun reads.
const RunColumns = "id, session, key_name, task, started, last_at, requests, cost, unpriced, retried, used, assignments, score, judge_score"

// Runs returns the page that s asks for.
func (l *Ledger) Runs(ctx context.Context, s RunSearch) (RunPage, error) {
	page := RunPage{Runs: []Run{}}
	err := l.db.Reporting(ctx, func(ctx context.Context) error {
		keys, err := l.keysToSearch(ctx, s)
		for i := 0; i < len(keys) && err == nil; i++ {
			s.Key = keys[i]
			page.Runs, err = l.addNewest(ctx, page.Runs, s, s.Limit+1)
		}
		return err
	})
	if len(page.Runs) > s.Limit {
		page.Runs, page.Next = page.Runs[:s.Limit], page.Runs[s.Limit-1].ID
	}
	return page, err
}

// keysToSearch splits a search in some teams by the keys that their totals name, since runs are indexed by key and have no team.
func (l *Ledger) keysToSearch(ctx context.Context, s RunSearch) (keys []string, err error) {
	if s.Teams == nil || s.Name != "" {
		return []string{s.Key}, nil
	}
	where := conditions{terms: []string{"rollup_id = 1"}}
	where.addTeamsOfTotals(s.Teams)
	if s.Key != "" {
		where.add("key_name = ?", cleanLabel(s.Key))
	}
	err = database.Each(ctx, l.db, "SELECT DISTINCT "+unindexedKey+" FROM totals"+where.clause(), where.args, func(rows *sql.Rows) error {
		keys = append(keys, "")
		return rows.Scan(&keys[len(keys)-1])
	})
	if slices.Contains(keys, "") { // That one searches them all.
		return []string{""}, err
	}
	return keys, err
}

// addNewest returns the newest of some runs and a search's, in order.
func (l *Ledger) addNewest(ctx context.Context, runs []Run, s RunSearch, want int) ([]Run, error) {
	where := s.conditions()
	if len(runs) == want {
		where.add("id > ?", runs[want-1].ID)
	} else if !s.From.IsZero() {
		where.add("id >= ?", firstRunID(s.From))
	}
	err := database.Each(ctx, l.db, s.query(where, want), where.args, func(rows *sql.Rows) error {
		run, err := ScanRun(rows)
		runs = append(runs, run)
		return err
	})
	slices.SortFunc(runs, func(a, b Run) int { return strings.Compare(b.ID, a.ID) })
	return runs[:min(len(runs), want)], err
}

// Run returns the newest run with a session id or its own, under a key if one is given. If there is none, that is a 404.
func (l *Ledger) Run(ctx context.Context, key, name string) (Run, error) {
	return l.RunIn(ctx, nil, key, name)
}

// RunIn is Run among the runs of some teams.
func (l *Ledger) RunIn(ctx context.Context, teams Teams, key, name string) (Run, error) {
	var run Run
	s := RunSearch{Name: name, Key: key, Teams: teams}
	where := s.conditions()
	err := database.Each(ctx, l.db, s.query(where, 1), where.args, func(rows *sql.Rows) (err error) {
		run, err = ScanRun(rows)
		return err
	})
	if err == nil && (run.ID == "" || name == "") {
		err = chat.Errorf(http.StatusNotFound, "session_not_found", "the ledger has no session %.100q", name)
	}
	return run, err
}

// unindexedKey keeps the planner from an index by key, where the query has a better one.
const unindexedKey = "key_name || ''"

// conditions is what a run must meet, but for From.
func (s RunSearch) conditions() (where conditions) {
	keyTerm := "key_name = ?"
	if s.Name != "" {
		keyTerm = unindexedKey + " = ?"
	}
	for _, c := range [...]struct{ term, value string }{
		{"(id = ? OR session = ? AND session <> id)", s.Name}, {keyTerm, s.Key}, {"task BETWEEN ? AND ?", s.Task}, {"id < ?", s.Cursor},
	} {
		if c.value != "" {
			where.add(c.term, cleanLabel(c.value))
		}
	}
	if !s.To.IsZero() {
		where.add("id < ?", firstRunID(s.To))
	}
	where.addTeamsOfRuns(s.Teams)
	return where
}

func (s RunSearch) query(where conditions, limit int) string {
	order := "id DESC"
	if s.Task != "" { // As a range that is sorted, a task needs its index. PostgreSQL would otherwise bet on meeting it among a key's runs.
		order = "task DESC, " + order
	}
	return "SELECT " + RunColumns + " FROM runs" + where.clause() + " ORDER BY " + order + " LIMIT " + strconv.Itoa(limit)
}

// ScanRun reads a row that starts with RunColumns, and its other columns into more.
func ScanRun(rows *sql.Rows, more ...any) (Run, error) {
	var (
		r                                = Run{Models: []string{}, Tools: []string{}, Assignments: []billing.Assignment{}}
		started, last, unpriced, retried int64
		used, assignments                string
		score, judgeScore                sql.NullInt64
	)
	targets := []any{&r.ID, &r.Session, &r.Key, &r.Task, &started, &last, &r.Requests, (*int64)(&r.Cost.Amount), &unpriced, &retried, &used, &assignments, &score, &judgeScore}
	if err := rows.Scan(append(targets, more...)...); err != nil {
		return r, err
	}
	r.Started, r.Last = time.UnixMilli(started).UTC(), time.UnixMilli(last).UTC()
	r.Cost.Known, r.Retried, r.Score, r.JudgeScore = unpriced == 0, retried > 0, fraction(score), fraction(judgeScore)
	for line := range strings.Lines(used) {
		kind, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		names := &r.Models
		if Dimension(kind) == usedTool {
			names = &r.Tools
		}
		if !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	_ = json.Unmarshal([]byte(assignments), &r.Assignments) // It is empty for a run outside routes.
	return r, nil
}

func fraction(score sql.NullInt64) *float64 {
	if !score.Valid {
		return nil
	}
	return new(float64(score.Int64) / fullScore)
}
