package ratelimit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"drover/internal/billing"
)

// SpentFunc returns what the ledger has recorded for an account since a time,
// which is zero for all time. It seeds a budget that the store does not know,
// so it must count records that are still on their way to the database.
type SpentFunc func(ctx context.Context, account billing.Account, since time.Time) (billing.Money, error)

const seedTimeout = 10 * time.Second

// ask puts a claim to the store, seeding its budgets if need be.
func (l *Limiter) ask(ctx context.Context, claim *Claim) (verdict, error) {
	for {
		v, err := l.store.admit(ctx, claim)
		if err != nil || v.lease != nil || seeded(v.levels) {
			return v, err
		}
		if err := l.seedAll(ctx, claim.Scopes, v.levels); err != nil {
			return verdict{}, err
		}
	}
}

// read returns the scopes' levels, seeding their budgets if need be.
func (l *Limiter) read(ctx context.Context, scopes []Scope) ([]level, error) {
	for {
		levels, err := l.store.read(ctx, scopes)
		if err != nil || seeded(levels) {
			return levels, err
		}
		if err := l.seedAll(ctx, scopes, levels); err != nil {
			return nil, err
		}
	}
}

func seeded(levels []level) bool {
	return !slices.ContainsFunc(levels, func(at level) bool { return at.unseeded })
}

func (l *Limiter) seedAll(ctx context.Context, scopes []Scope, levels []level) error {
	for i, s := range scopes {
		if !levels[i].unseeded {
			continue
		}
		if err := l.seed(ctx, s); err != nil {
			return fmt.Errorf("read the spend of %s: %w", &s, err)
		}
	}
	return nil
}

// seed reads the ledger once for all who ask together. The read outlives the
// caller that started it, whose hang-up must not fail the others.
func (l *Limiter) seed(ctx context.Context, s Scope) error {
	flight := fmt.Sprintf("%s %s %s", s.Kind, s.Budget.Period, s.Name)
	done := l.seeding.DoChan(flight, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), seedTimeout)
		defer cancel()
		since, _ := s.Budget.Period.Span(time.Now())
		spent, err := l.spent(ctx, s.Account, since)
		if err != nil {
			return nil, err
		}
		return nil, l.store.seed(ctx, &s, since, spent)
	})
	select {
	case result := <-done:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}
