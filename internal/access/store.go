package access

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"drover/internal/audit"
	"drover/internal/config"
	"drover/internal/database"
)

// RefreshEvery is how soon a gateway learns of a key that a command or another replica has changed.
const RefreshEvery = time.Second

// Store holds the current snapshot, and is the only way to another: by a reload, a change
// to a key or a team, or a refresh. Reading needs no database, so keys work while that is down.
type Store struct {
	// Audit has an entry for each change that the store makes.
	Audit *audit.Log

	db  *database.DB
	log *slog.Logger
	// changing orders the writers, so that a key is never checked against a
	// configuration that is being replaced. Readers take no lock.
	changing sync.Mutex
	current  atomic.Pointer[Snapshot]
}

// Open joins a configuration with the stored keys. A stranded key is logged, and does not stop it.
func Open(ctx context.Context, db *database.DB, cfg *config.Config, log *slog.Logger) (*Store, error) {
	stored, err := storedState{}.refreshed(ctx, db.Urgent)
	if err != nil {
		return nil, fmt.Errorf("load the stored keys: %w", err)
	}
	first := join(cfg, stored)
	if err := first.leftOut(); err != nil {
		return nil, err
	}
	s := &Store{Audit: audit.New(db, log), db: db, log: log}
	s.current.Store(&Snapshot{})
	s.publish(first)
	return s, nil
}

// Snapshot returns the current one.
func (s *Store) Snapshot() *Snapshot { return s.current.Load() }

// Refresh takes in what commands and other replicas have changed. If the database fails, the
// keys stay as they are. A key that cannot be used here is left out and named
// in the error, so that it cannot hold up another's revocation.
func (s *Store) Refresh(ctx context.Context) error {
	seen := s.Snapshot()
	stored, err := seen.stored.refreshed(ctx, s.db.Urgent)
	if err != nil {
		return err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	// Reading took no lock. If a writer here got ahead, the next refresh starts from its work.
	if s.Snapshot() == seen {
		s.publish(seen.withStored(stored))
	}
	return s.Snapshot().leftOut()
}

// Reload replaces the configuration, unless that would break a key which the database holds
// now. prepare runs once cfg is accepted, and before any request sees it.
func (s *Store) Reload(ctx context.Context, cfg *config.Config, prepare func()) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	current := s.Snapshot()
	stored, outage := current.stored.refreshed(ctx, s.db.Urgent)
	if outage != nil {
		// An outage must not hold up a new certificate or provider, which can strand no key.
		i := slices.IndexFunc(current.Config.Teams, func(t *config.Team) bool { return cfg.Team(t.Name) == nil })
		if i >= 0 {
			return fmt.Errorf("the team %q cannot be removed while the database cannot say which keys are in it: %w", current.Config.Teams[i].Name, outage)
		}
		stored = current.stored
	}
	next := join(cfg, stored)
	// What was broken before is not this reload's doing, and must not block it.
	broken := next.conflictsSince(current.withStored(stored))
	if len(broken) > 0 {
		return fmt.Errorf("the configuration would break keys or teams made through the admin API; change or remove them first: %s", describe(broken))
	}
	prepare()
	s.publish(next)
	if change := reloadChange(current.Config, cfg); outage != nil {
		s.Audit.Missed(ctx, change, outage)
	} else {
		s.Audit.Record(ctx, change)
	}
	return nil
}

// withStored returns s if its stored keys and teams are of the same revisions, and otherwise joins its configuration with these.
func (s *Snapshot) withStored(stored storedState) *Snapshot {
	if stored.keys.revision == s.stored.keys.revision && stored.teams.revision == s.stored.teams.revision {
		return s
	}
	return join(s.Config, stored)
}

// publish makes next current, and logs each missing team or model once. The caller holds changing.
func (s *Store) publish(next *Snapshot) {
	previous := s.Snapshot()
	if next == previous {
		return
	}
	next.hadKeys = next.hadKeys || previous.hadKeys
	fresh := next.conflictsSince(previous)
	if stranded := ofKind(fresh, missingTeam); len(stranded) > 0 {
		s.log.Error("stranded keys are refused until their team is restored or changed", "keys", describe(stranded))
	}
	if lacking := ofKind(fresh, missingSummaryModel); len(lacking) > 0 {
		s.log.Warn("the gateway will choose the model for some keys' summaries", "keys", describe(lacking))
	}
	if unguarded := ofKind(fresh, missingGuard); len(unguarded) > 0 {
		s.log.Error("model calls of some keys are refused until their guard is restored or taken off them", "keys", describe(unguarded))
	}
	s.current.Store(next)
}
