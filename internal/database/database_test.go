package database

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func mustOpen(t *testing.T, dir string) *DB {
	t.Helper()
	db, err := Open(t.Context(), dir, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestOpenMakesAPrivateDatabaseInAnyDirectory(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these modes nor these names")
	}
	dir := filepath.Join(t.TempDir(), "my data?#%20", "é")
	var mode string
	if err := mustOpen(t, dir).QueryRow("PRAGMA journal_mode").Scan(&mode); err != nil || mode != "wal" {
		t.Errorf("journal mode %q, %v", mode, err)
	}
	for name, want := range map[string]os.FileMode{"": 0o700, "gateway.db": 0o600, "gateway.db-wal": 0o600} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%q: %v, %v; want mode %v", name, info, err, want)
		}
	}
}

func TestOnlyOneGatewayHasADirectoryAtATime(t *testing.T) {
	dir := t.TempDir()
	first := mustOpen(t, dir)
	if _, err := Open(t.Context(), dir, ""); err == nil || !strings.Contains(err.Error(), dir+" is in use") {
		t.Fatalf("second Open: %v", err)
	}
	first.Close()
	mustOpen(t, dir)
}

func TestANewerSchemaIsRefused(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	if _, err := db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)"); err != nil {
		t.Fatal(err)
	}
	db.Close()
	if _, err := Open(t.Context(), dir, ""); err == nil || !strings.Contains(err.Error(), "newer gateway") {
		t.Fatalf("Open: %v", err)
	}
}
