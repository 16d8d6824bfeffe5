package access

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"

	"drover/internal/config"
	"drover/internal/database"
)

// storedKeys is the database's keys at one revision. It never changes. Its zero value is a new database's.
type storedKeys struct {
	revision int64
	keys     map[string]*storedKey
	// unreadable names the rows that are not in keys.
	unreadable error
}

// storedKey is a row of api_keys, and the key that it holds.
type storedKey struct {
	hexHash, definition string
	key                 *config.Key
}

// refreshed returns the keys as the database has them now.
func (s storedKeys) refreshed(ctx context.Context, db *sql.DB) (storedKeys, error) {
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	var revision int64
	if err := db.QueryRowContext(ctx, "SELECT revision FROM key_revision").Scan(&revision); err != nil {
		return storedKeys{}, err
	}
	return s.at(ctx, db, revision)
}

// at returns the keys of a revision, which the caller has just read. Parsing costs
// far more than reading, so only the rows that differ from those of s are parsed.
func (s storedKeys) at(ctx context.Context, db database.Querier, revision int64) (storedKeys, error) {
	if revision == s.revision {
		return s, nil
	}
	next := storedKeys{revision: revision, keys: make(map[string]*storedKey, len(s.keys))}
	var name, hexHash, definition string
	err := database.Each(ctx, db, "SELECT name, sha256, definition FROM api_keys", nil, func(rows *sql.Rows) error {
		if err := rows.Scan(&name, &hexHash, &definition); err != nil {
			return err
		}
		if known := s.keys[name]; known != nil && known.hexHash == hexHash && known.definition == definition {
			next.keys[known.key.Name] = known
			return nil
		}
		key, err := parseRow(hexHash, definition)
		if err != nil {
			// Not wrapped: this is no answer to a client's request.
			next.unreadable = errors.Join(next.unreadable, fmt.Errorf("the stored key %q cannot be used: %s", name, err.Error()))
			return nil
		}
		next.keys[key.Name] = &storedKey{hexHash, definition, key}
		return nil
	})
	return next, err
}

func parseRow(hexHash, definition string) (*config.Key, error) {
	key, err := config.ParseKey([]byte(definition))
	if err != nil {
		return nil, err
	}
	hash, err := hex.DecodeString(hexHash)
	if err != nil || len(hash) != sha256.Size {
		return nil, errors.New("its hash is damaged")
	}
	key.Hash = [sha256.Size]byte(hash)
	return key, nil
}

// lock starts the next revision, and returns the keys before it. Other writers wait until tx ends.
func (s storedKeys) lock(ctx context.Context, tx *sql.Tx) (storedKeys, error) {
	var next int64
	if err := tx.QueryRowContext(ctx, "UPDATE key_revision SET revision = revision + 1 RETURNING revision").Scan(&next); err != nil {
		return storedKeys{}, err
	}
	return s.at(ctx, tx, next-1)
}

// write makes an edit to the keys that lock returned, and returns the next revision's.
func (s storedKeys) write(ctx context.Context, tx *sql.Tx, e edit) (storedKeys, error) {
	next := storedKeys{revision: s.revision + 1, keys: make(map[string]*storedKey, len(s.keys)+1), unreadable: s.unreadable}
	maps.Copy(next.keys, s.keys)
	if e.before != nil {
		delete(next.keys, e.before.Name)
		if _, err := tx.ExecContext(ctx, "DELETE FROM api_keys WHERE name = $1", e.before.Name); err != nil {
			return storedKeys{}, err
		}
	}
	if e.after == nil {
		return next, nil
	}
	definition, err := e.after.MarshalJSON()
	if err != nil {
		return storedKeys{}, err
	}
	row := &storedKey{hex.EncodeToString(e.after.Hash[:]), string(definition), e.after}
	next.keys[e.after.Name] = row
	_, err = tx.ExecContext(ctx, "INSERT INTO api_keys (name, sha256, definition) VALUES ($1, $2, $3)", e.after.Name, row.hexHash, row.definition)
	return next, err
}
