package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
)

// maxPageBytes ends a page early, since records may hold whole bodies.
const maxPageBytes = 8 << 20

// Search asks for a page of records.
type Search struct {
	Filter
	// Status is an HTTP status to match, or zero. Failed matches any from 400 up.
	Status int
	Failed bool
	// Run is a run's own id, or empty.
	Run string
	// Cursor is the previous page's Next.
	Cursor string
	// Limit is the most records to return, and at least 1.
	Limit int
}

// Page holds records as JSON, newest first.
type Page struct {
	Records []json.RawMessage `json:"data"`
	// Next is empty on the last page.
	Next string `json:"next_cursor,omitempty"`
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
	where := s.conditions()
	query := selectRecords + where.clause() + " ORDER BY id DESC LIMIT " + strconv.Itoa(s.Limit+1)
	page := Page{Records: []json.RawMessage{}}
	var last string
	var size int
	err := l.db.Report(ctx, query, where.args, func(rows *sql.Rows) error {
		if len(page.Records) == s.Limit || size > maxPageBytes {
			page.Next = last
			return nil
		}
		id, record, err := scanRecord(rows)
		page.Records, last, size = append(page.Records, record), id, size+len(record)
		return err
	})
	return page, err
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

func (s Search) conditions() (where conditions) {
	if s.Cursor != "" {
		where.add("id < ?", cleanLabel(s.Cursor))
	}
	if !s.From.IsZero() {
		where.add("id >= ?", firstID(s.From))
	}
	if !s.To.IsZero() {
		where.add("id < ?", firstID(s.To))
	}
	if s.Run != "" {
		where.add("run_id = ?", cleanLabel(s.Run))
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
	return where
}
