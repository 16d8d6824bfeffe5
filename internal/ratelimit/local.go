package ratelimit

import (
	"context"
	"maps"
	"sync"
	"time"

	"drover/internal/billing"
)

const (
	// Clients can invent end users, runs and model names, so idle ones are soon forgotten,
	// and sooner still once there are maxScopes.
	idleLife        = 10 * time.Minute
	crowdedIdleLife = time.Minute
	maxScopes       = 50_000
	// What the owner named stays longer, so that its budget outlasts an outage of the ledger.
	accountIdleLife = 7 * 24 * time.Hour
	sweepEvery      = 10 * time.Second
)

// localStore is the store of a single process.
type localStore struct {
	mu     sync.Mutex
	scopes map[scopeID]*counters
	swept  time.Time
	// sharers is how many stores spend from each budget without hearing of each other.
	sharers billing.Money
}

// counters is one scope's state.
type counters struct {
	requests, tokens         bucket
	inFlight, reservedTokens int
	admitted                 minuteCount
	pausedUntil, used        time.Time
	tally                    tally
	// reserved is kept without a budget too, in case one is added while calls run.
	reserved billing.Money
}

func newLocalStore() *localStore { return &localStore{scopes: map[scopeID]*counters{}, sharers: 1} }

func (ls *localStore) shareBudgets(among int) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.sharers = billing.Money(max(among, 1))
}

func (ls *localStore) admit(_ context.Context, claim *Claim) (verdict, error) {
	v := verdict{levels: make([]level, len(claim.Scopes))}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	now := time.Now()
	ls.measure(now, claim.Scopes, v.levels)
	granted, fits := claim.fits(v.levels)
	if !fits {
		return v, nil
	}
	for i := range claim.Scopes {
		s := &claim.Scopes[i]
		c := ls.scopes[s.id()]
		c.requests.take(now, s.requests())
		c.tokens.take(now, s.share(claim.Tokens))
		if !s.Counted {
			c.admitted.add(now)
		}
		c.inFlight++
		c.reservedTokens += s.share(claim.Tokens)
		c.reserved += granted
	}
	v.granted, v.lease = granted, &localLease{ls, claim.Scopes, claim.Tokens, granted, now}
	return v, nil
}

// adopt holds slots and money for a call that another store admitted, whether or not they are free.
func (ls *localStore) adopt(scopes []Scope, tokens int, granted billing.Money, made time.Time) lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	now := time.Now()
	for i := range scopes {
		s := &scopes[i]
		c := ls.use(now, s)
		c.tokens.resize(now, s.TPM)
		c.tokens.take(now, s.share(tokens))
		c.reservedTokens += s.share(tokens)
		c.inFlight++
		c.reserved += granted
	}
	return &localLease{ls, scopes, tokens, granted, made}
}

// forgetSpend has every budget seeded again.
func (ls *localStore) forgetSpend() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, c := range ls.scopes {
		c.tally = tally{}
	}
}

// localLease can count on its scopes' counters: none is evicted with a call in flight.
type localLease struct {
	store   *localStore
	scopes  []Scope
	tokens  int
	granted billing.Money
	made    time.Time
}

func (l *localLease) settle(tokens int, cost billing.Money) {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	now := time.Now()
	for i := range l.scopes {
		s := &l.scopes[i]
		c := l.store.scopes[s.id()]
		c.tokens.take(now, tokens-s.share(l.tokens))
		c.tally.charge(l.made, cost)
		c.inFlight--
		c.reservedTokens -= s.share(l.tokens)
		c.reserved -= l.granted
		c.used = now
	}
}

func (ls *localStore) read(_ context.Context, scopes []Scope) ([]level, error) {
	levels := make([]level, len(scopes))
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.measure(time.Now(), scopes, levels)
	return levels, nil
}

func (ls *localStore) seed(_ context.Context, s *Scope, since time.Time, spent billing.Money) error {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if t := &ls.use(time.Now(), s).tally; !t.seeded && t.counts(s) && t.start.Equal(since) {
		t.spent, t.fromLedger, t.seeded = t.spent+spent, spent, true
	}
	return nil
}

func (ls *localStore) pause(s *Scope, d time.Duration) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	now := time.Now()
	if c := ls.use(now, s); now.Add(d).After(c.pausedUntil) {
		c.pausedUntil = now.Add(d)
	}
}

// measure brings the scopes' counters up to the time and to their limits, and fills in levels.
func (ls *localStore) measure(now time.Time, scopes []Scope, levels []level) {
	for i := range scopes {
		s := &scopes[i]
		c := ls.use(now, s)
		c.requests.resize(now, s.RPM)
		c.tokens.resize(now, s.TPM)
		c.tally.follow(now, s)
		levels[i] = level{
			requests:       c.requests.held(now),
			tokens:         c.tokens.held(now),
			reservedTokens: float64(c.reservedTokens),
			inFlight:       c.inFlight,
			lastMinute:     c.admitted.at(now),
			spent:          c.tally.spent,
			reserved:       c.reserved,
			unseeded:       s.Budget != nil && !c.tally.seeded,
		}
		if s.Budget != nil {
			left := max(0, s.Budget.USD-c.tally.fromLedger)
			levels[i].othersShare = left - left/ls.sharers
		}
		if c.pausedUntil.After(now) {
			levels[i].pausedFor = c.pausedUntil.Sub(now)
		}
	}
}

// use returns a scope's counters. Only a new scope makes the map grow, so that is when to sweep.
func (ls *localStore) use(now time.Time, s *Scope) *counters {
	c := ls.scopes[s.id()]
	if c == nil {
		ls.sweep(now)
		c = new(counters)
		ls.scopes[s.id()] = c
	}
	c.used = now
	return c
}

// sweep forgets idle scopes that hold nothing but what the ledger can give back.
func (ls *localStore) sweep(now time.Time) {
	if now.Sub(ls.swept) < sweepEvery {
		return
	}
	ls.swept = now
	life := idleLife
	if len(ls.scopes) >= maxScopes {
		life = crowdedIdleLife
	}
	maps.DeleteFunc(ls.scopes, func(id scopeID, c *counters) bool {
		idle, named := now.Sub(c.used), id.kind == Key || id.kind == Team || id.kind < User && c.tally.seeded
		if idle < life || named && idle < accountIdleLife {
			return false
		}
		return c.inFlight == 0 && !c.pausedUntil.After(now) && c.requests.full(now) && c.tokens.full(now)
	})
}
