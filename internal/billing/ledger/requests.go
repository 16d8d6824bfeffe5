package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"drover/internal/database"
)

// Records may hold whole bodies, so few are read at once, and a page may end early.
const (
	recordsPerQuery = 16
	maxPageBytes    = 8 << 20
)

// Search asks for a page of records.
type Search struct {
	Filter
	// Status is an HTTP status to match, or zero. Failed matches any from 400 up.
	Status int
	Failed bool
	// Run is a run's own id, and Session that or the client's name for some runs. Either may be empty.
	Run, Session string
	// Ranges holds the values that a request must have.
	Ranges map[Measure]Range
	// Sort puts the greatest of a measure first. If it is empty, the newest come first.
	Sort Measure
	// Cursor is another page's Next or Prev.
	Cursor string
	// Limit is the most records to return, and at least 1.
	Limit int
}

// Page holds records as JSON, in the search's order.
type Page struct {
	Records []json.RawMessage `json:"data"`
	// Next is empty on the last page, and Prev on the first.
	Next string `json:"next_cursor,omitempty"`
	Prev string `json:"prev_cursor,omitempty"`
}

// Request returns one record's JSON, or a 404.
func (l *Ledger) Request(ctx context.Context, id string) (json.RawMessage, error) {
	return l.RequestIn(ctx, nil, id)
}

// RequestIn is Request among the records of some teams.
func (l *Ledger) RequestIn(ctx context.Context, teams Teams, id string) (json.RawMessage, error) {
	var where conditions
	where.add("id = ?", cleanLabel(id))
	where.addTeams(teams)
	_, record, err := scanRecord(l.db.QueryRowContext(ctx, selectRecords+where.clause(), where.args...))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, notFound(id)
	}
	return record, err
}

// Requests returns the page that s asks for.
func (l *Ledger) Requests(ctx context.Context, s Search) (Page, error) {
	page := Page{Records: []json.RawMessage{}}
	from, err := parseCursor(s.Cursor, s.Sort)
	if err != nil {
		return page, err
	}
	var found []position
	var shown int
	err = l.db.Reporting(ctx, func(ctx context.Context) (err error) {
		if found, err = l.find(ctx, s, from, s.Limit+1); err == nil {
			shown, err = l.fill(ctx, &page, found[:min(len(found), s.Limit)])
		}
		return err
	})
	if err != nil || shown == 0 {
		return page, err
	}
	if shown < len(found) {
		page.Next = cursor{found[shown-1], s.Sort, from.back}.String()
	}
	if from.id != "" {
		page.Prev = cursor{found[0], s.Sort, !from.back}.String()
	}
	if from.back {
		slices.Reverse(page.Records)
		page.Next, page.Prev = page.Prev, page.Next
	}
	return page, nil
}

// fill adds records to a page until it is full, and says how many of the positions it has covered.
func (l *Ledger) fill(ctx context.Context, page *Page, positions []position) (covered int, _ error) {
	size := 0
	for chunk := range slices.Chunk(positions, recordsPerQuery) {
		ids, records := make([]string, len(chunk)), map[string][]byte{}
		for i, p := range chunk {
			ids[i] = p.id
		}
		var where conditions
		query := selectRecords + " WHERE id IN " + where.list(ids...)
		err := database.Each(ctx, l.db, query, where.args, func(rows *sql.Rows) error {
			id, record, err := scanRecord(rows)
			records[id] = record
			return err
		})
		if err != nil {
			return covered, err
		}
		for _, id := range ids {
			if record, kept := records[id]; kept { // Its retention may just have ended.
				page.Records, size = append(page.Records, record), size+len(record)
			}
			if covered++; size > maxPageBytes {
				return covered, nil
			}
		}
	}
	return covered, nil
}

const selectRecords = "SELECT id, score, record FROM requests"

// scanRecord reads a row of selectRecords, and makes its score the record's last member.
func scanRecord(row interface{ Scan(...any) error }) (id string, record []byte, err error) {
	var score sql.NullInt64
	err = row.Scan(&id, &score, &record)
	if err == nil && score.Valid {
		record = fmt.Appendf(record[:len(record)-1], `,"feedback":%g}`, float64(score.Int64)/fullScore)
	}
	return id, record, err
}
