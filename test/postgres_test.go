package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

func databaseAt(server *testservers.PostgresServer) string {
	return fmt.Sprintf("database: {url: %q}\n", server.URL)
}

func TestReplicasShareKeysAndTheLedger(t *testing.T) {
	t.Parallel()
	server := testservers.Postgres(t)
	a, b := harness.New(t, []string{"DATABASE_URL=" + server.URL, "GATEWAY_ADMIN_KEY=" + harness.AdminKey}), harness.New(t, nil, "--config", "gateway.yaml")
	a.Run()
	b.Configure("%s", databaseAt(server))
	b.Run()
	awaitOnB := func(status int, rpm string) {
		t.Helper()
		harness.Eventually(t, "the other replica follows", func() bool {
			reply := b.Do("GET", "/v1/usage", "")
			return reply.Status == status && reply.Get("key.rpm").String() == rpm
		})
	}
	a.Key = a.Admin("POST", "/admin/keys", `{"name":"shop","limits":{"rpm":7}}`).Want(201).Get("key").String()
	b.Admin("POST", "/admin/keys", `{"name":"shop"}`).Want(409)
	b.Key = a.Key
	awaitOnB(200, "7")

	reply := a.Chat(question("auto", "go", "")).Want(200)
	sendScore(b, reply, "0.75").Want(200)
	b.Record(reply.Header).Want(200, "key", "shop", "feedback", "0.75")

	a.Admin("PATCH", "/admin/keys/shop", `{"limits":{"rpm":9}}`).Want(200)
	awaitOnB(200, "9")
	rotated := a.Admin("POST", "/admin/keys/shop/rotate", "").Want(200).Get("key").String()
	awaitOnB(401, "")
	b.Key = rotated
	awaitOnB(200, "9")
	a.Admin("DELETE", "/admin/keys/shop", "").Want(200)
	awaitOnB(401, "")
	if _, err := os.Stat(filepath.Join(a.Dir, "data", "gateway.db")); err == nil {
		t.Error("there is a SQLite file too")
	}
}

func TestKnownKeysOutlastADatabaseOutage(t *testing.T) {
	t.Parallel()
	server := testservers.Postgres(t)
	g, _ := serve(t, oneModel+databaseAt(server), helloEitherWay)
	g.Key = g.Admin("POST", "/admin/keys", `{"name":"shop","budget":{"usd":1000,"period":"total"}}`).Want(201).Get("key").String()
	var got receipts
	got.underLoad(t, g, func() {
		server.Stop()
		got.awaitMore(t)
	})
	g.Do("GET", "/readyz", "").Want(200)
	g.Do("GET", "/v1/usage", "").Want(200, "key.budget.usd", "1000", "key.spend_usd", "")
	g.Admin("POST", "/admin/keys", `{"name":"lab"}`).Want(503)
	sendScore(g, g.Chat(question("m", "go", "")).Want(200), "1").Want(503)
	server.Start()
	got.wantBilledOnce(t, g)
	if strings.Contains(g.Log(), testservers.PostgresPassword) {
		t.Errorf("the log has the password:\n%s", g.Log())
	}
}

func TestAFrozenDatabaseHangsNeitherRequestsNorShutdown(t *testing.T) {
	t.Parallel()
	server := testservers.Postgres(t)
	g, _ := serve(t, oneModel+richKey+databaseAt(server), helloEitherWay)
	var got receipts
	got.underLoad(t, g, func() {
		server.Freeze()
		got.awaitMore(t)
	})
	g.Admin("POST", "/admin/keys", `{"name":"lab"}`).Want(503)
	g.Signal(syscall.SIGTERM)
	if code := g.Wait(); code != 0 {
		t.Errorf("exit code %d:\n%s", code, g.Log())
	}
	server.Thaw()
	g.Run()
	got.wantBilledOnce(t, g)
}

func TestAReloadAppliesRetentionAndTotalsStay(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel+"database: {retention: 90d}", saysHello)
	g.Record(g.Chat(question("m", "go", "")).Header)
	g.Configure(oneProvider+oneModel+"database: {retention: 1ms}", up.URL)
	g.Admin("POST", "/admin/reload", "").Want(200)
	harness.Eventually(t, "the record is deleted", func() bool { return g.Admin("GET", "/admin/requests", "").Get("data").Raw == "[]" })
	g.Admin("GET", "/admin/usage", "").Want(200, "data.0.requests", "1", "data.0.cost_usd", "0.00002")
}
