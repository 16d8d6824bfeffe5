package redisconn

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/test/harness"
	"drover/test/testservers"
)

func open(t *testing.T, url string) *Conn {
	t.Helper()
	c, err := Open(url, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestAfterOneTimeoutNothingIsSentUntilRedisAnswers(t *testing.T) {
	server, ctx := testservers.Redis(t), t.Context()
	c := open(t, server.URL)
	harness.Eventually(t, "Redis takes a command", func() bool { return c.Client.Set(ctx, "n", 0, 0).Err() == nil })
	server.Freeze()
	if err := c.Client.Incr(ctx, "n").Err(); err == nil || c.Up() {
		t.Fatalf("a frozen server gave %v, and is up: %v", err, c.Up())
	}
	pipe := c.Client.Pipeline()
	cmds := []*redis.IntCmd{c.Client.Incr(ctx, "n"), pipe.Incr(ctx, "n")}
	_, _ = pipe.Exec(ctx)
	for i, cmd := range cmds {
		if !errors.Is(cmd.Err(), ErrDown) {
			t.Errorf("command %d: error = %v, want ErrDown", i, cmd.Err())
		}
	}
	server.Thaw()
	harness.Eventually(t, "Redis is back", c.Up)
	if n, err := c.Client.Get(ctx, "n").Int(); err != nil || n > 1 {
		t.Errorf("the command that timed out ran %d times (%v)", n, err)
	}
}

func TestReadTimeoutReplacesTheDefaultButCannotRemoveIt(t *testing.T) {
	for _, kind := range []string{"", "master_name=main&", "addr=h:2&"} {
		for option, want := range map[string]time.Duration{"": 500 * time.Millisecond, "read_timeout=2s": 2 * time.Second, "read_timeout=0": 500 * time.Millisecond} {
			if s, err := parse("redis://h:1?" + kind + option); err != nil || s.timeout != want {
				t.Errorf("%s%s: the timeout is %v (%v), want %v", kind, option, s.timeout, err, want)
			}
		}
	}
}

func TestMissOrHangUpIsNoOutage(t *testing.T) {
	c := open(t, testservers.Redis(t).PatientURL)
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	if err := c.Client.Get(ctx, "absent").Err(); !errors.Is(err, redis.Nil) || !c.Up() {
		t.Errorf("error = %v, up = %v", err, c.Up())
	}
}

func TestServerThatCannotBeUsedIsDownFromTheStart(t *testing.T) {
	untrusted, _ := testservers.RedisWithTLS(t)
	for name, url := range map[string]string{
		"wrong password":        "redis://:wrong@" + testservers.Redis(t, "--requirepass", "right").Addr,
		"untrusted certificate": "rediss://" + untrusted,
		"full":                  testservers.Redis(t, "--maxmemory", "1").URL,
	} {
		if open(t, url).Up() {
			t.Errorf("%s: Redis is up", name)
		}
	}
}
