//go:build upgrade

package upgrade

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/harness"
	"drover/test/testservers"
)

// fleet is a released replica and one of this commit, on one Redis and one PostgreSQL.
type fleet struct {
	*providers
	old, next *harness.Gateway
}

// startFleet starts the release first, so that this commit finds the release's schema.
func startFleet(t *testing.T) *fleet {
	t.Helper()
	return startFleetOn(t, testservers.Redis(t).PatientURL)
}

func startFleetOn(t *testing.T, redisURL string) *fleet {
	t.Helper()
	shared := redisAt(redisURL) + databaseAt(testservers.Postgres(t).URL)
	p := startProviders(t)
	return &fleet{p, p.start(t, released(t), shared), p.start(t, harness.Binary, shared)}
}

func (f *fleet) both() []*harness.Gateway { return []*harness.Gateway{f.old, f.next} }

// awaitKey waits until both replicas answer a key with a status.
func (f *fleet) awaitKey(t *testing.T, key string, status int) {
	t.Helper()
	for _, g := range f.both() {
		harness.Eventually(t, fmt.Sprint("a key gets ", status), func() bool {
			return g.Do("GET", "/v1/models", "", "Authorization", "Bearer "+key).Status == status
		})
	}
}

// createKey makes a key on one replica, and returns its secret once both take it.
func (f *fleet) createKey(t *testing.T, g *harness.Gateway, entry string) string {
	t.Helper()
	key := g.Admin("POST", "/admin/keys", entry).Want(201).Get("key").String()
	f.awaitKey(t, key, 200)
	return key
}

// wantOfTwenty sends ten requests to each replica at once, and checks how many get each error code, or none.
func (f *fleet) wantOfTwenty(t *testing.T, key, want string) {
	t.Helper()
	var (
		clients sync.WaitGroup
		codes   [20]string
	)
	for i := range codes {
		clients.Go(func() { codes[i] = ask(f.both()[i%2], key, "m").Get("error.code").String() })
	}
	clients.Wait()
	counts := map[string]int{}
	for _, code := range codes {
		counts[code]++
	}
	if got := fmt.Sprint(counts); got != want {
		t.Errorf("the replies were %s, want %s", got, want)
	}
}

func TestRollingUpgradeSharesKeysLimitsCachesAndTheLedger(t *testing.T) {
	t.Parallel()
	for _, direction := range []string{"old to new", "new to old"} {
		t.Run(direction, func(t *testing.T) {
			t.Parallel()
			f := startFleet(t)
			writer, reader := f.old, f.next
			if strings.HasPrefix(direction, "new") {
				writer, reader = reader, writer
			}

			frugal := f.createKey(t, writer, `{"name":"frugal","team":"retail","budget":{"usd":0.02,"period":"total"}}`)
			slow := f.createKey(t, writer, `{"name":"slow","limits":{"rpm":1,"max_wait":"0s"}}`)
			f.wantOfTwenty(t, frugal, "map[:5 insufficient_quota:15]")
			f.wantOfTwenty(t, slow, "map[:1 rate_limit_exceeded:19]")

			awaitRecords(t, reader, 40)
			for _, g := range f.both() {
				g.Admin("GET", "/admin/usage?by=key", "").Want(200, "data.#.[group,requests,errors,cost_usd]", `[["frugal",20,15,0.02],["slow",20,19,0.004]]`)
				g.Admin("GET", "/admin/limits", "").Want(200, `keys.#(name=="frugal").budget.[spent_usd,reserved_usd]`, "[0.02,0]")
			}
			records := func(g *harness.Gateway) gjson.Result {
				return g.Admin("GET", "/admin/requests", "").Want(200).Get("data")
			}
			wantAllOf(t, "requests", records(f.old), records(f.next))

			rotated := reader.Admin("POST", "/admin/keys/slow/rotate", "").Want(200).Get("key").String()
			f.awaitKey(t, rotated, 200)
			f.awaitKey(t, slow, 401)
			reader.Admin("DELETE", "/admin/keys/slow", "").Want(200)
			f.awaitKey(t, rotated, 401)

			makeRedisEntries(writer)
			f.wantRedisEntries(t, reader)
		})
	}
}

func TestRollingUpgradeSharesLimitsOnACluster(t *testing.T) {
	t.Parallel()
	f := startFleetOn(t, testservers.RedisCluster(t).URL)
	f.wantOfTwenty(t, "capped-key", "map[:2 insufficient_quota:18]")
	f.wantOfTwenty(t, "member-key", "map[:1 insufficient_quota:19]")
}

func TestRollingUpgradeLetsTheReleaseRestart(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	key := f.createKey(t, f.next, `{"name":"shop","budget":{"usd":0.012,"period":"total"}}`)
	replies := []http.Header{ask(f.old, key, "m").Want(200).Header, ask(f.next, key, "m").Want(200).Header}
	f.old.Signal(syscall.SIGTERM)
	if code := f.old.Wait(); code != 0 {
		t.Fatalf("exit code %d:\n%s", code, f.old.Log())
	}
	f.old.Run()
	replies = append(replies, ask(f.old, key, "m").Want(200).Header)
	for _, g := range f.both() {
		for _, reply := range replies {
			g.Record(reply).Want(200, "key", "shop", "cost_usd", "0.004")
		}
		ask(g, key, "m").Want(429, "error.code", "insufficient_quota")
	}
}
