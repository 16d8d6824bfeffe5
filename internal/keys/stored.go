package keys

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/database"
)

var errNotFirst = errors.New("a key has been stored before")

// Create stores a key. If it has no hash, Create makes its secret and returns it.
func (r *Ring) Create(ctx context.Context, key config.Key) (secret string, err error) {
	return r.create(ctx, key, false)
}

// CreateFirst is Create, unless any replica has ever stored a key. Then the secret is empty.
func (r *Ring) CreateFirst(ctx context.Context, key config.Key) (secret string, err error) {
	if secret, err = r.create(ctx, key, true); errors.Is(err, errNotFirst) {
		return "", r.Refresh(ctx)
	}
	return secret, err
}

func (r *Ring) create(ctx context.Context, key config.Key, onlyFirst bool) (secret string, err error) {
	if key.Hash == [sha256.Size]byte{} {
		secret = newSecret(clientPrefix)
		key.Hash = sha256.Sum256([]byte(secret))
	}
	err = r.replace(ctx, func(s *snapshot) (_, _ *config.Key, err error) {
		if onlyFirst && s.revision > 0 {
			return nil, nil, errNotFirst
		}
		return nil, &key, nil
	})
	if err != nil {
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
func (r *Ring) change(ctx context.Context, name string, successor func(*config.Key) (*config.Key, error)) (key *config.Key, err error) {
	err = r.replace(ctx, func(s *snapshot) (_, _ *config.Key, err error) {
		old, err := s.get(name)
		if err != nil {
			return nil, nil, err
		}
		if old.FromFile {
			return nil, nil, chat.Errorf(http.StatusConflict, "key_read_only",
				"the key %q comes from the configuration; change it there and reload", name)
		}
		key, err = successor(old.Key)
		return old.Key, key, err
	})
	return key, err
}

// replace swaps the old key that choose picks for its new one, in the database
// and then in memory. Either may be nil. choose sees every replica's changes.
func (r *Ring) replace(ctx context.Context, choose func(*snapshot) (old, key *config.Key, err error)) error {
	// A caller that hung up during the commit would leave memory behind the database.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), database.Timeout)
	defer cancel()
	r.changing.Lock()
	defer r.changing.Unlock()
	var next *snapshot
	err := r.db.Transact(ctx, func(tx *sql.Tx) error {
		var revision int64
		if err := tx.QueryRowContext(ctx, "UPDATE key_revision SET revision = revision + 1 RETURNING revision").Scan(&revision); err != nil {
			return err
		}
		latest, err := r.current.Load().at(ctx, tx, revision-1)
		if err != nil {
			return err
		}
		old, key, err := choose(latest)
		if err != nil {
			return err
		}
		next = latest.without(func(e Entry) bool { return e.Key == old })
		next.revision = revision
		if old != nil {
			if _, err := tx.ExecContext(ctx, "DELETE FROM api_keys WHERE name = $1", old.Name); err != nil || key == nil {
				return err
			}
		}
		if err := next.add(Entry{Key: key}); err != nil {
			return err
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
	return err
}
