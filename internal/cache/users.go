package cache

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/internal/billing"
)

type userKey struct{}

// ForUser makes all that is stored under a context an end user's, which ForgetUser can find whatever its name.
func ForUser(ctx context.Context, user string) context.Context {
	if user == "" {
		return ctx
	}
	return context.WithValue(ctx, userKey{}, user)
}

// UserOf returns the end user of ForUser, or "".
func UserOf(ctx context.Context) string {
	user, _ := ctx.Value(userKey{}).(string)
	return user
}

// ForgetUser removes the entries of the end user who has this digest. It walks the whole store.
func (l *Local) ForgetUser(_ context.Context, digest string) error {
	for key, e := range l.entries.All() {
		if e.user != "" && billing.UserDigest(e.user) == digest {
			l.delete(key)
		}
	}
	return nil
}

// userPrefix and a user's digest name a sorted set of the user's keys, scored by their expiry.
const userPrefix = "user_entries:1:"

// listScript takes a time to live, "XX" to change only what is listed or else "CH", and keys. The set lasts as long as they do.
const listScript = `
local ttl, now = tonumber(ARGV[1]), redis.call('TIME')[1] * 1000
for i = 3, #ARGV do redis.call('ZADD', KEYS[1], ARGV[2], 'GT', string.format('%.0f', now + ttl + 1000), ARGV[i]) end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', string.format('%.0f', now))
if redis.call('PTTL', KEYS[1]) < ttl then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return 0`

// Modes of ZADD, for keys that are written and for those that are renewed.
const listWritten, listRenewed = "CH", "XX"

// pipeline starts the commands on some keys, by listing those as the context's end user's.
func (r *Redis) pipeline(ctx context.Context, mode string, ttl time.Duration, keys ...string) redis.Pipeliner {
	pipe := r.client.Pipeline()
	if user := UserOf(ctx); user != "" && ttl > 0 {
		args := append(make([]any, 0, 2+len(keys)), max(ttl.Milliseconds(), 1), mode)
		for _, key := range keys {
			args = append(args, key)
		}
		pipe.Eval(ctx, listScript, []string{userPrefix + billing.UserDigest(user)}, args...)
	}
	return pipe
}

// ForgetUser removes the entries of the end user who has this digest.
func (r *Redis) ForgetUser(ctx context.Context, digest string) error {
	for list := userPrefix + digest; ; {
		keys, err := r.client.ZRange(ctx, list, 0, scanBatch-1).Result()
		if err != nil || len(keys) == 0 {
			return err
		}
		pipe := r.client.Pipeline()
		for _, key := range keys {
			pipe.Unlink(ctx, key)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		if err := r.client.ZRem(ctx, list, keys).Err(); err != nil {
			return err
		}
	}
}
