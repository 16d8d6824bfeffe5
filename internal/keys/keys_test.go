package keys

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"drover/internal/config"
	"drover/test/databasetest"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, fileKeys ...*config.Key) *Ring {
	t.Helper()
	ring, err := Open(t.Context(), databasetest.Open(t, dir), fileKeys)
	succeed(t, err)
	return ring
}

func fileKey(name, secret string) *config.Key {
	return &config.Key{Name: name, Hash: sha256.Sum256([]byte(secret))}
}

func owner(r *Ring, secret string) string {
	if key, ok := r.Lookup(secret); ok {
		return key.Name
	}
	return ""
}

func TestAStoredKeySurvivesARestartWithoutItsSecret(t *testing.T) {
	dir := t.TempDir()
	ring := open(t, dir)
	secret, err := ring.Create(t.Context(), config.Key{Name: "shop", Limits: config.Limits{RPM: 60}})
	succeed(t, err)
	var stored string
	succeed(t, ring.db.QueryRow("SELECT name || sha256 || definition FROM api_keys").Scan(&stored))
	succeed(t, ring.db.Close())
	if strings.Contains(stored, secret) {
		t.Error("the database holds the secret")
	}
	if key, ok := open(t, dir).Lookup(secret); !ok || key.Name != "shop" || key.Limits.RPM != 60 {
		t.Errorf("Lookup = %+v", key)
	}
}

func TestDeletingTheLastKeyLeavesTheGatewayClosed(t *testing.T) {
	dir := t.TempDir()
	ring := open(t, dir)
	if !ring.Empty() {
		t.Fatal("a new ring is not empty")
	}
	secret, err := ring.Create(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	succeed(t, ring.Delete(t.Context(), "shop"))
	if ring.Empty() || owner(ring, secret) != "" {
		t.Error("the gateway is open, or the key works")
	}
	succeed(t, ring.db.Close())
	if ring = open(t, dir); ring.Empty() || owner(ring, secret) != "" {
		t.Error("after a restart the gateway is open, or the key works")
	}
}

func TestAReloadReplacesFileKeysOrChangesNothing(t *testing.T) {
	ring := open(t, t.TempDir(), fileKey("old", "s1"))
	stored, err := ring.Create(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	for _, clash := range []*config.Key{fileKey("shop", "s3"), fileKey("other", stored)} {
		if ring.SetFileKeys([]*config.Key{fileKey("new", "s2"), clash}) == nil {
			t.Errorf("%s was accepted", clash.Name)
		}
	}
	owners := func() [3]string { return [3]string{owner(ring, "s1"), owner(ring, "s2"), owner(ring, stored)} }
	if got := owners(); got != [3]string{"old", "", "shop"} {
		t.Errorf("after bad reloads: %q", got)
	}
	succeed(t, ring.SetFileKeys([]*config.Key{fileKey("new", "s2")}))
	if got := owners(); got != [3]string{"", "new", "shop"} {
		t.Errorf("after a reload: %q", got)
	}
}

func TestKeysStayAsTheyAreWhileTheDatabaseIsDown(t *testing.T) {
	ring := open(t, t.TempDir())
	secret, err := ring.Create(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	succeed(t, ring.db.Close())
	if _, _, err := ring.Rotate(t.Context(), "shop"); err == nil || owner(ring, secret) != "shop" {
		t.Errorf("Rotate: %v; the secret belongs to %q", err, owner(ring, secret))
	}
}

func TestLookupComparesTheWholeHashWithoutAllocating(t *testing.T) {
	near := fileKey("near", "s1")
	near.Hash[31]++
	ring := open(t, t.TempDir(), near, fileKey("shop", "s2"))
	if owner(ring, "s1") != "" || owner(ring, "") != "" {
		t.Error("a wrong secret was accepted")
	}
	if n := testing.AllocsPerRun(10, func() { ring.Lookup("s2") }); n > 0 {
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
