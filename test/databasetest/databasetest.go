// Package databasetest runs a package's tests on both SQLite and PostgreSQL.
package databasetest

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"drover/internal/database"
	"drover/test/testservers"
)

// serverVariable holds the URL of the PostgreSQL server, when tests are to use one.
const serverVariable = "DROVER_TEST_POSTGRES"

// RerunOnPostgres runs the package's other tests again, with URL and Open leading to PostgreSQL.
func RerunOnPostgres(t *testing.T) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=5m", "-test.skip=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), serverVariable+"="+testservers.Postgres(t).URL)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
}

// URL leads to the database that belongs to a data directory. It is empty for SQLite.
func URL(t testing.TB, dataDir string) string {
	t.Helper()
	server := os.Getenv(serverVariable)
	if server == "" {
		return ""
	}
	pool, err := sql.Open("pgx", server)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	schema := fmt.Sprintf("test_%.8x", sha256.Sum256([]byte(dataDir)))
	if _, err := pool.Exec("CREATE SCHEMA IF NOT EXISTS " + schema); err != nil {
		t.Fatal(err)
	}
	return server + "&search_path=" + schema
}

// Open opens a data directory's database until the test ends.
func Open(t testing.TB, dataDir string) *database.DB {
	t.Helper()
	db, err := database.Open(t.Context(), dataDir, URL(t, dataDir))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}
