//go:build upgrade

package upgrade

import (
	"testing"

	"drover/test/harness"
)

func TestRollingUpgradeLetsTheReleaseServeAndEditAKeyWithNewerFields(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	key := f.createKey(t, f.next, `{"name":"shop","metadata":{"owner":"ann"},"log_bodies":true,
		"policy":{"context":"trim","stored_responses":{"ttl":"0s"}}}`)
	f.old.Kill()
	f.old.Run()
	ask(f.old, key, "m").Want(200)
	f.old.Admin("PATCH", "/admin/keys/shop", `{"team":"retail"}`).Want(200)
	harness.Eventually(t, "the edit arrives", func() bool { return f.next.Admin("GET", "/admin/keys/shop", "").Get("team").Str == "retail" })
	f.next.Admin("GET", "/admin/keys/shop", "").Want(200, "metadata.owner", "ann", "log_bodies", "true", "policy.context", "trim", "policy.stored_responses.ttl", "0s")

	f.old.Admin("DELETE", "/admin/keys/shop", "").Want(200)
	f.createKey(t, f.next, `{"name":"shop"}`)
	f.next.Kill()
	f.next.Run()
	f.next.Admin("GET", "/admin/keys/shop", "").Want(200, "metadata", "", "log_bodies", "")
}

func TestRollingUpgradeHasTheReleaseRefuseAKeyWhoseTeamItCannotSee(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.next.Admin("POST", "/admin/teams", `{"name":"stored","budget":{"usd":5}}`).Want(201)
	key := f.createKey(t, f.next, `{"name":"shop"}`)
	f.next.Admin("PATCH", "/admin/keys/shop", `{"team":"stored"}`).Want(200)
	for _, g := range f.both() {
		g.Kill()
		g.Run()
	}
	ask(f.old, key, "m").Want(401)
	ask(f.next, key, "m").Want(200)
	f.next.Admin("PATCH", "/admin/keys/shop", `{"team":"retail"}`).Want(200)
	f.awaitKey(t, key, 200)

	f.next.Admin("PATCH", "/admin/keys/shop", `{"team":"stored"}`).Want(200)
	rotated := f.old.Admin("POST", "/admin/keys/shop/rotate", "").Want(200).Get("key").Str
	f.awaitKey(t, rotated, 200)
	f.awaitKey(t, key, 401)
}
