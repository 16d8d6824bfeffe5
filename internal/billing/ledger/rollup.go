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

// rollup is one level of detail in the totals. Clients invent users and tags,
// which multiply the rows, so most reports read a roll-up that omits them.
type rollup struct {
	id      int64
	seconds int64
	omits   []Dimension
}

// rollups runs from the smallest to the one that can answer anything. The ids are stored.
var rollups = [...]rollup{
	{1, daySeconds, []Dimension{User, Tag}},
	{2, hourSeconds, []Dimension{User, Tag}},
	{3, daySeconds, []Dimension{User}},
	{4, daySeconds, []Dimension{Model, Provider, Tier, Prompt, Tag}},
	{5, daySeconds, []Dimension{Tag}},
	{6, hourSeconds, nil},
}

// table is one of the two that hold totals.
type table struct {
	name    string
	rollups []rollup
	// labels counts those of Labels that it has.
	labels int

	columns       []string
	addOnConflict string
}

// Every request is in allTotals. One with a route or a task is also in routeTotals.
var (
	allTotals   = newTable("totals", tagLabel+1, rollups[:])
	routeTotals = newTable("route_totals", len(Labels), []rollup{rollups[0], rollups[1], rollups[2], rollups[len(rollups)-1]})
)

func newTable(name string, labels int, rollups []rollup) *table {
	key := slices.Concat([]string{"rollup_id", "start"}, labelColumns[:labels], []string{"repeated"})
	var updates []string
	for _, column := range countColumns {
		updates = append(updates, fmt.Sprintf("%[2]s = %[1]s.%[2]s + excluded.%[2]s", name, column))
	}
	return &table{
		name: name, rollups: rollups, labels: labels, columns: slices.Concat(key, countColumns[:]),
		addOnConflict: "(" + strings.Join(key, ", ") + ") DO UPDATE SET " + strings.Join(updates, ", "),
	}
}

func (r rollup) has(d Dimension) bool { return !slices.Contains(r.omits, d) }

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
func (t *table) rollUp(batch sums[series]) sums[cell] {
	cells := sums[cell]{}
	for s, sum := range batch {
		labels, tags := parseLabels(s.labels)
		if *sum == (counts{}) || t == routeTotals && labels[tagLabel+1]+labels[tagLabel+2] == "" {
			continue
		}
		clear(labels[t.labels:])
		for _, r := range t.rollups {
			c := cell{rollup: r.id, start: s.hour - s.hour%r.seconds, labels: labels}
			for _, d := range r.omits {
				c.labels[slices.Index(Labels[:], d)] = ""
			}
			if !r.has(Tag) {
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

func (l *Ledger) addTotals(ctx context.Context, tx *sql.Tx, batch sums[series]) error {
	if err := l.addTo(ctx, tx, allTotals, batch); err != nil {
		return err
	}
	return l.addTo(ctx, tx, routeTotals, batch)
}

func (l *Ledger) addTo(ctx context.Context, tx *sql.Tx, t *table, batch sums[series]) error {
	cells := t.rollUp(batch)
	upsert := l.inserter(tx, t.name, t.columns, t.addOnConflict)
	var args []any
	// Writers that lock rows in one order cannot deadlock.
	for chunk := range slices.Chunk(slices.SortedFunc(maps.Keys(cells), cell.compare), l.rowsPerInsert(t.columns)) {
		args = args[:0]
		for _, c := range chunk {
			args = append(args, c.rollup, c.start)
			for _, label := range c.labels[:t.labels] {
				args = append(args, label)
			}
			args = append(args, c.repeated)
			for _, n := range cells[c] {
				args = append(args, n)
			}
		}
		if _, err := upsert.insert(ctx, args); err != nil {
			return err
		}
	}
	return nil
}
