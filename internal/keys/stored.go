package keys

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"net/http"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/database"
)

// firstKey is the milestone that keeps the gateway closed after its last key is deleted.
const firstKey = "first_key"

// Create stores a key. If it has no hash, Create makes its secret and returns it.
func (r *Ring) Create(ctx context.Context, key config.Key) (secret string, err error) {
	if key.Hash == [sha256.Size]byte{} {
		secret = newSecret(clientPrefix)
		key.Hash = sha256.Sum256([]byte(secret))
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	if err := r.replace(ctx, nil, &key); err != nil {
		return "", err
	}
	return secret, nil
}

// Update replaces a stored key by the new one that edit makes from it.
// The name and the secret stay.
func (r *Ring) Update(ctx context.Context, name string, edit func(*config.Key) (*config.Key, error)) (*config.Key, error) {
	return r.change(ctx, name, func(old *config.Key) (*config.Key, error) {
		key, err := edit(old)
		if err != nil {
			return nil, err
		}
		key.Name, key.Hash = old.Name, old.Hash
		return key, nil
	})
}

// Rotate gives a stored key a new secret. The old one stops working at once.
func (r *Ring) Rotate(ctx context.Context, name string) (key *config.Key, secret string, err error) {
	secret = newSecret(clientPrefix)
	key, err = r.change(ctx, name, func(old *config.Key) (*config.Key, error) {
		rotated := *old
		rotated.Hash = sha256.Sum256([]byte(secret))
		return &rotated, nil
	})
	if err != nil {
		return nil, "", err
	}
	return key, secret, nil
}

// Delete revokes a stored key.
func (r *Ring) Delete(ctx context.Context, name string) error {
	_, err := r.change(ctx, name, func(*config.Key) (*config.Key, error) { return nil, nil })
	return err
}

// change replaces a stored key by its successor, or by nothing if that is nil.
func (r *Ring) change(ctx context.Context, name string, successor func(*config.Key) (*config.Key, error)) (*config.Key, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	old, err := r.Get(name)
	if err != nil {
		return nil, err
	}
	if old.FromFile {
		return nil, chat.Errorf(http.StatusConflict, "key_read_only",
			"the key %q comes from the configuration; change it there and reload", name)
	}
	key, err := successor(old.Key)
	if err != nil {
		return nil, err
	}
	return key, r.replace(ctx, old.Key, key)
}

// replace swaps old for key in the database, and then in memory. Either may be nil.
func (r *Ring) replace(ctx context.Context, old, key *config.Key) error {
	next := r.current.Load().without(func(e Entry) bool { return e.Key == old })
	if key != nil {
		if err := next.add(Entry{Key: key}); err != nil {
			return err
		}
	}
	// A caller that hung up during the commit would leave memory behind the database.
	ctx = context.WithoutCancel(ctx)
	err := r.db.Transact(ctx, func(tx *sql.Tx) error {
		if old != nil {
			if _, err := tx.ExecContext(ctx, "DELETE FROM api_keys WHERE name = $1", old.Name); err != nil || key == nil {
				return err
			}
		}
		return insert(ctx, tx, key)
	})
	if err != nil {
		return fmt.Errorf("store the key: %w", err)
	}
	r.current.Store(next)
	return nil
}

func insert(ctx context.Context, tx *sql.Tx, key *config.Key) error {
	definition, err := key.MarshalJSON()
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO api_keys (name, sha256, definition) VALUES ($1, $2, $3)",
		key.Name, hex.EncodeToString(key.Hash[:]), string(definition))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO milestones (name) VALUES ($1) ON CONFLICT DO NOTHING", firstKey)
	return err
}

func load(ctx context.Context, db *database.DB) (*snapshot, error) {
	var used bool
	err := db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM milestones WHERE name = $1)", firstKey).Scan(&used)
	if err != nil {
		return nil, err
	}
	stored := newSnapshot(used)
	return stored, db.Each(ctx, "SELECT name, sha256, definition FROM api_keys", nil, func(rows *sql.Rows) error {
		var name, hexHash, definition string
		if err := rows.Scan(&name, &hexHash, &definition); err != nil {
			return err
		}
		key, err := config.ParseKey([]byte(definition))
		if err != nil {
			return fmt.Errorf("key %q: %w", name, err)
		}
		hash, err := hex.DecodeString(hexHash)
		if err != nil || len(hash) != sha256.Size {
			return fmt.Errorf("key %q: its hash is damaged", name)
		}
		key.Hash = [sha256.Size]byte(hash)
		return stored.add(Entry{Key: key})
	})
}
