package access

import (
	"cmp"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"drover/internal/config"
)

// replicaOf opens a second store on a store's database.
func replicaOf(t *testing.T, store *Store, fileKeys ...*config.Key) *Store {
	t.Helper()
	replica, err := Open(t.Context(), store.db, &config.Config{Keys: fileKeys}, slog.Default())
	succeed(t, err)
	return replica
}

func TestAChangeOnAStaleReplicaDoesNotBringBackAnOldSecret(t *testing.T) {
	a := open(t, t.TempDir())
	_, old, err := a.CreateKey(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	b := replicaOf(t, a)
	_, rotated, err := a.RotateKey(t.Context(), "shop")
	succeed(t, err)
	_, err = b.UpdateKey(t.Context(), "shop", func(*Snapshot, *config.Key) (*config.Key, error) {
		return &config.Key{Limits: config.Limits{RPM: 5}}, nil
	})
	succeed(t, err)
	succeed(t, a.Refresh(t.Context()))
	for _, store := range []*Store{a, b} {
		if entry, ok := store.Snapshot().Lookup(rotated); !ok || entry.Key.Limits.RPM != 5 || owner(store, old) != "" {
			t.Errorf("the new secret finds %+v, and the old one %q", entry.Key, owner(store, old))
		}
	}
}

func TestOnlyOneReplicaMakesTheFirstKey(t *testing.T) {
	a := open(t, t.TempDir())
	stores := []*Store{a, replicaOf(t, a), replicaOf(t, a)}
	secrets := make([]string, len(stores))
	var starting sync.WaitGroup
	for i, store := range stores {
		starting.Go(func() {
			var err error
			if secrets[i], err = store.CreateFirstKey(t.Context(), config.Key{Name: "default"}); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	for _, store := range stores {
		if secret := cmp.Or(secrets...); secret != strings.Join(secrets, "") || owner(store, secret) != "default" {
			t.Errorf("the secrets %q are not one that works everywhere", secrets)
		}
	}
}

func TestAKeyThatClashesDoesNotHoldUpARevocation(t *testing.T) {
	a := open(t, t.TempDir())
	_, revoked, err := a.CreateKey(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	b := replicaOf(t, a, fileKey("lab", "s1"))
	_, clashing, err := a.CreateKey(t.Context(), config.Key{Name: "lab"})
	succeed(t, err)
	succeed(t, a.RevokeKey(t.Context(), "shop"))
	if err := b.Refresh(t.Context()); err == nil || !strings.Contains(err.Error(), `"lab"`) {
		t.Errorf("Refresh: %v", err)
	}
	if got := [3]string{owner(b, revoked), owner(b, clashing), owner(b, "s1")}; got != [3]string{"", "", "lab"} {
		t.Errorf("owners: %q", got)
	}
	succeed(t, setFileKeys(b, nil))
	succeed(t, b.Refresh(t.Context()))
	if owner(b, clashing) != "lab" {
		t.Error("the stored key stays out after the clash has gone")
	}
}
