package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"drover/internal/rawjson"
)

// runPart is what one or more records add to their run.
type runPart struct {
	id, session, key, task            string
	started, last                     int64
	requests, cost, unpriced, retried int64
	used, assignments                 string
	replies                           []string
}

// maxUsed bounds the names of models and tools that a run's row holds, in bytes.
const maxUsed = 2048

// indexed is what the database needs from a record's JSON.
type indexed struct {
	replyID, runID sql.NullString
	run            runPart
	transfers      []transfer
}

func indexOf(e *entry, record rawjson.Value) (x indexed) {
	x.replyID = optionalText(record.Get("reply_id"))
	x.transfers = transfersOf(record, e.time)
	run := record.Get("run")
	x.runID = optionalText(run.Get("id"))
	if !x.runID.Valid {
		return x
	}
	x.run = runPart{
		id: x.runID.String, session: cleanLabel(run.Get("session").String()), key: cleanLabel(record.Get("key").String()), task: cleanLabel(run.Get("task").String()),
		started: unixMilli(run.Get("started")), last: unixMilli(record.Get("time")) + int64(record.Get("latency_ms").Float()),
		requests: 1, cost: e.counts[cost], unpriced: e.counts[unpriced], retried: oneIf(record.Get("retried").Bool()),
		assignments: string(run.Get("assignments").Raw()),
	}
	for _, step := range record.Get("steps").Items() {
		if step.Get("type").Is("model") {
			x.run.use(usedLine(Model, step.Get("model").String()))
		}
		x.run.use(usedLine(usedTool, step.Get("tool").String()))
	}
	for _, name := range record.Get("reply_names").Items() {
		x.run.replies = append(x.run.replies, name.String())
	}
	for _, name := range record.Get("tool_calls").Items() {
		x.run.use(usedLine(usedTool, name.String()))
	}
	return x
}

const usedTool Dimension = "tool"

func usedLine(kind Dimension, name string) string { return string(appendLabel(nil, kind, name)) }

func optionalText(v rawjson.Value) sql.NullString {
	return sql.NullString{String: cleanLabel(v.String()), Valid: len(v.Text()) > 0}
}

func unixMilli(v rawjson.Value) int64 {
	t, _ := time.Parse(time.RFC3339Nano, v.String()) // The gateway wrote it.
	return t.UnixMilli()
}

func (p *runPart) use(line string) {
	if len(p.used) < maxUsed && !strings.Contains("\n"+p.used, "\n"+line) {
		p.used += line
	}
}

// runSums adds up a batch by run.
type runSums map[string]*runPart

func (s runSums) add(p runPart) {
	if p.id == "" {
		return
	}
	sum := s[p.id]
	if sum == nil {
		s[p.id] = &p
		return
	}
	sum.last = max(sum.last, p.last)
	sum.replies = append(sum.replies, p.replies...)
	sum.requests, sum.cost, sum.unpriced, sum.retried = sum.requests+p.requests, sum.cost+p.cost, sum.unpriced+p.unpriced, sum.retried+p.retried
	if len(p.assignments) > len(sum.assignments) { // A run's list only grows.
		sum.assignments = p.assignments
	}
	for line := range strings.Lines(p.used) {
		sum.use(line)
	}
}

var runColumns = []string{"id", "session", "key_name", "task", "started", "last_at", "requests", "cost", "unpriced", "retried", "used", "assignments", "pending"}

var addToRun = fmt.Sprintf(`(id) DO UPDATE SET
	last_at = CASE WHEN excluded.last_at > runs.last_at THEN excluded.last_at ELSE runs.last_at END,
	requests = runs.requests + excluded.requests, cost = runs.cost + excluded.cost,
	unpriced = runs.unpriced + excluded.unpriced, retried = runs.retried + excluded.retried,
	used = CASE WHEN length(runs.used) < %d AND replace(runs.used, excluded.used, '') = runs.used THEN runs.used || excluded.used ELSE runs.used END,
	assignments = CASE WHEN length(excluded.assignments) > length(runs.assignments) THEN excluded.assignments ELSE runs.assignments END,
	pending = runs.pending + CASE WHEN runs.assignments = '' THEN excluded.pending ELSE 1 END`, 8*maxUsed)

func (l *Ledger) addRuns(ctx context.Context, tx *sql.Tx, batch runSums) error {
	upsert := l.inserter(tx, "runs", runColumns, addToRun)
	// Writers that lock rows in one order cannot deadlock.
	parts := slices.SortedFunc(maps.Values(batch), func(a, b *runPart) int { return cmp.Compare(a.id, b.id) })
	var args []any
	for chunk := range slices.Chunk(parts, l.rowsPerInsert(runColumns)) {
		args = args[:0]
		for _, p := range chunk {
			args = append(args, p.id, p.session, p.key, p.task, p.started, p.last, p.requests, p.cost, p.unpriced, p.retried,
				p.used, p.assignments, oneIf(p.assignments != ""))
		}
		if _, err := upsert.insert(ctx, args); err != nil {
			return err
		}
	}
	return l.addReplies(ctx, tx, parts)
}
