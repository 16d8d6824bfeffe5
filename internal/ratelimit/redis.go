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

	"github.com/redis/go-redis/v9"

	"drover/internal/billing"
	"drover/internal/redisconn"
)

// readBatch is how many scopes one script reads, so that a long report does not hold Redis up.
const readBatch = 64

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
	// settledKey lists the calls whose settling Redis must not repeat.
	settledKey string
	// local stands in for Redis while inOutage is set: from a failure until Redis has caught up.
	local    *localStore
	inOutage atomic.Bool
	replicas replicaCount

	stop    context.CancelFunc
	keeping sync.WaitGroup

	mu      sync.Mutex
	running map[*call]struct{}
	// confirmed holds the ids of settlements that will not be sent again, which Redis can forget.
	confirmed []any
	// unconfirmed holds the settlements that Redis has not confirmed, and outageSpend the spend of calls that it never saw.
	unconfirmed []settlement
	outageSpend outageSpend
}

// NewRedis returns a store on conn. It renews its leases until it is closed.
func NewRedis(conn *redisconn.Conn, options RedisOptions) *Redis {
	r := &Redis{RedisOptions: options, conn: conn, replica: rand.Text()[:12], local: newLocalStore(), running: map[*call]struct{}{}, outageSpend: outageSpend{}}
	r.settledKey = keyPrefix + "settled:" + r.replica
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
	r.sendMissed()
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
	return &call{store: r, id: r.replica + strconv.FormatUint(r.ids.Add(1), 36), scopes: scopes, tokens: tokens, made: made}
}

// run takes no context: a caller that left early would not learn what the script took.
func (r *Redis) run(c command) *redis.Cmd {
	return c.script.Run(context.Background(), r.conn.Batched, c.keys, c.args...)
}

func (r *Redis) admit(ctx context.Context, claim *Claim) (verdict, error) {
	if !r.inOutage.Load() {
		c := r.newCall(claim.Scopes, claim.Tokens, time.Now())
		c.sent = true
		reply := r.run(r.command(admitScript, c, [3]int64{int64(claim.Full), int64(claim.Reduced), int64(claim.Least)}))
		v, fits, err := parseVerdict(reply, len(claim.Scopes))
		if err == nil {
			if fits {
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
	r, s := c.store, settlement{c, tokens, cost, time.Now()}
	if r.end(s) {
		return
	}
	if r.run(s.command()).Err() != nil {
		r.fallBack(s)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.confirmed = append(r.confirmed, c.id)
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
	for batch := range slices.Chunk(scopes, readBatch) {
		if r.inOutage.Load() {
			break
		}
		v, _, err := parseVerdict(r.run(r.command(readScript, &call{scopes: batch, made: time.Now()}, [3]int64{})), len(batch))
		if err != nil {
			r.fallBack()
			break
		}
		levels = append(levels, v.levels...)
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
	if r.run(r.command(seedScript, &call{scopes: []Scope{*s}, made: since}, [3]int64{int64(spent)})).Err() != nil {
		r.fallBack() // The caller asks again, and so meets the outage.
	}
	return nil
}

func (r *Redis) pause(s *Scope, d time.Duration) {
	r.local.pause(s, d)
	if !r.inOutage.Load() && r.run(r.command(pauseScript, &call{scopes: []Scope{*s}}, [3]int64{d.Milliseconds()})).Err() != nil {
		r.fallBack()
	}
}
