package access

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/http"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/database"
)

var errNotFirst = errors.New("a key has been stored before")

// edit is a change to one stored key. before is nil for a new key, and after for a revoked one.
type edit struct{ before, after *config.Key }

// CreateKey stores a key. If it has no hash, CreateKey makes its secret and returns it.
func (s *Store) CreateKey(ctx context.Context, key config.Key) (secret string, err error) {
	return s.createKey(ctx, key, false)
}

// CreateFirstKey is CreateKey, unless any replica has ever stored a key. Then the secret is empty.
func (s *Store) CreateFirstKey(ctx context.Context, key config.Key) (secret string, err error) {
	secret, err = s.createKey(ctx, key, true)
	if errors.Is(err, errNotFirst) {
		return "", s.Refresh(ctx)
	}
	return secret, err
}

func (s *Store) createKey(ctx context.Context, key config.Key, onlyFirst bool) (secret string, err error) {
	if key.Hash == [sha256.Size]byte{} {
		secret = newSecret(clientPrefix)
		key.Hash = sha256.Sum256([]byte(secret))
	}
	_, err = s.commit(ctx, func(latest *Snapshot) (edit, error) {
		if onlyFirst && latest.stored.revision > 0 {
			return edit{}, errNotFirst
		}
		if err := latest.requireTeam(&key); err != nil {
			return edit{}, err
		}
		return edit{after: &key}, latest.requireUnique(&key)
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// UpdateKey replaces a stored key by the new one that update makes from it. The name and the secret stay.
func (s *Store) UpdateKey(ctx context.Context, name string, update func(*config.Key) (*config.Key, error)) (Entry, error) {
	return s.commit(ctx, func(latest *Snapshot) (edit, error) {
		before, err := latest.editableKey(name)
		if err != nil {
			return edit{}, err
		}
		after, err := update(before)
		if err != nil {
			return edit{}, err
		}
		after.Name, after.Hash = before.Name, before.Hash
		return edit{before, after}, latest.requireTeam(after)
	})
}

// RotateKey gives a stored key a new secret, even if it is stranded. The old one stops working at once.
func (s *Store) RotateKey(ctx context.Context, name string) (entry Entry, secret string, err error) {
	secret = newSecret(clientPrefix)
	entry, err = s.commit(ctx, func(latest *Snapshot) (edit, error) {
		before, err := latest.editableKey(name)
		if err != nil {
			return edit{}, err
		}
		after := *before
		after.Hash = sha256.Sum256([]byte(secret))
		return edit{before, &after}, nil
	})
	if err != nil {
		return Entry{}, "", err
	}
	return entry, secret, nil
}

// RevokeKey deletes a stored key.
func (s *Store) RevokeKey(ctx context.Context, name string) error {
	_, err := s.commit(ctx, func(latest *Snapshot) (edit, error) {
		before, err := latest.editableKey(name)
		return edit{before: before}, err
	})
	return err
}

// commit makes the edit that plan returns, in the database and then in the snapshot, and returns the key
// as it then stands. plan sees every replica's changes, and the configuration that the edit is joined with.
func (s *Store) commit(ctx context.Context, plan func(latest *Snapshot) (edit, error)) (Entry, error) {
	// A caller that hung up during the commit would leave the snapshot behind the database.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), database.Timeout)
	defer cancel()
	s.changing.Lock()
	defer s.changing.Unlock()
	var (
		current = s.Snapshot()
		planned edit
		written storedKeys
	)
	err := s.db.Transact(ctx, func(tx *sql.Tx) error {
		stored, err := current.stored.lock(ctx, tx)
		if err != nil {
			return err
		}
		planned, err = plan(current.withStored(stored))
		if err != nil {
			return err
		}
		written, err = stored.write(ctx, tx, planned)
		return err
	})
	if err != nil {
		return Entry{}, fmt.Errorf("store the key: %w", err)
	}
	next := current.withStored(written)
	s.publish(next)
	if planned.after == nil {
		return Entry{}, nil
	}
	return next.Key(planned.after.Name)
}

func (s *Snapshot) editableKey(name string) (*config.Key, error) {
	entry, err := s.Key(name)
	if entry.FromFile {
		return nil, chat.Errorf(http.StatusConflict, "key_read_only", "the key %q comes from the configuration; change it there and reload", name)
	}
	return entry.Key, err
}

func (s *Snapshot) requireTeam(key *config.Key) error {
	if key.Team != "" && s.Config.Team(key.Team) == nil {
		return chat.Invalid("team", "is %q, which is not among the configuration's teams", key.Team)
	}
	return nil
}

func (s *Snapshot) requireUnique(key *config.Key) error {
	other := s.clashesWith(key)
	switch {
	case other == nil:
		return nil
	case other.Key.Name == key.Name:
		return chat.Errorf(http.StatusConflict, "key_exists", "a key named %q exists already", key.Name)
	}
	return chat.Errorf(http.StatusConflict, "key_exists", "the key %q has that secret already", other.Key.Name)
}
