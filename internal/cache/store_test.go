package cache

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/test/harness"
	"drover/test/testservers"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openLocal(t *testing.T) Store {
	m := NewLocal(64 << 20)
	t.Cleanup(m.Close)
	return m
}

// connect starts a server on which KEYS is an error.
func connect(t *testing.T) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: testservers.Redis(t, "--rename-command", "KEYS", "").Addr})
	t.Cleanup(func() { client.Close() })
	return client
}

func openRedis(t *testing.T) Store { return NewRedis(connect(t)) }

func openCluster(t *testing.T) Store { return NewRedis(testservers.RedisCluster(t).Client()) }

func TestEveryStore(t *testing.T) {
	suite := map[string]func(*testing.T, Store){
		"tells an empty value from none":        testEmptyValue,
		"expires entries, and resets their TTL": testExpiry,
		"deletes by a literal prefix":           testDeletePrefix,
		"hits on falsy results":                 testFalsyResults,
		"matches only the same call":            testMatching,
		"clears only what was named":            testClearing,
	}
	for name, open := range map[string]func(*testing.T) Store{"local": openLocal, "redis": openRedis, "cluster": openCluster} {
		t.Run(name, func(t *testing.T) {
			store := open(t)
			for name, test := range suite {
				must(store.DeletePrefix(t.Context(), ""))
				t.Run(name, func(t *testing.T) { test(t, store) })
			}
		})
	}
}

func set(t *testing.T, s Store, key, value string, ttl time.Duration) {
	t.Helper()
	if err := s.Set(t.Context(), key, []byte(value), ttl); err != nil {
		t.Fatal(err)
	}
}

func wantRemoved(t *testing.T, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("removed %d, want %d", got, want)
	}
}

func testEmptyValue(t *testing.T, s Store) {
	set(t, s, "a", "\x00\xff", time.Hour)
	set(t, s, "empty", "", time.Hour)
	got := must(s.GetMany(t.Context(), []string{"none", "a", "empty"}, 0))
	if got[0] != nil || string(got[1]) != "\x00\xff" || got[2] == nil || len(got[2]) != 0 {
		t.Errorf("values = %#v", got)
	}
	if got := must(s.GetMany(t.Context(), nil, 0)); len(got) != 0 {
		t.Errorf("values of no keys = %#v", got)
	}
	wantRemoved(t, must(s.Delete(t.Context(), "a")), 1)
	wantRemoved(t, must(s.Delete(t.Context(), "a")), 0)
}

func testExpiry(t *testing.T, s Store) {
	for _, key := range []string{"rewritten", "retimed", "read"} {
		set(t, s, key, "x", time.Hour)
	}
	set(t, s, "rewritten", "x", 10*time.Millisecond)
	must(s.GetMany(t.Context(), []string{"read"}, 0))
	must(s.GetMany(t.Context(), []string{"retimed", "none"}, 10*time.Millisecond))
	for _, key := range []string{"rewritten", "retimed", "none"} {
		harness.Eventually(t, key+" expires", func() bool { return must(s.Get(t.Context(), key)) == nil })
	}
	if must(s.Get(t.Context(), "read")) == nil {
		t.Error("a plain read changed the TTL")
	}
	if s.Set(t.Context(), "forever", nil, 0) == nil {
		t.Error("an entry without a TTL was accepted")
	}
}

func testDeletePrefix(t *testing.T, s Store) {
	const many = 3 * scanBatch
	for i := range many {
		set(t, s, fmt.Sprint("a:", i), "x", time.Hour)
	}
	for _, prefix := range []string{"*", "?:", "[a]:", `\a:`} {
		set(t, s, prefix+"1", "x", time.Hour)
		wantRemoved(t, must(s.DeletePrefix(t.Context(), prefix)), 1)
	}
	wantRemoved(t, must(s.DeletePrefix(t.Context(), "a:")), many)
}

func TestTheLocalStoreStaysWithinItsBytes(t *testing.T) {
	m := NewLocal(1 << 20)
	defer m.Close()
	for i := range 100 {
		set(t, m, strconv.Itoa(i), strings.Repeat("x", 100<<10), time.Hour)
	}
	m.entries.CleanUp()
	if kept := must(m.DeletePrefix(t.Context(), "")); kept == 0 || kept > 10 {
		t.Errorf("kept %d entries of 100 KiB in 1 MiB", kept)
	}
}

func TestRedisOutageIsAnErrorAndNotAMiss(t *testing.T) {
	server := testservers.Redis(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr, MaxRetries: -1, DialerRetries: 1})
	defer client.Close()
	server.Stop()
	if _, err := NewTools(NewRedis(client)).Get(t.Context(), ToolCall{}); err == nil {
		t.Error("Get did not fail")
	}
	if _, err := NewRedis(client).GetMany(t.Context(), []string{"a"}, 0); err == nil {
		t.Error("GetMany did not fail")
	}
}
