//go:build console

package console

import (
	"strings"
	"testing"
)

func TestKeyIsCreatedEditedRotatedAndRevoked(t *testing.T) {
	s := startSite(t)
	lists := func(secret string, status int) {
		t.Helper()
		s.Do("GET", "/v1/models", "", "Authorization", "Bearer "+secret).Want(status)
	}
	b := signedIn(t, s.Gateway, 409)
	b.click("Keys")
	b.sees("tr", "shop", "Set in the configuration")
	b.until(`!document.querySelector("tbody button")`)

	b.click("Create key")
	b.fill("name", "shop")
	b.fill("budget", "12.5")
	b.fill("rpm", "60")
	b.fill("models", "auto, sm*")
	b.click("Create")
	b.sees("dialog [role=alert]", "shop")
	b.shoot("key-form")
	b.fill("name", "batch")
	b.click("Create")
	b.sees("dialog", "The secret of batch")
	b.shoot("key-secret")
	first := b.text("#secret")
	lists(first, 200)
	b.click("Done")
	b.sees("tr", "batch", "$0.00 of $12.50", "60 rpm", "auto, sm*")
	if strings.Contains(b.text("body"), first) {
		t.Error("the secret is still on the page")
	}

	// The form cannot show these exactly, and must leave them as they are.
	s.Admin("PATCH", "/admin/keys/batch", `{"expires":"2099-01-01T09:30:00Z","limits":{"max_wait":"5s"}}`).Want(200)
	b.visit("keys?again")
	b.click("Edit")
	b.fill("rpm", "5")
	b.fill("budget", "")
	b.click("Save")
	b.sees("tr", "batch", "No budget", "5 rpm")
	s.Admin("GET", "/admin/keys/batch", "").Want(200, "expires", "2099-01-01T09:30:00Z", "limits.max_wait", "5s", "models.1", "sm*")

	b.click("Rotate")
	b.click("Rotate key")
	b.sees("dialog", "The secret of batch")
	second := b.text("#secret")
	lists(first, 401)
	lists(second, 200)
	b.click("Done")

	b.click("Revoke")
	b.click("Revoke key")
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
	lists(second, 401)
}
