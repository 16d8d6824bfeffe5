package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"net/http"

	"drover/internal/chat"
	"drover/internal/config"
)

var errNotFirst = errors.New("a key has been stored before")

// CreateKey stores a key. If it has no hash, CreateKey makes its secret and returns it.
func (s *Store) CreateKey(ctx context.Context, key config.Key, checks ...Precondition) (_ *Snapshot, secret string, _ error) {
	if key.Hash == [sha256.Size]byte{} {
		secret = newSecret(clientPrefix)
		key.Hash = sha256.Sum256([]byte(secret))
	}
	next, err := commit(ctx, s, keySchema, checks, func(latest *Snapshot) (edit[config.Key], error) {
		return edit[config.Key]{"create", key.Name, nil, &key}, cmp.Or(latest.requireTeam(&key), latest.requireGuards(&key.Policy), latest.requireUnique(&key))
	})
	if err != nil {
		return nil, "", err
	}
	return next, secret, nil
}

// CreateFirstKey is CreateKey, unless any replica has ever stored a key. Then the secret is empty.
func (s *Store) CreateFirstKey(ctx context.Context, key config.Key) (secret string, err error) {
	_, secret, err = s.CreateKey(ctx, key, func(latest *Snapshot) error {
		if latest.stored.keys.revision > 0 {
			return errNotFirst
		}
		return nil
	})
	if errors.Is(err, errNotFirst) {
		return "", s.Refresh(ctx)
	}
	return secret, err
}

// UpdateKey replaces a stored key by the new one that update makes from it. The name and the secret stay.
func (s *Store) UpdateKey(ctx context.Context, name string, update func(*Snapshot, *config.Key) (*config.Key, error), checks ...Precondition) (*Snapshot, error) {
	return commit(ctx, s, keySchema, checks, func(latest *Snapshot) (e edit[config.Key], _ error) {
		before, err := latest.editableKey(name)
		if err != nil {
			return e, err
		}
		after, err := update(latest, before)
		if err != nil {
			return e, err
		}
		after.Name, after.Hash = before.Name, before.Hash
		return edit[config.Key]{"update", name, before, after}, cmp.Or(latest.requireTeam(after), latest.requireGuards(&after.Policy))
	})
}

// RotateKey gives a stored key a new secret, even if it is stranded. The old one stops working at once.
func (s *Store) RotateKey(ctx context.Context, name string, checks ...Precondition) (_ *Snapshot, secret string, _ error) {
	secret = newSecret(clientPrefix)
	next, err := commit(ctx, s, keySchema, checks, func(latest *Snapshot) (e edit[config.Key], _ error) {
		before, err := latest.editableKey(name)
		if err != nil {
			return e, err
		}
		after := *before
		after.Hash = sha256.Sum256([]byte(secret))
		return edit[config.Key]{"rotate", name, before, &after}, nil
	})
	if err != nil {
		return nil, "", err
	}
	return next, secret, nil
}

// RevokeKey deletes a stored key.
func (s *Store) RevokeKey(ctx context.Context, name string, checks ...Precondition) error {
	_, err := commit(ctx, s, keySchema, checks, func(latest *Snapshot) (edit[config.Key], error) {
		before, err := latest.editableKey(name)
		return edit[config.Key]{"revoke", name, before, nil}, err
	})
	return err
}

func readOnly(noun, name string) error {
	return chat.Errorf(http.StatusConflict, noun+"_read_only", "the %s %q comes from the configuration; change it there and reload", noun, name)
}

func (s *Snapshot) editableKey(name string) (*config.Key, error) {
	entry, err := s.Key(name)
	if entry.FromFile {
		return nil, readOnly("key", name)
	}
	return entry.Key, err
}

func (s *Snapshot) requireTeam(key *config.Key) error {
	if key.Team != "" && s.teams[key.Team] == nil {
		return chat.Invalid("team", "is %q, which is not among the configuration's teams or the database's", key.Team)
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
