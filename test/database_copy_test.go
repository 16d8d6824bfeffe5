package test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"drover/test/harness"
	"drover/test/testservers"
)

func wantKeyAndSpendStand(g *harness.Gateway, requests int) {
	g.Do("GET", "/v1/usage", "").Want(200, "key.name", "shop", "key.budget.spent_usd", fmt.Sprint("0.0000", 2*requests))
	g.Admin("GET", "/admin/requests?key=shop&sort=cost", "").Want(200, "data.#", fmt.Sprint(requests))
	g.Admin("GET", "/admin/audit?action=key.create", "").Want(200, "data.#", "1")
}

func TestDatabaseCopyKeepsKeysAndSpend(t *testing.T) {
	t.Parallel()
	postgres := testservers.Postgres(t)
	g, up := serve(t, oneModel, saysHello)
	g.Admin("POST", "/admin/teams", `{"name":"retail"}`).Want(201)
	g.Key = g.Admin("POST", "/admin/keys", `{"name":"shop","team":"retail","budget":{"usd":1,"period":"month"}}`).Want(201).Get("key").Str
	g.Record(g.Chat(question("m", "go", ""), "X-Session-Id", "visit").Want(200).Header)
	sh := shell{t, g.Dir, nil}
	copyTo := func(status int, url string) printed {
		return sh.configured(status, "database", "copy", "--to", url).hides(testservers.PostgresPassword)
	}
	copyTo(1, postgres.URL).says("in use by another gateway")
	g.Chat(question("m", "go", "")).Want(200)
	g.Kill() // Its last record is still in the spool.

	copyTo(1, strings.Replace(postgres.URL, testservers.PostgresPassword, "hunter2", 1)).says("authentication failed").hides("hunter2")
	sh.configured(1, "database", "copy", postgres.URL).says("--to").hides(testservers.PostgresPassword)
	sh.configured(1, "database", "copy").says("postgres://")
	shell{t, t.TempDir(), nil}.run(1, "database", "copy", "--to", postgres.URL).says("no gateway has used")

	// PostgreSQL refuses this row, after it has taken the keys and the ledger.
	sqlite := func(statement string) {
		db, err := sql.Open("sqlite", filepath.Join(g.Dir, "data", "gateway.db"))
		if err == nil {
			_, err = db.Exec(statement)
			err = errors.Join(err, db.Close())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	sqlite("INSERT INTO late_requests VALUES (char(0))")
	copyTo(1, postgres.URL).says("late_requests", "has kept nothing")
	sqlite("DELETE FROM late_requests")

	copyTo(0, postgres.URL).says("api_keys 1", "requests 2", "runs 1", "teams 1", "2 requests, which cost $0.00004")
	copyTo(1, postgres.URL).says("not empty")
	if err := os.RemoveAll(filepath.Join(g.Dir, "data")); err != nil {
		t.Fatal(err)
	}
	g.Configure(oneProvider+oneModel+"database: {url: %q}\n", up.URL, postgres.URL)
	g.Run()
	wantKeyAndSpendStand(g, 2)
	g.Admin("GET", "/admin/requests?session=visit", "").Want(200, "data.#", "1")
	g.Record(g.Chat(question("m", "go", "")).Want(200).Header).Want(200, "team", "retail")
	g.Kill()

	restored := testservers.Postgres(t)
	restored.Restore(postgres.Dump())
	g.Configure(oneProvider+oneModel+"database: {url: %q}\n", up.URL, restored.URL)
	g.Run()
	g.Record(g.Chat(question("m", "go", "")).Want(200).Header)
	wantKeyAndSpendStand(g, 4)
}

func TestABackupOfARunningGatewayRestores(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel, saysHello)
	g.Key = g.Admin("POST", "/admin/keys", `{"name":"shop","budget":{"usd":1,"period":"month"}}`).Want(201).Get("key").Str
	g.Record(g.Chat(question("m", "go", "")).Want(200).Header)
	data, backup := filepath.Join(g.Dir, "data"), filepath.Join(g.Dir, "backup.db")
	db, err := sql.Open("sqlite", filepath.Join(data, "gateway.db"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec("VACUUM INTO $1", backup)
	g.Kill()
	if err := errors.Join(err, db.Close(), os.RemoveAll(data), os.Mkdir(data, 0o700), os.Rename(backup, filepath.Join(data, "gateway.db"))); err != nil {
		t.Fatal(err)
	}
	g.Run()
	wantKeyAndSpendStand(g, 1)
}
