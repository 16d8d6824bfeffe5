package stored

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"drover/internal/chat"
	"drover/internal/database"
)

const (
	// MaintainEvery is how often Maintain should run.
	MaintainEvery = 5 * time.Second
	// ownersKept is three times as long as OpenAI and Azure keep a response.
	ownersKept = 90 * 24 * time.Hour
	// recordTimeout is the most that a reply's end waits for the database.
	recordTimeout = time.Second
	// maxWaiting bounds the ids that wait in memory for the database.
	maxWaiting              = 100_000
	idsPerQuery, pruneBatch = 500, 5000
)

// Owners records, for each id that a provider holds, the client key that it belongs to and the account that has it.
type Owners struct {
	db *database.DB

	mu      sync.Mutex
	waiting []ownedID
	// away is set from a failed write until Maintain has caught up.
	away atomic.Bool
}

type ownedID struct {
	id, key string
	account chat.ProviderAccount
}

// Owner is what a key may know of an id. It is zero for an id that was never recorded.
type Owner struct {
	// Foreign says that the id is another key's. Otherwise Account holds it.
	Foreign bool
	Account chat.ProviderAccount
}

// record writes ids before their client gets the end of its reply. After a failure they wait for Maintain, as do
// all that follow, so that an outage delays no more replies.
func (o *Owners) record(ctx context.Context, key string, by chat.ProviderAccount, ids []string) {
	rows := make([]ownedID, len(ids))
	for i, id := range ids {
		rows[i] = ownedID{id, key, by}
	}
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	if o.away.Load() || o.insert(ctx, rows) != nil {
		o.away.Store(true)
		o.queue(rows...)
	}
}

// Claim gives its owner to an id in a stream that has not ended. So that no token waits for the database, Maintain writes it.
func (o *Owners) Claim(key string, by chat.ProviderAccount, id string) {
	if mayBeHeld(id) {
		o.queue(ownedID{id, key, by})
	}
}

func (o *Owners) queue(rows ...ownedID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = append(o.waiting, rows[:min(len(rows), maxWaiting-len(o.waiting))]...)
}

func (o *Owners) unwritten() []ownedID {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.waiting
}

func (o *Owners) insert(ctx context.Context, rows []ownedID) error {
	for batch := range slices.Chunk(rows, idsPerQuery) {
		values, args := make([]string, len(batch)), []any{time.Now().Unix()}
		for i, row := range batch {
			n := len(args)
			values[i] = fmt.Sprintf("($1, $%d, $%d, $%d, $%d)", n+1, n+2, n+3, n+4)
			args = append(args, row.id, row.key, row.account.Provider, row.account.Key)
		}
		statement := "INSERT INTO provider_ids (created, id, key_name, provider, account) VALUES " + strings.Join(values, ", ") + " ON CONFLICT DO NOTHING" //nolint:gosec // Only placeholders are joined.
		if _, err := o.db.ExecContext(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// Of returns the owners of those ids that are recorded, as key may know them.
func (o *Owners) Of(ctx context.Context, key string, ids ...string) (map[string]Owner, error) {
	owners := make(map[string]Owner, len(ids))
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !mayBeHeld(id) })
	if len(ids) == 0 {
		return owners, nil
	}
	note := func(row ownedID) {
		if row.key == key {
			owners[row.id] = Owner{Account: row.account}
		} else if owners[row.id] == (Owner{}) {
			owners[row.id] = Owner{Foreign: true}
		}
	}
	slices.Sort(ids)
	for _, row := range o.unwritten() {
		if _, wanted := slices.BinarySearch(ids, row.id); wanted {
			note(row)
		}
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return owners[id] != Owner{} })
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	for batch := range slices.Chunk(ids, idsPerQuery) {
		places, args := make([]string, len(batch)), make([]any, len(batch))
		for i, id := range batch {
			places[i], args[i] = fmt.Sprintf("$%d", i+1), id
		}
		query := "SELECT id, key_name, provider, account FROM provider_ids WHERE id IN (" + strings.Join(places, ", ") + ")"
		err := database.Each(ctx, o.db, query, args, func(rows *sql.Rows) error {
			var row ownedID
			err := rows.Scan(&row.id, &row.key, &row.account.Provider, &row.account.Key)
			note(row)
			return err
		})
		if err != nil {
			return owners, err
		}
	}
	return owners, nil
}

// Maintain writes the ids that wait, and deletes a batch of those that no provider still holds. Only one may run at a time.
func (o *Owners) Maintain(ctx context.Context) error {
	for rows := range slices.Chunk(o.unwritten(), idsPerQuery) {
		if err := o.writeWaiting(ctx, rows); err != nil {
			return err
		}
	}
	o.away.Store(false)
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	_, err := o.db.ExecContext(ctx, "DELETE FROM provider_ids WHERE created < $1 AND id IN (SELECT id FROM provider_ids WHERE created < $1 LIMIT $2)",
		time.Now().Add(-ownersKept).Unix(), pruneBatch)
	return err
}

func (o *Owners) writeWaiting(ctx context.Context, first []ownedID) error {
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	if err := o.insert(ctx, first); err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = o.waiting[len(first):]
	return nil
}
