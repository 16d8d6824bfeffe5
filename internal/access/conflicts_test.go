package access

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"drover/internal/config"
	"drover/test/databasetest"
)

func parse(t testing.TB, text string) *config.Config {
	t.Helper()
	cfg, err := config.Parse("test.yaml", []byte(text))
	succeed(t, err)
	return cfg
}

func reload(t testing.TB, s *Store, text string) error {
	t.Helper()
	return s.Reload(t.Context(), parse(t, text), func() {})
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

const (
	shopTeam  = "teams: [{name: shop}]"
	otherTeam = "teams: [{name: store}]"
)

func TestAReloadSeesKeysThatNoRefreshHasBrought(t *testing.T) {
	a := open(t, t.TempDir())
	succeed(t, reload(t, a, shopTeam))
	b := replicaOf(t, a)
	succeed(t, reload(t, b, shopTeam))
	for i := range maxNamed + 2 {
		_, _, err := a.CreateKey(t.Context(), config.Key{Name: fmt.Sprintf("k%02d", i), Team: "shop"})
		succeed(t, err)
	}
	before := b.Snapshot()
	err := b.Reload(t.Context(), parse(t, otherTeam), func() { t.Error("a refused reload was prepared") })
	wantError(t, err, `"k19" is in the missing team "shop", and 2 more`)
	wantError(t, reload(t, b, shopTeam+"\nkeys: [{name: k00, key: a-secret}]"), `"k00" has the name or the secret`)
	if b.Snapshot() != before {
		t.Error("a refused reload changed the snapshot")
	}
}

func TestAKeyMadeDuringAReloadMeetsTheNewTeams(t *testing.T) {
	s := open(t, t.TempDir())
	succeed(t, reload(t, s, shopTeam))
	created := make(chan error)
	succeed(t, s.Reload(t.Context(), parse(t, otherTeam), func() {
		go func() {
			_, _, err := s.CreateKey(t.Context(), config.Key{Name: "late", Team: "shop"})
			created <- err
		}()
	}))
	wantError(t, <-created, "not among the configuration's teams")
}

func TestAReloadWaitsForAKeyThatIsBeingWritten(t *testing.T) {
	s := open(t, t.TempDir())
	succeed(t, reload(t, s, shopTeam))
	_, _, err := s.CreateKey(t.Context(), config.Key{Name: "till"})
	succeed(t, err)
	next, reloaded := parse(t, otherTeam), make(chan error)
	_, err = s.UpdateKey(t.Context(), "till", func(*Snapshot, *config.Key) (*config.Key, error) {
		go func() { reloaded <- s.Reload(t.Context(), next, func() {}) }()
		return &config.Key{Team: "shop"}, nil
	})
	succeed(t, err)
	wantError(t, <-reloaded, `"till" is in the missing team "shop"`)
}

func TestAnExpiredKeyHoldsUpNoReloadAndCannotComeBackWithoutATeam(t *testing.T) {
	s := open(t, t.TempDir())
	succeed(t, reload(t, s, shopTeam))
	_, _, err := s.CreateKey(t.Context(), config.Key{Name: "old", Team: "shop", Expires: time.Unix(1, 0)})
	succeed(t, err)
	succeed(t, reload(t, s, otherTeam))
	_, err = s.UpdateKey(t.Context(), "old", func(*Snapshot, *config.Key) (*config.Key, error) { return &config.Key{Team: "shop"}, nil })
	wantError(t, err, "not among the configuration's teams")
}

func TestOnlyAReloadThatRemovesATeamNeedsTheDatabase(t *testing.T) {
	s := open(t, t.TempDir())
	succeed(t, reload(t, s, shopTeam))
	_, secret, err := s.CreateKey(t.Context(), config.Key{Name: "till"})
	succeed(t, err)
	succeed(t, s.db.Close())
	wantError(t, reload(t, s, otherTeam), `the team "shop" cannot be removed`)
	succeed(t, reload(t, s, "teams: [{name: shop}, {name: store}]"))
	if s.Snapshot().Config.Team("store") == nil || owner(s, secret) != "till" {
		t.Error("the reload was lost, or the stored key")
	}
}

func TestARefreshParsesOnlyTheKeysThatChanged(t *testing.T) {
	a := open(t, t.TempDir())
	_, secret, err := a.CreateKey(t.Context(), config.Key{Name: "till"})
	succeed(t, err)
	b := replicaOf(t, a)
	before, _ := b.Snapshot().Lookup(secret)
	_, other, err := a.CreateKey(t.Context(), config.Key{Name: "other"})
	succeed(t, err)
	succeed(t, b.Refresh(t.Context()))
	if after, _ := b.Snapshot().Lookup(secret); after.Key != before.Key || owner(b, other) != "other" {
		t.Error("an unchanged key was parsed again, or the new one is missing")
	}
}

func BenchmarkRebuildWith100000Keys(b *testing.B) {
	db, cfg := databasetest.Open(b, b.TempDir()), parse(b, shopTeam)
	succeed(b, db.Transact(b.Context(), func(tx *sql.Tx) error {
		for i := range 100_000 {
			name := fmt.Sprint("key-", i)
			_, err := tx.Exec("INSERT INTO api_keys (name, sha256, definition) VALUES ($1, $2, $3)", name,
				fmt.Sprintf("%x", sha256.Sum256([]byte(name))), fmt.Sprintf(`{"name":%q,"team":"shop","budget":{"usd":10,"period":"month"}}`, name))
			succeed(b, err)
		}
		_, err := tx.Exec("UPDATE key_revision SET revision = 1")
		return err
	}))
	s, err := Open(b.Context(), db, cfg, slog.Default())
	succeed(b, err)
	b.Run("reload", func(b *testing.B) {
		for b.Loop() {
			succeed(b, s.Reload(b.Context(), cfg, func() {}))
		}
	})
	b.Run("refresh", func(b *testing.B) {
		for b.Loop() {
			_, err := db.Exec("UPDATE key_revision SET revision = revision + 1")
			succeed(b, err)
			succeed(b, s.Refresh(b.Context()))
		}
	})
}
