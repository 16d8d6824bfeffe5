package ratelimit

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"drover/internal/billing"
	"drover/internal/redisconn"
)

// ErrOutage is the error while Redis is unavailable, for a store that is set to refuse.
var ErrOutage = errors.New("the limits are in Redis, which is unavailable")

// RedisOptions says how a replica shares its limits.
type RedisOptions struct {
	// Lease is how long a dead replica's slots and reservations last.
	Lease time.Duration
	// Refuse admits nobody during an outage. Otherwise the replica applies the limits by itself.
	Refuse bool
	// Replicas is the least number among which a budget is shared in an outage.
	Replicas int
}

// Redis is the store that replicas share.
type Redis struct {
	RedisOptions
	conn    *redisconn.Conn
	replica string
	ids     atomic.Uint64
	lists   scopeLists
	batches redisconn.Batcher[[]step]
	// layout is set once, before inOutage is first cleared.
	layout layout
	// local stands in for Redis while inOutage is set: from a failure until Redis has caught up.
	local    *localStore
	inOutage atomic.Bool
	replicas replicaCount

	stop    context.CancelFunc
	keeping sync.WaitGroup

	mu      sync.Mutex
	running map[*call]struct{}
	// recent holds the latest settlements that Redis has confirmed, oldest first.
	recent []settlement
	// unconfirmed holds the settlements that Redis has not confirmed, and outageSpend the spend of calls that it never saw.
	unconfirmed []settlement
	outageSpend outageSpend
}

// NewRedis returns a store on conn. It renews its leases until it is closed.
func NewRedis(conn *redisconn.Conn, options RedisOptions) *Redis {
	r := &Redis{RedisOptions: options, conn: conn, replica: rand.Text()[:12], local: newLocalStore(), running: map[*call]struct{}{}, outageSpend: outageSpend{}}
	r.batches.Send, r.batches.MaxSize = r.send, maxBatch
	r.inOutage.Store(!r.findLayout())
	r.local.shareBudgets(r.Replicas)
	r.countReplicas()
	var ctx context.Context
	ctx, r.stop = context.WithCancel(context.Background())
	r.keeping.Go(func() { r.keep(ctx) })
	return r
}

// Limiter returns a Limiter that keeps its state in r.
func (r *Redis) Limiter(spent SpentFunc) *Limiter { return newLimiter(r, spent) }

// Up reports whether the limits are being shared.
func (r *Redis) Up() bool { return r.conn.Up() && !r.inOutage.Load() }

// Close stops the renewing, and makes a last try at what is owed.
func (r *Redis) Close() {
	r.stop()
	r.keeping.Wait()
	if r.findLayout() {
		r.sendMissed()
	}
	r.leaveReplicas()
}

// call is one claim's stay in the store, and its lease.
type call struct {
	store   *Redis
	id      string
	scopes  []Scope
	tokens  int
	granted billing.Money
	made    time.Time

	// The store's mutex guards these. sent says that Redis may hold a lease for the call.
	sent  bool
	local lease
}

func (r *Redis) newCall(scopes []Scope, tokens int, made time.Time) *call {
	return &call{store: r, id: r.replica + strconv.FormatUint(r.ids.Add(1), 36), scopes: r.lists.shared(scopes), tokens: tokens, made: made}
}

func (r *Redis) admit(ctx context.Context, claim *Claim) (verdict, error) {
	if !r.inOutage.Load() {
		c, v := r.newCall(claim.Scopes, claim.Tokens, time.Now()), verdict{levels: make([]level, len(claim.Scopes))}
		c.sent = true
		granted, fits, err := r.take(c, claim, v.levels)
		if err == nil {
			if fits {
				v.granted = granted
				r.begin(c, &v)
			}
			return v, nil
		}
		r.fallBack(settlement{call: c, ended: time.Now()}) // The script may yet run, and must then be undone.
	}
	if r.Refuse {
		return verdict{}, ErrOutage
	}
	v, err := r.local.admit(ctx, claim)
	if v.lease != nil {
		c := r.newCall(claim.Scopes, claim.Tokens, time.Now())
		c.local = v.lease
		r.begin(c, &v)
	}
	return v, err
}

func (r *Redis) begin(c *call, v *verdict) {
	c.granted, v.lease = v.granted, c
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[c] = struct{}{}
	if r.inOutage.Load() {
		r.adopt(c)
	}
}

func (c *call) settle(tokens int, cost billing.Money) {
	r, s := c.store, settlement{call: c, tokens: tokens, cost: cost, ended: time.Now()}
	if r.end(s) {
		return
	}
	if r.run(r.everywhere(s.step())) != nil {
		r.fallBack(s)
		return
	}
	r.remember(s)
}

// end takes a call off the running list. It reports whether the settlement has been put off until Redis returns.
func (r *Redis) end(s settlement) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.running, s.call)
	if s.call.local != nil {
		s.call.local.settle(s.tokens, s.cost)
	}
	switch {
	case !r.inOutage.Load():
		return false
	case s.call.sent:
		r.unconfirmed = append(r.unconfirmed, s)
	default:
		r.outageSpend.add(s)
	}
	return true
}

func (r *Redis) read(ctx context.Context, scopes []Scope) ([]level, error) {
	levels := make([]level, 0, len(scopes))
	for chunk := range slices.Chunk(scopes, sendChunk) {
		if r.inOutage.Load() {
			break
		}
		s := step{verb: readVerb, call: &call{scopes: chunk, made: time.Now()}, levels: make([]level, len(chunk))}
		if r.run(r.everywhere(s)) != nil {
			r.fallBack()
			break
		}
		levels = append(levels, s.levels...)
	}
	switch {
	case len(levels) == len(scopes):
		return levels, nil
	case r.Refuse:
		return nil, ErrOutage
	}
	return r.local.read(ctx, scopes)
}

func (r *Redis) seed(ctx context.Context, s *Scope, since time.Time, spent billing.Money) error {
	if r.inOutage.Load() {
		return r.local.seed(ctx, s, since, spent)
	}
	dollars, nanos := inDollars(spent)
	if r.run(r.everywhere(step{verb: seedVerb, call: &call{scopes: []Scope{*s}, made: since}, values: [4]int64{dollars, nanos}})) != nil {
		r.fallBack() // The caller asks again, and so meets the outage.
	}
	return nil
}

func (r *Redis) pause(s *Scope, d time.Duration) {
	r.local.pause(s, d)
	pause := step{verb: pauseVerb, call: &call{scopes: []Scope{*s}}, values: [4]int64{d.Milliseconds()}}
	if !r.inOutage.Load() && r.run(r.everywhere(pause)) != nil {
		r.fallBack()
	}
}
