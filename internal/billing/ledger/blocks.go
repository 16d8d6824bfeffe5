package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"strings"

	"drover/internal/database"
)

// block may hold matches, of which none comes before best.
type block struct {
	span
	best position
}

// blocks lists those in which a request has all of the search's terms, the most promising first, from after last.
func (f *finder) blocks(ctx context.Context, last block) (blocks []block, err error) {
	tables, where := f.blockConditions()
	direction, later, _ := f.from.sql()
	edges, lastEdges := []string{"b0.high", "b0.low"}, []any{last.high, last.low}
	if f.from.back {
		edges, lastEdges = []string{"b0.low", "b0.high"}, []any{last.low, last.high}
	}
	value, order := "0", edges
	if f.search.Sort != "" {
		best, worst := f.bounds(len(tables), &where)
		value, order, lastEdges = best, append([]string{best}, edges...), append([]any{last.best.value}, lastEdges...)
		if f.from.id != "" {
			where.compare([]string{worst, edges[1]}, later+"=", f.from.value, f.from.id)
		}
	}
	if last != (block{}) {
		where.compare(order, later, lastEdges...)
	}
	query := fmt.Sprintf("SELECT %s, %s, b0.low, b0.high FROM %s%s ORDER BY %s %s LIMIT %d",
		value, edges[0], strings.Join(tables, " CROSS JOIN "), where.clause(), strings.Join(order, " "+direction+", "), direction, blocksPerQuery)
	err = database.Each(ctx, f.db, query, where.args, func(rows *sql.Rows) error {
		var b block
		err := rows.Scan(&b.best.value, &b.best.id, &b.low, &b.high)
		blocks = append(blocks, b)
		return err
	})
	return blocks, err
}

// blockConditions joins a block's rows for the search's terms, as b0, b1 and so on.
func (f *finder) blockConditions() (tables []string, where conditions) {
	terms := f.search.terms()
	if len(terms) == 0 {
		terms = [][]string{{anyTerm}}
	}
	for i, anyOf := range terms {
		b := fmt.Sprint("b", i)
		tables = append(tables, "request_blocks AS "+b)
		where.terms = append(where.terms, b+".term IN "+where.list(anyOf...))
		for m, r := range f.search.Ranges {
			where.add(b+".max_"+string(m)+" >= ?", r.Min)
			where.add(b+".min_"+string(m)+" <= ?", r.Max)
		}
		if i > 0 {
			where.terms = append(where.terms, b+".high = b0.high", b+".low = b0.low")
		}
	}
	where.add("b0.high > ?", f.ids.low)
	where.add("b0.low < ?", f.ids.high)
	if len(terms) > 1 {
		common := make([]string, memberWords)
		for word := range common {
			common[word] = "(" + strings.Join(ofEachTerm(len(terms), fmt.Sprint("members", word)), " & ") + ") <> 0"
		}
		where.terms = append(where.terms, "("+strings.Join(common, " OR ")+")")
	}
	return tables, where
}

// bounds is the SQL for the first and the last value, in the cursor's direction, that a block may still
// give of its requests that have so many terms. The first pages each take a block's greatest,
// so without the greatest but one, a later page would read every such block again.
func (f *finder) bounds(terms int, where *conditions) (best, worst string) {
	ceiling, floor := "{max}", "{min}"
	if f.from.id != "" {
		cursor := "(" + where.bind("?", f.from.value) + ", " + where.bind("?", f.from.id) + ")"
		if f.from.back {
			floor = "CASE WHEN ({second}, b0.high) <= " + cursor + " THEN {max} ELSE {min} END"
		} else {
			ceiling = "CASE WHEN ({max}, b0.low) >= " + cursor + " THEN {second} ELSE {max} END"
		}
	}
	ceiling, floor = f.tightest(terms, ceiling, "min", "LEAST"), f.tightest(terms, floor, "max", "GREATEST")
	if f.from.back {
		return floor, ceiling
	}
	return ceiling, floor
}

// tightest applies a function to a bound of each term, in which {max} stands for a column such as b0.max_cost.
func (f *finder) tightest(terms int, bound, inSQLite, inPostgres string) string {
	bounds, function := make([]string, terms), inSQLite
	for i := range bounds {
		bounds[i] = strings.NewReplacer("{", fmt.Sprintf("b%d.", i), "}", "_"+string(f.search.Sort)).Replace(bound)
	}
	if terms == 1 {
		return bounds[0]
	}
	if f.db.Shared {
		function = inPostgres
	}
	return function + "(" + strings.Join(bounds, ", ") + ")"
}

func ofEachTerm(terms int, column string) []string {
	columns := make([]string, terms)
	for i := range columns {
		columns[i] = fmt.Sprintf("b%d.%s", i, column)
	}
	return columns
}

// terms lists what a block must have: one term of each list. The likely rarest comes first, since SQLite joins in this order.
func (s Search) terms() (all [][]string) {
	labels := func(names ...Dimension) {
		for _, name := range names {
			if value, filtered := s.Labels[name]; filtered {
				all = append(all, []string{labelTerm(name, value)})
			}
		}
	}
	labels(User)
	if s.Status != 0 && s.Status != http.StatusOK {
		all = append(all, []string{statusTerm(s.Status)})
	}
	if s.Failed {
		all = append(all, []string{failedTerm})
	}
	labels(Tag, Task, Key, Prompt, Team)
	if s.Teams != nil {
		var anyOf []string
		for _, team := range s.Teams {
			anyOf = append(anyOf, labelTerm(Team, team))
		}
		all = append(all, anyOf)
	}
	labels(Model, Route, Provider, Tier)
	if s.Status == http.StatusOK {
		all = append(all, []string{statusTerm(s.Status)})
	}
	return all
}
