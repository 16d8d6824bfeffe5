package test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"drover/test/harness"
	"drover/test/testservers"
)

func TestStuckSearchesLeaveAdmissionAndKeysAlone(t *testing.T) {
	t.Parallel()
	url := testservers.Postgres(t).URL
	g, _ := serve(t, oneModel+fmt.Sprintf("keys: [{name: k, key: any-key, user_budget: {usd: 1}}]\ndatabase: {url: %q}", url), saysHello)
	g.Record(g.Chat(question("m", "go", "")).Header)

	// The lock stands for a slow search, and also keeps new records in the spool.
	db, err := sql.Open("pgx", url)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	lock, err := db.Begin()
	if err == nil {
		_, err = lock.Exec("LOCK TABLE requests")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Rollback() //nolint:errcheck // The server ends with the test.
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	for range 12 {
		go func() {
			if resp, err := g.Open(ctx, "GET", "/admin/requests?tag=x", "", "Authorization", "Bearer "+harness.AdminKey); err == nil {
				resp.Body.Close()
			}
		}()
	}
	harness.Eventually(t, "the searches are stuck", func() bool {
		var stuck int
		return db.QueryRow("SELECT count(*) FROM pg_locks WHERE NOT granted").Scan(&stuck) == nil && stuck >= 2
	})
	for i := range 5 {
		g.Chat(question("m", "go", ""), "X-Gateway-User", fmt.Sprint("new", i)).Want(200)
	}
	g.Key = g.Admin("POST", "/admin/keys", `{"name":"fresh","budget":{"usd":1}}`).Want(http.StatusCreated).Get("key").Str
	g.Chat(question("m", "go", "")).Want(200)
}

func TestTheLedgerAgreesWithAClientThatAFullDiskTurnedAway(t *testing.T) {
	t.Parallel()
	var g *harness.Gateway
	started := make(chan struct{})
	fillDisk := func(http.ResponseWriter, *harness.Seen) { <-started; g.LimitFileSize("100") }
	g, _ = serve(t, oneModel, harness.Steps(fillDisk, saysHello))
	close(started)
	reply := g.Chat(question("m", "go", "")).Want(503, "error.code", "ledger_unavailable")
	g.LimitFileSize("unlimited")
	g.Record(reply.Header).Want(200, "status", "503", "code", "ledger_unavailable", "cost_usd", "0.00002", "baseline_cost_usd", "0")
}

func TestReplicasRefuseAtOnceOnlyWhatNoReservationCouldLetIn(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	up := harness.NewUpstream(t, saysHelloUsing(`{"prompt_tokens":10,"completion_tokens":30000}`), harness.Steps(harness.Until(release), saysHello), saysHello)
	g := harness.Start(t, "providers: [{name: up, type: openai, base_url: %q, api_key: k}]\nmodels: [{name: m, provider: up, limits: {tpm: 60000, max_wait: 10s}}]\n%s", up.URL, onRedis(t))
	capped := func(tokens int) string { return question("m", "go", fmt.Sprintf(`,"max_tokens":%d`, tokens)) }
	g.Chat(capped(30000)).Want(200)
	running := make(chan *harness.Reply, 2)
	go func() { running <- g.Chat(capped(29000)) }()
	awaitLimits(t, g, "models.0.in_flight", 1)

	hopeless := g.Chat(capped(59000)).Want(429)
	go func() { running <- g.Chat(capped(29000)) }()
	awaitLimits(t, g, "models.0.waiting", 1)
	close(release)
	(<-running).Want(200)
	(<-running).Want(200)
	if waited := g.Record(hopeless.Header).Get("latency_ms").Num; waited >= 10000 {
		t.Errorf("it sat out its max_wait: %v ms", waited)
	}
}
