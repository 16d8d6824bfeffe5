package ledger

import (
	"context"
	"database/sql"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/database"
)

// An index of each request by each label would cost more than storing it. So requests are indexed later, in
// blocks of neighbouring ids, and a search reads the blocks that may hold a match and all that is in none yet.
const (
	blockRows = 256
	// indexRows are indexed in one transaction, which new records wait for.
	indexRows = 16 * blockRows
	// indexAfter lets most requests end first. One that is stored later takes a block of its own.
	indexAfter = 2 * time.Minute
	indexEvery = 5 * time.Second

	// Every request has anyTerm. Its others are its labels, its status, and failedTerm from 400 up.
	anyTerm, failedTerm = "", "status=error"
)

var blockColumns = []string{
	"term", "high", "low", "min_latency", "second_latency", "max_latency", "min_cost", "second_cost", "max_cost",
	"members0", "members1", "members2", "members3",
}

func labelTerm(name Dimension, value string) string { return string(name) + "=" + cleanLabel(value) }
func statusTerm(status int) string                  { return "status=" + strconv.Itoa(status) }

// span holds the ids from low up to, but not including, high.
type span struct{ low, high string }

var allIDs = span{"", "z"}

// after sorts between an id and any that follows it.
func after(id string) string { return id + "0" }

func (s span) within(other span) span { return span{max(s.low, other.low), min(s.high, other.high)} }

// indexedRow is what the index keeps of a request.
type indexedRow struct {
	id, labels    string
	status        int
	latency, cost int64
}

func (r *indexedRow) terms() []string {
	terms := []string{anyTerm, statusTerm(r.status)}
	if r.status >= http.StatusBadRequest {
		terms = append(terms, failedTerm)
	}
	return slices.AppendSeq(terms, strings.FieldsFuncSeq(r.labels, func(c rune) bool { return c == '\n' }))
}

// keepIndexed works off a backlog in at most half of the time, and leaves the rest to new records.
func (l *Ledger) keepIndexed(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		start, pause := time.Now(), indexEvery
		more, err := l.index(ctx, start.Add(-indexAfter))
		if err != nil && !failing && ctx.Err() == nil {
			l.log.Warn("the ledger's requests are not being indexed, so searches will grow slower", "error", err)
		}
		if failing = err != nil; more && !failing {
			pause = time.Since(start)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// index puts some requests from before a time in blocks, and reports whether there may be more.
func (l *Ledger) index(ctx context.Context, before time.Time) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	const unindexed = " WHERE id >= (SELECT high FROM indexed_requests) AND id < $1 ORDER BY id LIMIT "
	var due bool
	err = l.db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM late_requests) OR (SELECT id FROM requests"+unindexed+"1 OFFSET $2) IS NOT NULL",
		firstID(before), blockRows-1).Scan(&due)
	if err != nil || !due {
		return false, err
	}
	err = l.alone(ctx, func(tx *sql.Tx) error {
		const someLate = " WHERE id IN (SELECT id FROM late_requests ORDER BY id LIMIT $1)"
		late, err := l.readIndexed(ctx, tx, someLate, blockRows)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "DELETE FROM late_requests"+someLate, blockRows); err != nil {
			return err
		}
		rows, err := l.readIndexed(ctx, tx, unindexed+strconv.Itoa(indexRows), firstID(before))
		if err != nil {
			return err
		}
		more = len(late) == blockRows || len(rows) == indexRows
		if rows = rows[:len(rows)-len(rows)%blockRows]; len(rows) > 0 {
			if _, err := tx.ExecContext(ctx, "UPDATE indexed_requests SET high = $1", after(rows[len(rows)-1].id)); err != nil {
				return err
			}
		}
		return l.addBlocks(ctx, tx, slices.AppendSeq(slices.Collect(slices.Chunk(late, 1)), slices.Chunk(rows, blockRows)))
	})
	return more, err
}

// alone runs a transaction while no replica stores or scores a record. SQLite has one writer anyway.
func (l *Ledger) alone(ctx context.Context, do func(*sql.Tx) error) error {
	return l.transactUnder(ctx, "EXCLUSIVE", do)
}

// alongside runs a transaction beside those of other replicas, but not beside one that runs alone.
func (l *Ledger) alongside(ctx context.Context, do func(*sql.Tx) error) error {
	return l.transactUnder(ctx, "ROW EXCLUSIVE", do)
}

func (l *Ledger) transactUnder(ctx context.Context, lockMode string, do func(*sql.Tx) error) error {
	return l.db.Transact(ctx, func(tx *sql.Tx) error {
		if l.db.Shared {
			if _, err := tx.ExecContext(ctx, "LOCK TABLE late_requests IN "+lockMode+" MODE"); err != nil {
				return err
			}
		}
		return do(tx)
	})
}

func (l *Ledger) readIndexed(ctx context.Context, tx *sql.Tx, where string, arg any) (all []indexedRow, err error) {
	query := "SELECT id, labels, status, " + l.valueOf(Latency) + ", " + l.valueOf(Cost) + " FROM requests" + where
	err = database.Each(ctx, tx, query, []any{arg}, func(rows *sql.Rows) error {
		var r indexedRow
		err := rows.Scan(&r.id, &r.labels, &r.status, &r.latency, &r.cost)
		all = append(all, r)
		return err
	})
	return all, err
}

func (l *Ledger) addBlocks(ctx context.Context, tx *sql.Tx, blocks [][]indexedRow) error {
	var values []any
	for _, rows := range blocks {
		high, terms := after(rows[len(rows)-1].id), summarize(rows)
		for _, term := range slices.Sorted(maps.Keys(terms)) {
			e := terms[term]
			values = append(values, term, high, rows[0].id, e.latency.min, e.latency.second, e.latency.max, e.cost.min, e.cost.second, e.cost.max)
			for _, word := range e.members {
				values = append(values, word)
			}
		}
	}
	insert := l.inserter(tx, "request_blocks", blockColumns, "DO NOTHING")
	for chunk := range slices.Chunk(values, l.rowsPerInsert(blockColumns)*len(blockColumns)) {
		if _, err := insert.insert(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}
