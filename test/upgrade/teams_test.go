//go:build upgrade

package upgrade

import (
	"testing"

	"drover/test/harness"
)

func TestRollingUpgradeLetsTheReleaseServeAndEditAKeyWithNewerFields(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.next.Admin("POST", "/admin/teams", `{"name":"stored"}`).Want(201)
	key := f.createKey(t, f.next, `{"name":"shop","team":"stored","metadata":{"owner":"ann"},"log_bodies":true,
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
