package keys

import (
	"cmp"
	"strings"
	"sync"
	"testing"

	"drover/internal/config"
)

// replicaOf opens a second ring on a ring's database.
func replicaOf(t *testing.T, ring *Ring, fileKeys ...*config.Key) *Ring {
	t.Helper()
	replica, err := Open(t.Context(), ring.db, fileKeys)
	succeed(t, err)
	return replica
}

func TestAChangeOnAStaleReplicaDoesNotBringBackAnOldSecret(t *testing.T) {
	a := open(t, t.TempDir())
	old, err := a.Create(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	b := replicaOf(t, a)
	_, rotated, err := a.Rotate(t.Context(), "shop")
	succeed(t, err)
	_, err = b.Update(t.Context(), "shop", func(*config.Key) (*config.Key, error) {
		return &config.Key{Limits: config.Limits{RPM: 5}}, nil
	})
	succeed(t, err)
	succeed(t, a.Refresh(t.Context()))
	for _, ring := range []*Ring{a, b} {
		if key, ok := ring.Lookup(rotated); !ok || key.Limits.RPM != 5 || owner(ring, old) != "" {
			t.Errorf("the new secret finds %+v, and the old one %q", key, owner(ring, old))
		}
	}
}

func TestOnlyOneReplicaMakesTheFirstKey(t *testing.T) {
	a := open(t, t.TempDir())
	rings := []*Ring{a, replicaOf(t, a), replicaOf(t, a)}
	secrets := make([]string, len(rings))
	var starting sync.WaitGroup
	for i, ring := range rings {
		starting.Go(func() {
			var err error
			if secrets[i], err = ring.CreateFirst(t.Context(), config.Key{Name: "default"}); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	for _, ring := range rings {
		if secret := cmp.Or(secrets...); secret != strings.Join(secrets, "") || owner(ring, secret) != "default" {
			t.Errorf("the secrets %q are not one that works everywhere", secrets)
		}
	}
}

func TestAKeyThatClashesDoesNotHoldUpARevocation(t *testing.T) {
	a := open(t, t.TempDir())
	revoked, err := a.Create(t.Context(), config.Key{Name: "shop"})
	succeed(t, err)
	b := replicaOf(t, a, fileKey("lab", "s1"))
	clashing, err := a.Create(t.Context(), config.Key{Name: "lab"})
	succeed(t, err)
	succeed(t, a.Delete(t.Context(), "shop"))
	if err := b.Refresh(t.Context()); err == nil || !strings.Contains(err.Error(), `"lab"`) {
		t.Errorf("Refresh: %v", err)
	}
	if got := [3]string{owner(b, revoked), owner(b, clashing), owner(b, "s1")}; got != [3]string{"", "", "lab"} {
		t.Errorf("owners: %q", got)
	}
	succeed(t, b.SetFileKeys(nil))
	succeed(t, b.Refresh(t.Context()))
	if owner(b, clashing) != "lab" {
		t.Error("the stored key stays out after the clash has gone")
	}
}
