package ratelimit

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"

	"drover/internal/billing"
	"drover/internal/redisconn"
)

// userOfKey stands in the name of an end user's scope, between theirs and their key's, which is quoted.
const userOfKey = ` of key "`

// ForgetUser drops the budgets of the end user who has this digest. Their next call reads the ledger again.
func (l *Limiter) ForgetUser(ctx context.Context, digest string) error {
	return l.store.forgetUser(ctx, digest)
}

func namesUser(scope, digest string) bool {
	end := strings.LastIndex(strings.TrimSuffix(scope, `"`), userOfKey)
	return end >= 0 && billing.UserDigest(scope[:end]) == digest
}

func (ls *localStore) forgetUser(_ context.Context, digest string) error {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for id, c := range ls.scopes {
		switch {
		case id.kind != User || !namesUser(id.name, digest):
		case c.inFlight > 0: // Its lease needs the counters.
			c.tally = tally{}
		default:
			delete(ls.scopes, id)
		}
	}
	return nil
}

func (r *Redis) forgetUser(ctx context.Context, digest string) error {
	users := keyVersion + hashKey + User.String() + ":"
	err := redisconn.EachMaster(ctx, r.conn.Client, func(ctx context.Context, node redis.Cmdable) error {
		keys := node.Scan(ctx, 0, "{drover*}:"+users+"*", scanBatch).Iterator()
		for key := range keys.Vals(ctx) {
			if _, name, _ := strings.Cut(key, users); namesUser(name, digest) {
				if err := r.conn.Client.Unlink(ctx, key, strings.Replace(key, hashKey, leasesKey, 1)).Err(); err != nil {
					return err
				}
			}
		}
		return keys.Err()
	})
	if err != nil {
		return err
	}
	return r.local.forgetUser(ctx, digest)
}
