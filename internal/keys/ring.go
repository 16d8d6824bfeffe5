// Package keys knows the clients' keys, from the configuration and from the
// database. It keeps only their hashes.
package keys

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/database"
)

// Entry is a key and where it comes from.
type Entry struct {
	Key *config.Key
	// FromFile marks a key of the configuration, which only a reload can change.
	FromFile bool
}

// Ring holds every key in memory, so they work while the database is down.
type Ring struct {
	db *database.DB
	// changing orders the writers. Readers take no lock.
	changing sync.Mutex
	current  atomic.Pointer[snapshot]
}

// hashPrefix finds the one candidate for a secret. The whole hash decides.
type hashPrefix [16]byte

// snapshot is never changed once it is published.
type snapshot struct {
	byName map[string]Entry
	byHash map[hashPrefix]*config.Key
	// used stays set after the last key has gone.
	used bool
	// revision is that of the stored keys, and leftOut names those that cannot be used.
	revision int64
	leftOut  error
}

// Open loads the stored keys, and adds those of the configuration.
func Open(ctx context.Context, db *database.DB, fileKeys []*config.Key) (*Ring, error) {
	r := &Ring{db: db}
	r.current.Store(&snapshot{})
	if err := r.Refresh(ctx); err != nil {
		return nil, fmt.Errorf("load the stored keys: %w", err)
	}
	if err := r.SetFileKeys(fileKeys); err != nil {
		return nil, err
	}
	return r, nil
}

// Lookup finds the key that has this secret, expired or not. It must not be changed.
func (r *Ring) Lookup(secret string) (*config.Key, bool) {
	var buffer [128]byte // Spares an allocation for a secret of the usual size.
	hash := sha256.Sum256(append(buffer[:0], secret...))
	key := r.current.Load().byHash[hashPrefix(hash[:])]
	if key == nil || subtle.ConstantTimeCompare(key.Hash[:], hash[:]) != 1 {
		return nil, false
	}
	return key, true
}

// Empty reports that no key was ever stored, and none configured since the start.
func (r *Ring) Empty() bool { return !r.current.Load().used }

// List returns every key, sorted by name.
func (r *Ring) List() []Entry {
	return slices.SortedFunc(maps.Values(r.current.Load().byName), func(a, b Entry) int {
		return cmp.Compare(a.Key.Name, b.Key.Name)
	})
}

// Get finds a key by name, or returns a 404.
func (r *Ring) Get(name string) (Entry, error) { return r.current.Load().get(name) }

func (s *snapshot) get(name string) (Entry, error) {
	entry, ok := s.byName[name]
	if !ok {
		return Entry{}, chat.Errorf(http.StatusNotFound, "key_not_found", "there is no key named %q", name)
	}
	return entry, nil
}

// SetFileKeys replaces the configuration's keys. It changes nothing if one has
// the name or the secret of a stored key.
func (r *Ring) SetFileKeys(fileKeys []*config.Key) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	next := r.current.Load().without(func(e Entry) bool { return e.FromFile })
	for i, key := range fileKeys {
		if err := next.add(Entry{Key: key, FromFile: true}); err != nil {
			return fmt.Errorf("keys[%d] clashes with a key made through the admin API: %w", i, err)
		}
	}
	r.current.Store(next)
	return nil
}

// without copies s, except the entries that drop picks.
func (s *snapshot) without(drop func(Entry) bool) *snapshot {
	next := new(*s)
	next.byName, next.byHash = map[string]Entry{}, map[hashPrefix]*config.Key{}
	for _, entry := range s.byName {
		if !drop(entry) {
			next.put(entry)
		}
	}
	return next
}

func (s *snapshot) add(entry Entry) error {
	if _, taken := s.byName[entry.Key.Name]; taken {
		return chat.Errorf(http.StatusConflict, "key_exists", "a key named %q exists already", entry.Key.Name)
	}
	if other := s.byHash[hashPrefix(entry.Key.Hash[:])]; other != nil {
		return chat.Errorf(http.StatusConflict, "key_exists", "the key %q has that secret already", other.Name)
	}
	s.put(entry)
	return nil
}

func (s *snapshot) put(entry Entry) {
	s.byName[entry.Key.Name], s.byHash[hashPrefix(entry.Key.Hash[:])], s.used = entry, entry.Key, true
}
