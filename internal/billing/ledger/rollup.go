package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	hourSeconds = 60 * 60
	daySeconds  = 24 * hourSeconds
)

// rollup is one level of detail in the totals. All have the labels that the
// configuration bounds. Clients invent users and tags, which multiply the rows,
// so most reports read a roll-up without them.
type rollup struct {
	id          int64
	seconds     int64
	users, tags bool
}

// rollups runs from the smallest to the one that can answer anything. The ids are stored.
var rollups = [...]rollup{
	{id: 1, seconds: daySeconds},
	{id: 2, seconds: hourSeconds},
	{id: 3, seconds: daySeconds, tags: true},
	{id: 4, seconds: daySeconds, users: true},
	{id: 5, seconds: hourSeconds, users: true, tags: true},
}

// series holds the requests of one hour that have the same labels.
type series struct {
	hour   int64
	labels string
}

func seriesOf(e *entry) series { return series{e.time - e.time%hourSeconds, e.labels} }

// cell is the primary key of a row of totals.
type cell struct {
	rollup, start int64
	labels        [len(Labels)]string
	// repeated is 1 under each of a request's tags but the first, so that a
	// report that ignores tags can count the request once.
	repeated int64
}

func (a cell) compare(b cell) int {
	return cmp.Or(cmp.Compare(a.rollup, b.rollup), cmp.Compare(a.start, b.start),
		slices.Compare(a.labels[:], b.labels[:]), cmp.Compare(a.repeated, b.repeated))
}

// rollUp spreads a batch over the cells of every roll-up.
func rollUp(batch sums[series]) sums[cell] {
	cells := sums[cell]{}
	for s, sum := range batch {
		labels, tags := parseLabels(s.labels)
		for _, r := range rollups {
			c := cell{rollup: r.id, start: s.hour - s.hour%r.seconds, labels: labels}
			if !r.users {
				c.labels[userLabel] = ""
			}
			if !r.tags {
				cells.add(c, sum)
				continue
			}
			for i, tag := range tags {
				c.labels[tagLabel], c.repeated = tag, oneIf(i > 0)
				cells.add(c, sum)
			}
		}
	}
	return cells
}

var upsertTotals = func() string {
	key := slices.Concat([]string{"rollup_id", "start"}, labelColumns[:], []string{"repeated"})
	var updates []string
	for _, column := range countColumns {
		updates = append(updates, fmt.Sprintf("%[1]s = totals.%[1]s + excluded.%[1]s", column))
	}
	return fmt.Sprintf("INSERT INTO totals (%[1]s, %[2]s) VALUES %[3]s ON CONFLICT (%[1]s) DO UPDATE SET %[4]s",
		strings.Join(key, ", "), strings.Join(countColumns[:], ", "),
		placeholders(1, len(key)+numCounts), strings.Join(updates, ", "))
}()

func addTotals(ctx context.Context, tx *sql.Tx, cells sums[cell]) error {
	upsert, err := tx.PrepareContext(ctx, upsertTotals)
	if err != nil {
		return err
	}
	defer upsert.Close()
	var args []any
	// Writers that lock rows in one order cannot deadlock.
	for _, c := range slices.SortedFunc(maps.Keys(cells), cell.compare) {
		args = append(args[:0], c.rollup, c.start)
		for _, label := range c.labels {
			args = append(args, label)
		}
		args = append(args, c.repeated)
		for _, n := range cells[c] {
			args = append(args, n)
		}
		if _, err := upsert.ExecContext(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
