package keys

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"drover/internal/config"
	"drover/internal/database"
)

// RefreshEvery is how soon a gateway learns of a key that a command or another replica has changed.
const RefreshEvery = time.Second

// Revision counts the changes to the stored keys that the ring knows of.
func (r *Ring) Revision() int64 { return r.current.Load().revision }

// Refresh takes in what commands and other replicas have changed. If the database fails, the
// keys stay as they are. A key that cannot be used here is left out and named
// in the error, so that it cannot hold up another's revocation.
func (r *Ring) Refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	seen := r.current.Load()
	var revision int64
	if err := r.db.QueryRowContext(ctx, "SELECT revision FROM key_revision").Scan(&revision); err != nil {
		return err
	}
	next, err := seen.at(ctx, r.db, revision)
	if err != nil {
		return err
	}
	// Reading took no lock. If a writer here got ahead, the next refresh starts from its work.
	r.changing.Lock()
	defer r.changing.Unlock()
	r.current.CompareAndSwap(seen, next)
	return next.leftOut
}

// at returns s with the stored keys of a revision, which the caller has just read.
func (s *snapshot) at(ctx context.Context, db database.Querier, revision int64) (*snapshot, error) {
	if revision == s.revision && s.leftOut == nil {
		return s, nil
	}
	next := s.without(func(e Entry) bool { return !e.FromFile })
	next.revision, next.used, next.leftOut = revision, s.used || revision > 0, nil
	return next, database.Each(ctx, db, "SELECT name, sha256, definition FROM api_keys ORDER BY name", nil, func(rows *sql.Rows) error {
		var name, hexHash, definition string
		if err := rows.Scan(&name, &hexHash, &definition); err != nil {
			return err
		}
		if err := next.addStored(hexHash, definition); err != nil {
			// Not wrapped: this is no answer to a client's request.
			next.leftOut = errors.Join(next.leftOut, fmt.Errorf("the stored key %q cannot be used: %s", name, err.Error()))
		}
		return nil
	})
}

func (s *snapshot) addStored(hexHash, definition string) error {
	key, err := config.ParseKey([]byte(definition))
	if err != nil {
		return err
	}
	hash, err := hex.DecodeString(hexHash)
	if err != nil || len(hash) != sha256.Size {
		return errors.New("its hash is damaged")
	}
	key.Hash = [sha256.Size]byte(hash)
	return s.add(Entry{Key: key})
}
