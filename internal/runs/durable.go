package runs

import (
	"context"
	"time"

	"drover/internal/billing"
	"drover/internal/cache"
	"drover/internal/config"
)

// Ledger gives back a run that a tracker has lost. Each method returns a key's newest
// run that has had a request since a time, or nil, and its score if it has one.
type Ledger interface {
	RunNamed(ctx context.Context, key, name string, since time.Time) (run *billing.Run, score *float64, err error)
	RunWithReply(ctx context.Context, key, reply string, since time.Time) (run *billing.Run, score *float64, err error)
}

// Of is For, but a key with a session budget finds its runs whatever happens to the store: a new run would have a new budget.
func (t *Tracker) Of(key *config.Key, idle time.Duration) Keyed {
	k := t.For(key.Name, idle)
	if key.SessionBudget != nil {
		k.ledger = t.Ledger
		if t.Standby != nil {
			k.store = withStandby{t.store, t.Standby}
		}
	}
	return k
}

// ReplyName is what the ledger knows a reply by.
func (k Keyed) ReplyName(reply string) string { return k.name("reply", reply) }

// Recorded returns the live run that the ledger has under a session id or a run's own, or nil.
func (k Keyed) Recorded(ctx context.Context, name string) (*Run, error) {
	if k.ledger == nil {
		return nil, nil
	}
	return resumed(k.ledger.RunNamed(ctx, k.key, name, time.Now().Add(-k.idle)))
}

// RecordedAfter returns the live conversation that the ledger has with a reply, or nil.
func (k Keyed) RecordedAfter(ctx context.Context, reply string) (*Run, error) {
	if k.ledger == nil {
		return nil, nil
	}
	return resumed(k.ledger.RunWithReply(ctx, k.key, k.ReplyName(reply), time.Now().Add(-k.idle)))
}

func resumed(run *billing.Run, score *float64, err error) (*Run, error) {
	if run == nil {
		return nil, err
	}
	return &Run{Run: *run, Failed: score != nil && *score < PassMark}, nil
}

// withStandby turns to a second store whenever the first fails.
type withStandby struct {
	cache.Store
	standby cache.Store
}

func (s withStandby) Get(ctx context.Context, name string) ([]byte, error) {
	if value, err := s.Store.Get(ctx, name); err == nil {
		return value, nil
	}
	return s.standby.Get(ctx, name)
}

func (s withStandby) GetMany(ctx context.Context, names []string, life time.Duration) ([][]byte, error) {
	if values, err := s.Store.GetMany(ctx, names, life); err == nil {
		return values, nil
	}
	return s.standby.GetMany(ctx, names, life)
}

func (s withStandby) Add(ctx context.Context, name string, value []byte, life time.Duration) ([]byte, error) {
	if earlier, err := s.Store.Add(ctx, name, value, life); err == nil {
		return earlier, nil
	}
	return s.standby.Add(ctx, name, value, life)
}

func (s withStandby) Set(ctx context.Context, name string, value []byte, life time.Duration) error {
	if s.Store.Set(ctx, name, value, life) == nil {
		return nil
	}
	return s.standby.Set(ctx, name, value, life)
}
