package ledger

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"drover/internal/rawjson"
)

var requestColumns = []string{"id", "status", "labels", "record", "run_id", "reply_id", "latency", "cost"}

var errSomeStored = errors.New("some of the records are stored already")

// store adds the entries that are new, and their totals and their runs, in one transaction.
func (l *Ledger) store(ctx context.Context, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	attempt := func(rows int) error {
		return l.alongside(ctx, func(tx *sql.Tx) error {
			digests, err := anonymizeForgotten(ctx, tx, entries)
			if err != nil {
				return err
			}
			for _, digest := range digests {
				l.purges.again.Store(digest, nil)
			}
			fresh, err := l.insertRequests(ctx, tx, entries, rows)
			if err != nil {
				return err
			}
			if err := l.addRuns(ctx, tx, fresh.runs); err != nil {
				return err
			}
			if err := l.addTransfers(ctx, tx, fresh.transfers); err != nil {
				return err
			}
			return l.addTotals(ctx, tx, fresh.totals)
		})
	}
	err := attempt(l.rowsPerInsert(requestColumns))
	if errors.Is(err, errSomeStored) {
		// Only a row at a time tells which.
		return attempt(1)
	}
	return err
}

// batchSums is what a batch of requests adds to the tables that sum them.
type batchSums struct {
	totals    sums[series]
	runs      runSums
	transfers []transfer
}

// insertRequests inserts entries so many rows at a time, and sums those that were new.
func (l *Ledger) insertRequests(ctx context.Context, tx *sql.Tx, entries []entry, rows int) (*batchSums, error) {
	fresh := &batchSums{totals: sums[series]{}, runs: runSums{}}
	requests := l.inserter(tx, "requests", requestColumns, "DO NOTHING")
	var args []any
	var indexes []indexed
	var doc rawjson.Document
	var text []byte
	for chunk := range slices.Chunk(entries, rows) {
		args, indexes = args[:0], indexes[:0]
		for i := range chunk {
			e := &chunk[i]
			text = append(text[:0], e.json...)
			record, _ := doc.Parse(text) // A record that cannot be read is still stored.
			index := indexOf(e, record)
			indexes = append(indexes, index)
			if !utf8.ValidString(e.json) { // PostgreSQL would refuse a stray byte, and hold up every record behind it.
				e.json = strings.ToValidUTF8(e.json, "\uFFFD")
			}
			args = append(args, e.id, e.status, e.labels, e.json, index.runID, index.replyID, e.counts[latency], e.cost())
		}
		added, err := requests.insert(ctx, args)
		switch {
		case err != nil:
			return nil, err
		case added == len(chunk):
			for i := range chunk {
				fresh.totals.add(seriesOf(&chunk[i]), &chunk[i].counts)
				fresh.runs.add(indexes[i].run)
				fresh.transfers = append(fresh.transfers, indexes[i].transfers...)
			}
		case added > 0:
			return nil, errSomeStored
		}
	}
	return fresh, nil
}
