package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"slices"

	"drover/internal/database"
)

// blocksPerQuery bounds the blocks that a search holds. Tests lower it.
var blocksPerQuery = 4096

// finder looks for the first requests after a cursor that match a search.
type finder struct {
	*Ledger
	search Search
	from   cursor
	ids    span
	want   int
	// found is the best so far, in order.
	found []position
}

func (l *Ledger) find(ctx context.Context, s Search, from cursor, want int) ([]position, error) {
	f := finder{Ledger: l, search: s, from: from, ids: allIDs, want: want}
	if !s.From.IsZero() {
		f.ids.low = firstID(s.From)
	}
	if !s.To.IsZero() {
		f.ids.high = firstID(s.To)
	}
	switch {
	case from.id == "" || s.Sort != "":
	case from.back:
		f.ids.low = max(f.ids.low, after(from.id))
	default:
		f.ids.high = min(f.ids.high, from.id)
	}
	err := f.run(ctx)
	return f.found, err
}

// run reads in the order in which the indexer moves requests, and so misses none that is moved meanwhile.
func (f *finder) run(ctx context.Context) error {
	s := f.search
	if s.Teams != nil && len(s.Teams) == 0 {
		return nil
	}
	if s.Run != "" || s.Session != "" || len(s.terms()) == 0 && len(s.Ranges) == 0 && s.Sort == "" {
		return f.read(ctx, allIDs) // The table's own indexes serve these.
	}
	unindexed := allIDs
	if err := f.db.QueryRowContext(ctx, "SELECT high FROM indexed_requests").Scan(&unindexed.low); err != nil {
		return err
	}
	if err := f.read(ctx, unindexed); err != nil {
		return err
	}
	if err := f.readFrom(ctx, "(SELECT id AS late FROM late_requests) AS late CROSS JOIN requests", allIDs, "id = late"); err != nil {
		return err
	}
	for last := (block{}); ; {
		blocks, err := f.blocks(ctx, last)
		if err != nil {
			return err
		}
		seen := map[span]bool{} // A block is listed once for each of several teams.
		for _, b := range blocks {
			if seen[b.span] {
				continue
			}
			seen[b.span] = true
			if len(f.found) == f.want && f.from.order(b.best, f.found[f.want-1]) > 0 {
				return nil
			}
			if err := f.read(ctx, b.span); err != nil {
				return err
			}
		}
		if len(blocks) < blocksPerQuery {
			return nil
		}
		last = blocks[len(blocks)-1]
	}
}

func (f *finder) read(ctx context.Context, ids span) error { return f.readFrom(ctx, "requests", ids) }

// readFrom adds the matches among some requests to those found.
func (f *finder) readFrom(ctx context.Context, rows string, ids span, terms ...string) error {
	where := f.conditions(f.search)
	where.terms = append(where.terms, terms...)
	// SQLite narrows its reading by only one bound on each side.
	ids = ids.within(f.ids)
	where.add("id >= ?", ids.low)
	where.add("id < ?", ids.high)
	direction, later, sooner := f.from.sql()
	value, order := "0", "id "+direction
	if f.search.Sort != "" {
		value, order = f.valueOf(f.search.Sort), "1 "+direction+", "+order
		if f.from.id != "" {
			where.compare([]string{value, "id"}, later, f.from.value, f.from.id)
		}
		if len(f.found) == f.want {
			where.compare([]string{value, "id"}, sooner, f.found[f.want-1].value, f.found[f.want-1].id)
		}
	}
	query := fmt.Sprintf("SELECT %s, id FROM %s%s ORDER BY %s LIMIT %d", value, rows, where.clause(), order, f.want)
	err := database.Each(ctx, f.db, query, where.args, func(rows *sql.Rows) error {
		var p position
		err := rows.Scan(&p.value, &p.id)
		f.found = append(f.found, p)
		return err
	})
	slices.SortFunc(f.found, f.from.order)
	f.found = slices.Compact(f.found) // A late request's block lies within another.
	f.found = f.found[:min(len(f.found), f.want)]
	return err
}

// conditions is what a row of requests must meet, but for its id.
func (l *Ledger) conditions(s Search) (where conditions) {
	if s.Run != "" {
		where.add("run_id = ?", cleanLabel(s.Run))
	}
	if s.Session != "" {
		where.add("run_id IN (SELECT id FROM runs WHERE id = ? OR session = ? AND session <> id)", cleanLabel(s.Session))
	}
	if s.Status != 0 {
		where.add("status = ?", s.Status)
	}
	if s.Failed {
		where.add("status >= ?", http.StatusBadRequest)
	}
	for name, value := range s.Labels {
		where.addLabel(name, value)
	}
	where.addTeams(s.Teams)
	for m, r := range s.Ranges {
		where.terms = append(where.terms, l.valueOf(m)+where.bind(" BETWEEN ?", r.Min)+where.bind(" AND ?", r.Max))
	}
	return where
}
