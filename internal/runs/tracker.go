package runs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"drover/internal/cache"
)

const (
	entryVersion = 1
	// maxAlike bounds the conversations that are told apart while they have had the very same words.
	maxAlike = 16
)

// Tracker keeps live runs where every replica finds them. Each entry ends with the run's idle time.
type Tracker struct {
	// Ledger, and Standby while the store is away, serve keys with a session budget. Each may be nil.
	Ledger  Ledger
	Standby cache.Store

	store cache.Store
}

// NewTracker returns a tracker on store.
func NewTracker(store cache.Store) *Tracker { return &Tracker{store: store} }

// Keyed is a tracker's view for one client key, which sees no other's runs.
type Keyed struct {
	store cache.Store
	key   string
	idle  time.Duration
	// ledger is nil unless the key has a session budget.
	ledger Ledger
}

// For returns the runs of a key, which end after so much idle time.
func (t *Tracker) For(key string, idle time.Duration) Keyed {
	return Keyed{store: t.store, key: key, idle: idle}
}

// entry is what the store holds: a session's one run, or the conversations that have come to the same reply.
type entry struct {
	Version int    `json:"version"`
	Runs    []*Run `json:"runs"`
}

func (k Keyed) name(kind, id string) string {
	sum := sha256.Sum256([]byte(k.key + "\x00" + id))
	return "run:" + kind + ":" + hex.EncodeToString(sum[:16])
}

func encode(runs ...*Run) []byte {
	data, _ := json.Marshal(entry{entryVersion, runs}) // Runs hold nothing that could fail.
	return data
}

func decode(data []byte) []*Run {
	var e entry
	if json.Unmarshal(data, &e) != nil || e.Version != entryVersion {
		return nil
	}
	for _, run := range e.Runs {
		run.stored = true
	}
	return e.Runs
}

// OfSession returns a session's live run, or nil. That counts as activity.
func (k Keyed) OfSession(ctx context.Context, session string) (*Run, error) {
	values, err := k.store.GetMany(ctx, []string{k.name("session", session), k.name("failed", session)}, k.idle)
	if err != nil {
		return nil, err
	}
	found := decode(values[0])
	if len(found) == 0 {
		return k.Recorded(ctx, session)
	}
	found[0].Failed = string(values[1]) == found[0].ID
	return found[0], nil
}

// Peek returns a session's live run, or nil, and leaves its idle time running.
func (k Keyed) Peek(ctx context.Context, session string) (*Run, error) {
	data, err := k.store.Get(ctx, k.name("session", session))
	if found := decode(data); len(found) > 0 {
		return found[0], nil
	}
	return nil, err
}

// Save stores a session's run if it is new or has changed. If another request has
// started that session meanwhile, it returns that one's run, and otherwise its argument.
func (k Keyed) Save(ctx context.Context, run *Run) (*Run, error) {
	name := k.name("session", run.Session)
	if !run.stored {
		earlier, err := k.store.Add(ctx, name, encode(run), k.idle)
		if found := decode(earlier); len(found) > 0 {
			return found[0], nil
		}
		if earlier == nil {
			return run, err
		}
	} else if !run.changed {
		return run, nil
	}
	return run, k.store.Set(ctx, name, encode(run), k.idle)
}

// Await notes that a conversation has had a reply of this name, by which its next request is known.
func (k Keyed) Await(ctx context.Context, reply string, run *Run) error {
	name := k.name("reply", reply)
	earlier, err := k.store.Add(ctx, name, encode(run), k.idle)
	if earlier == nil {
		return err
	}
	alike := slices.DeleteFunc(decode(earlier), func(other *Run) bool { return other.ID == run.ID })
	return k.store.Set(ctx, name, encode(append(alike[max(0, len(alike)-maxAlike+1):], run)...), k.idle)
}

// After returns the conversation that has had a reply, or nil. Of several that have
// had the same, each is given out once, but for the last, which a retry must still find.
func (k Keyed) After(ctx context.Context, reply string) (*Run, error) {
	name := k.name("reply", reply)
	values, err := k.store.GetMany(ctx, []string{name}, k.idle)
	if err != nil {
		return nil, err
	}
	alike := decode(values[0])
	if len(alike) == 0 {
		return nil, nil
	}
	run, others := alike[len(alike)-1], alike[:len(alike)-1]
	if len(others) > 0 {
		if err := k.store.Set(ctx, name, encode(others...), k.idle); err != nil {
			return nil, err
		}
	}
	values, err = k.store.GetMany(ctx, []string{k.name("failed", run.Session)}, k.idle)
	run.Failed = err == nil && string(values[0]) == run.ID
	return run, err
}

// Fail notes that a run has had a score under PassMark.
func (k Keyed) Fail(ctx context.Context, session, runID string) error {
	// A late score of an earlier run of the session must not take the place of the live one's.
	live, err := k.Peek(ctx, session)
	if err != nil || live != nil && live.ID != runID {
		return err
	}
	return k.store.Set(ctx, k.name("failed", session), []byte(runID), k.idle)
}

// SetLatest notes a run's latest request, so that a replica can tell whether what it holds of the run is the last word.
func (k Keyed) SetLatest(ctx context.Context, runID, requestID string) error {
	return k.store.Set(ctx, k.name("latest", runID), []byte(requestID), 2*k.idle)
}

// WentOn reports whether a run has had a request after this one.
func (k Keyed) WentOn(ctx context.Context, runID, requestID string) (bool, error) {
	latest, err := k.store.Get(ctx, k.name("latest", runID))
	return latest != nil && string(latest) != requestID, err
}
