package access

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"iter"
	"maps"
	"net/http"
	"slices"
	"time"

	"drover/internal/chat"
	"drover/internal/config"
)

// Snapshot is a configuration joined with the database's keys and teams. It never changes,
// so a request that keeps one sees its key, its team and the models as they stood together.
type Snapshot struct {
	Config *config.Config

	stored storedState
	teams  map[string]*config.Team
	byName map[string]*Entry
	byHash map[hashPrefix]*Entry
	// conflicts lists the stored keys and teams that do not fit Config.
	conflicts []conflict
	// hadKeys stays set after the last key has gone.
	hadKeys bool
}

// Entry is a key with its team, and where it comes from.
type Entry struct {
	Principal
	// FromFile marks a key of the configuration, which only a reload can change.
	FromFile bool
}

// Stranded reports that the key names a team which the gateway lacks. Such a
// key is refused, since it would otherwise spend outside the team's budget.
func (e Entry) Stranded() bool { return e.Key.Team != "" && e.Team == nil }

// hashPrefix finds the one candidate for a secret. The whole hash decides.
type hashPrefix [16]byte

// join makes a snapshot. Where a stored key or team has the name or the secret of one in the file, the file's wins.
func join(cfg *config.Config, stored storedState) *Snapshot {
	size := len(cfg.Keys) + len(stored.keys.rows)
	s := &Snapshot{
		Config: cfg, stored: stored, hadKeys: size > 0 || stored.keys.revision > 0,
		byName: make(map[string]*Entry, size), byHash: make(map[hashPrefix]*Entry, size),
	}
	s.joinTeams()
	entries := make([]Entry, 0, size) // One allocation holds them all.
	add := func(key *config.Key, fromFile bool) *Entry {
		team := s.teams[key.Team]
		entries = append(entries, Entry{Principal{Key: key.In(team), Team: team}, fromFile})
		entry := &entries[len(entries)-1]
		s.byName[key.Name], s.byHash[hashPrefix(key.Hash[:])] = entry, entry
		return entry
	}
	for _, key := range cfg.Keys {
		add(key, true)
	}
	for _, row := range stored.keys.rows {
		if other := s.clashesWith(row.value); other != nil {
			s.conflicts = append(s.conflicts, conflict{keyNamed(row.value), clash, other.Key.Name})
			continue
		}
		s.checkReferences(add(row.value, false))
	}
	return s
}

func (s *Snapshot) joinTeams() {
	s.teams = make(map[string]*config.Team, len(s.Config.Teams)+len(s.stored.teams.rows))
	for _, team := range s.Config.Teams {
		s.teams[team.Name] = team
	}
	for name, row := range s.stored.teams.rows {
		if s.teams[name] != nil {
			s.conflicts = append(s.conflicts, conflict{teamNamed(row.value), teamClash, name})
			continue
		}
		s.teams[name] = row.value
		s.checkPolicyNames(teamNamed(row.value), &row.value.Policy)
	}
}

// clashesWith returns the entry that has a key's name, else the one that has its secret, else nil.
func (s *Snapshot) clashesWith(key *config.Key) *Entry {
	return cmp.Or(s.byName[key.Name], s.byHash[hashPrefix(key.Hash[:])])
}

// Authenticate returns the owner of the first secret that is a key's, if that key may be used now.
func (s *Snapshot) Authenticate(secrets ...string) (Principal, *chat.Error) {
	for _, secret := range secrets {
		if entry, found := s.Lookup(secret); found {
			return entry.usable()
		}
	}
	return Principal{}, chat.Errorf(http.StatusUnauthorized, chat.CodeInvalidKey, "the API key is not valid")
}

// ActAs returns the principal of a key that a verified token stands for, if that key may be used now.
func (s *Snapshot) ActAs(name string) (Principal, *chat.Error) {
	entry := s.byName[name]
	if entry == nil {
		return Principal{}, chat.Errorf(http.StatusUnauthorized, chat.CodeInvalidKey, "the token acts as the key %q, which does not exist", name)
	}
	return entry.usable()
}

func (e Entry) usable() (Principal, *chat.Error) {
	switch {
	case expired(e.Key):
		return Principal{}, chat.Errorf(http.StatusUnauthorized, chat.CodeInvalidKey, "the API key has expired")
	case e.Stranded():
		return Principal{}, chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed,
			"the key %q is in the team %q, which the gateway lacks; an admin must restore the team, or change the key's", e.Key.Name, e.Key.Team)
	}
	return e.Principal, nil
}

func expired(key *config.Key) bool { return !key.Expires.IsZero() && !time.Now().Before(key.Expires) }

// Lookup finds the key that has this secret, whether or not it may be used.
func (s *Snapshot) Lookup(secret string) (Entry, bool) {
	var buffer [128]byte // Spares an allocation for a secret of the usual size.
	hash := sha256.Sum256(append(buffer[:0], secret...))
	entry := s.byHash[hashPrefix(hash[:])]
	if entry == nil || subtle.ConstantTimeCompare(entry.Key.Hash[:], hash[:]) != 1 {
		return Entry{}, false
	}
	return *entry, true
}

// HadKeys reports that a key was ever stored, or configured since the start.
func (s *Snapshot) HadKeys() bool { return s.hadKeys }

// Key finds a key by name, or returns a 404.
func (s *Snapshot) Key(name string) (Entry, error) {
	entry := s.byName[name]
	if entry == nil {
		return Entry{}, NoSuch("key", name)
	}
	return *entry, nil
}

// NoSuch is the 404 for a key or a team.
func NoSuch(noun, name string) error {
	return chat.Errorf(http.StatusNotFound, noun+"_not_found", "there is no %s named %q", noun, name)
}

// KeyETag changes with each change to one of the snapshot's keys.
func (s *Snapshot) KeyETag(key *config.Key) string { return s.stored.keys.etag(key.Name, key) }

// Keys yields every key, in no order.
func (s *Snapshot) Keys() iter.Seq[*Entry] { return maps.Values(s.byName) }

// SortedKeys returns every key, by name.
func (s *Snapshot) SortedKeys() []*Entry {
	return slices.SortedFunc(s.Keys(), func(a, b *Entry) int { return cmp.Compare(a.Key.Name, b.Key.Name) })
}
