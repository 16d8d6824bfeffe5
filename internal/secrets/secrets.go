// Package secrets gives every replica the same secret under a name: the one that
// is configured, or else one that is made once and kept in the database.
package secrets

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"sync"

	"drover/internal/database"
)

// Secret is a key for hashes.
type Secret []byte

// Sum returns a keyed hash of the texts. The first should name its purpose.
func (s Secret) Sum(texts ...string) []byte {
	mac := hmac.New(sha256.New, s)
	for _, text := range texts {
		fmt.Fprintf(mac, "%d:%s", len(text), text)
	}
	return mac.Sum(nil)
}

// Store reads each secret from the database once.
type Store struct {
	db   *database.DB
	read sync.Map // From a name to its Secret.
}

// New returns the store of a database.
func New(db *database.DB) *Store { return &Store{db: db} }

// Get returns configured, unless that is empty, and then the secret that is kept under a name.
func (s *Store) Get(ctx context.Context, name, configured string) (Secret, error) {
	if configured != "" {
		return Secret(configured), nil
	}
	if secret, ok := s.read.Load(name); ok {
		return secret.(Secret), nil
	}
	ctx, cancel := context.WithTimeout(ctx, database.Timeout)
	defer cancel()
	// The update changes nothing, but returns the row of a replica that came first.
	const keep = "INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = secrets.value RETURNING value"
	var value string
	if err := s.db.QueryRowContext(ctx, keep, name, rand.Text()+rand.Text()).Scan(&value); err != nil {
		return nil, fmt.Errorf("keep the secret %q: %w", name, err)
	}
	s.read.Store(name, Secret(value))
	return Secret(value), nil
}
