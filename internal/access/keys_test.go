package access

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"drover/internal/config"
	"drover/test/databasetest"
)

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, fileKeys ...*config.Key) *Store {
	t.Helper()
	store, err := Open(t.Context(), databasetest.Open(t, dir), &config.Config{Keys: fileKeys}, slog.Default())
	succeed(t, err)
	return store
}

func fileKey(name, secret string) *config.Key {
	return &config.Key{Name: name, Hash: sha256.Sum256([]byte(secret))}
}

func setFileKeys(s *Store, keys []*config.Key) error {
	return s.Reload(context.Background(), &config.Config{Keys: keys}, func() {})
}

func owner(s *Store, secret string) string {
	if entry, ok := s.Snapshot().Lookup(secret); ok {
		return entry.Key.Name
	}
	return ""
}

func TestAStoredKeySurvivesARestartWithoutItsSecret(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	_, secret, err := store.CreateKey(t.Context(), config.Key{Name: "shop", Limits: config.Limits{RPM: 60}})
	succeed(t, err)
	var stored string
	succeed(t, store.db.QueryRow("SELECT name || sha256 || definition FROM api_keys").Scan(&stored))
	succeed(t, store.db.Close())
	if strings.Contains(stored, secret) {
		t.Error("the database holds the secret")
	}
	if entry, ok := open(t, dir).Snapshot().Lookup(secret); !ok || entry.Key.Name != "shop" || entry.Key.Limits.RPM != 60 {
		t.Errorf("Lookup = %+v", entry.Key)
	}
}

func TestDeletingTheLastKeyLeavesTheGatewayClosed(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	if store.Snapshot().HadKeys() {
		t.Fatal("a new store has had keys")
	}
	_, secret, err := store.CreateKey(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	succeed(t, store.RevokeKey(t.Context(), "shop"))
	if !store.Snapshot().HadKeys() || owner(store, secret) != "" {
		t.Error("the gateway is open, or the key works")
	}
	succeed(t, store.db.Close())
	if store = open(t, dir); !store.Snapshot().HadKeys() || owner(store, secret) != "" {
		t.Error("after a restart the gateway is open, or the key works")
	}
}

func TestAReloadReplacesFileKeysOrChangesNothing(t *testing.T) {
	store := open(t, t.TempDir(), fileKey("old", "s1"))
	_, stored, err := store.CreateKey(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	for _, clash := range []*config.Key{fileKey("shop", "s3"), fileKey("other", stored)} {
		if setFileKeys(store, []*config.Key{fileKey("new", "s2"), clash}) == nil {
			t.Errorf("%s was accepted", clash.Name)
		}
	}
	owners := func() [3]string { return [3]string{owner(store, "s1"), owner(store, "s2"), owner(store, stored)} }
	if got := owners(); got != [3]string{"old", "", "shop"} {
		t.Errorf("after bad reloads: %q", got)
	}
	succeed(t, setFileKeys(store, []*config.Key{fileKey("new", "s2")}))
	if got := owners(); got != [3]string{"", "new", "shop"} {
		t.Errorf("after a reload: %q", got)
	}
}

func TestKeysStayAsTheyAreWhileTheDatabaseIsDown(t *testing.T) {
	store := open(t, t.TempDir())
	_, secret, err := store.CreateKey(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	succeed(t, store.db.Close())
	if _, _, err := store.RotateKey(t.Context(), "shop"); err == nil || owner(store, secret) != "shop" {
		t.Errorf("Rotate: %v; the secret belongs to %q", err, owner(store, secret))
	}
}

func TestLookupComparesTheWholeHashWithoutAllocating(t *testing.T) {
	near := fileKey("near", "s1")
	near.Hash[31]++
	store := open(t, t.TempDir(), near, fileKey("shop", "s2"))
	if owner(store, "s1") != "" || owner(store, "") != "" {
		t.Error("a wrong secret was accepted")
	}
	if n := testing.AllocsPerRun(10, func() { _, _ = store.Snapshot().Authenticate("", "s2") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAdminKeyIsMadeOnceAndKeptPrivate(t *testing.T) {
	dir := t.TempDir()
	first, created, err := AdminKey(dir)
	succeed(t, err)
	second, again, err := AdminKey(dir)
	succeed(t, err)
	if len(first) < 32 || first != second || !created || again {
		t.Errorf("got %q (%v), then %q (%v)", first, created, second, again)
	}
	info, err := os.Stat(filepath.Join(dir, AdminKeyFile))
	succeed(t, err)
	if info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestOnPostgres(t *testing.T) { databasetest.RerunOnPostgres(t) }
