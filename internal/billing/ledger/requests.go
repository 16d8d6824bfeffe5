package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"drover/internal/chat"
)

// maxPageBytes ends a page early, since records may hold whole bodies.
const maxPageBytes = 8 << 20

// Search asks for a page of records.
type Search struct {
	Filter
	// Status is an HTTP status to match, or zero. Failed matches any from 400 up.
	Status int
	Failed bool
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
	var record []byte
	err := l.db.QueryRowContext(ctx, "SELECT record FROM requests WHERE id = $1", cleanLabel(id)).Scan(&record)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, chat.Errorf(http.StatusNotFound, "request_not_found", "the ledger has no request %q", id)
	}
	return record, err
}

// Requests returns the page that s asks for.
func (l *Ledger) Requests(ctx context.Context, s Search) (Page, error) {
	where := s.conditions()
	query := "SELECT id, record FROM requests" + where.clause() + " ORDER BY id DESC LIMIT " + strconv.Itoa(s.Limit+1)
	page := Page{Records: []json.RawMessage{}}
	var last string
	var size int
	err := l.db.Each(ctx, query, where.args, func(rows *sql.Rows) error {
		if len(page.Records) == s.Limit || size > maxPageBytes {
			page.Next = last
			return nil
		}
		var record []byte
		err := rows.Scan(&last, &record)
		page.Records, size = append(page.Records, record), size+len(record)
		return err
	})
	return page, err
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
	if s.Status != 0 {
		where.add("status = ?", s.Status)
	}
	if s.Failed {
		where.add("status >= ?", http.StatusBadRequest)
	}
	for name, value := range s.Labels {
		// The one exact search for a substring that both databases have.
		where.add("replace(labels, ?, '') <> labels", labelLine(name, value))
	}
	return where
}
