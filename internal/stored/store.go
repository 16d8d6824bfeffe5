// Package stored keeps the state of the Responses API, so that a request may name an earlier response or item by its id.
// The gateway keeps a copy of each response for a time. Of the ids that a provider holds, it also records whose they are.
package stored

import (
	"context"
	"net/http"
	"time"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/database"
	"drover/internal/rawjson"
)

const (
	// MaxBytes bounds what one process has stored, and shareBytes one client key's part of that.
	MaxBytes   = 128 << 20
	shareBytes = 32 << 20
	// maxHistory bounds one response with all that led to it. It is about two million tokens.
	maxHistory = 8 << 20
	// prefix holds the version of the entries.
	prefix = "stored_response:1:"
	// maxID is longer than any provider's ids.
	maxID = 256
)

// Store holds the responses of all client keys.
type Store struct {
	entries *cache.Bounded
	// Owners knows the ids that providers hold.
	Owners *Owners
}

// New returns a store whose copies are in entries, and whose record of owners is in db.
func New(entries cache.BulkStore, db *database.DB) *Store {
	return &Store{entries: cache.NewBounded(entries, prefix, shareBytes, MaxBytes), Owners: &Owners{db: db}}
}

// Bytes is what this process has stored, and counts against MaxBytes.
func (s *Store) Bytes() int { return s.entries.Bytes() }

// Client is the key that a request acts for.
type Client struct {
	Key string
	// TTL is how long what it stores or goes on with is kept. Zero keeps nothing.
	TTL time.Duration
	// Hold counts more bytes as the request's memory, or refuses them.
	Hold func(bytes int) *chat.Error
}

// Response is the gateway's copy of a response.
type Response struct {
	// Body is the response as its client got it.
	Body rawjson.Value
	// Account wrote it.
	Account chat.ProviderAccount
	input   history
	// after is the provider's response that came before the input, and inConversation says that one of its conversations did.
	after          string
	inConversation bool
}

// Whole reports whether the copy has all that led to the response.
func (r *Response) Whole() bool { return r.after == "" && !r.inConversation }

func responseName(id string) string { return "response:" + id }
func itemName(id string) string     { return "item:" + id }

func (r *Response) encode() []byte {
	w := new(rawjson.Writer).Object().Key("body").Value(r.Body).Key("after").String(r.after).Key("in_conversation").Bool(r.inConversation)
	w.Key("last_segment").String(r.input.last).Key("input_bytes").Int(r.input.bytes)
	return writeAccount(w, r.Account).EndObject().Bytes()
}

// Find returns the copy of one of a key's responses, or nil.
func (s *Store) Find(ctx context.Context, key, id string) (*Response, error) {
	if len(id) > maxID {
		return nil, nil
	}
	values, err := s.entries.Get(ctx, key, responseName(id))
	if err != nil {
		return nil, err
	}
	entry, _ := rawjson.Parse(values[0]) // What is broken is as good as gone.
	if !entry.Get("body").IsSet() {
		return nil, nil
	}
	return &Response{
		Body: entry.Get("body"), Account: readAccount(entry), after: entry.Get("after").String(), inConversation: entry.Get("in_conversation").Bool(),
		input: history{last: entry.Get("last_segment").String(), bytes: entry.Get("input_bytes").Int()},
	}, nil
}

// Delete removes a response and its output. Its input stays until it expires, since other responses may share it.
func (s *Store) Delete(ctx context.Context, key string, r *Response) error {
	var names []string
	for _, output := range r.Body.Get("output").Items() {
		names = append(names, itemName(idOf(output)))
	}
	return s.entries.Delete(ctx, key, append(names, responseName(idOf(r.Body)))...)
}

func idOf(v rawjson.Value) string { return v.Get("id").String() }

// ResponseNotFound is the error of the routes that name a response.
func ResponseNotFound(id string) *chat.Error {
	return chat.Errorf(http.StatusNotFound, "not_found", "Response with id '%.256s' not found.", id)
}

// PreviousNotFound is OpenAI's own error for a response that cannot be gone on from.
func PreviousNotFound(id string) *chat.Error {
	e := chat.Errorf(http.StatusBadRequest, "previous_response_not_found", "Previous response with id '%.256s' not found.", id)
	e.Param = "previous_response_id"
	return e
}

// ItemNotFound is the error for a reference to an item that the key does not have.
func ItemNotFound(id string) *chat.Error {
	e := chat.Errorf(http.StatusNotFound, "not_found", "Item with id '%.256s' not found.", id)
	e.Param = "input"
	return e
}
