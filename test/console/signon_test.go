//go:build console

package console

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/issuertest"
	"drover/test/testservers"
)

// inTurn sends each request to the next replica, as a load balancer with no affinity would.
func inTurn(t *testing.T, replicas ...*harness.Gateway) *harness.Gateway {
	var turn atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		next, _ := url.Parse(replicas[int(turn.Add(1))%len(replicas)].URL)
		r.SetURL(next)
		r.Out.Host = r.In.Host
	}})
	t.Cleanup(balancer.Close)
	return &harness.Gateway{URL: balancer.URL}
}

func TestPeopleSignOnAcrossTwoReplicas(t *testing.T) {
	issuer := issuertest.Start(t)
	config := fmt.Sprintf(oneModel, harness.NewUpstream(t, fake.OpenAI(assistant)).URL) + issuer.SSO("") + fmt.Sprintf(`database: {url: %q}
teams: [{name: retail}, {name: legal}]
keys: [{name: shop, key: shop-secret, team: retail}, {name: contracts, key: contracts-secret, team: legal}]
admins: [{name: books, key: books-secret, role: viewer}]
tools: [{name: get_weather, cache: {ttl: 1h}}]
`, testservers.Postgres(t).URL)
	first, second := harness.Start(t, "%s", config), harness.Start(t, "%s", config)
	first.Admin("POST", "/admin/keys", `{"name":"batch","team":"retail"}`).Want(201)
	harness.Eventually(t, "both replicas have the key", func() bool { return second.Admin("GET", "/admin/keys/batch", "").Status == 200 })
	for _, key := range []string{"shop-secret", "contracts-secret"} {
		first.Record(first.Chat(`{"model":"small","messages":[{"role":"user","content":"Hi"}]}`, "Authorization", "Bearer "+key, "x-session-id", "job").Want(200).Header)
	}
	b := openTab(t, inTurn(t, first, second), 403)
	b.sees("h1", "Sign in")
	b.shoot("sign-on")

	issuer.Next("eve@example.com", hostile)
	b.click("Continue with single sign-on")
	b.sees("[role=alert]", "eve@example.com has no role", hostile)
	b.shoot("sign-on-refused")
	b.click("Back to the console")
	b.sees("h1", "Sign in")

	issuer.Next("ann@example.com", "retail")
	b.until(`location.hash = "#/requests?model=small"`)
	b.click("Continue with single sign-on")
	b.sees("h1", "Requests")
	b.sees(".account", "ann@example.com", "team_admin of retail", "Until")
	b.until(`location.hash === "#/requests?model=small" && document.cookie === "" && !sessionStorage.getItem("admin-key")`)
	b.until(`!/Tools|Routes/.test(document.querySelector("nav").innerText)`)
	b.do(chromedp.Reload())
	b.sees("main", "shop")
	b.visit("tools")
	b.sees("main", "Your role may not see")
	for _, view := range []string{"overview?by=key", "limits", "sessions", "requests", "keys"} {
		b.visit(view)
		b.sees("main", "shop")
		b.until(`!/contracts|legal/.test(document.body.innerText)`)
	}
	b.shoot("team-admin")
	b.click("Revoke")
	b.click("Revoke")
	harness.Eventually(t, "her change holds", func() bool { return second.Admin("GET", "/admin/keys/batch", "").Status == 404 })
	b.until(`!document.querySelector("dialog")`)
	b.click("Sign out")
	b.sees("h1", "Sign in")

	first.Admin("POST", "/admin/keys", `{"name":"nightly"}`).Want(201)
	harness.Eventually(t, "both replicas have the key", func() bool { return second.Admin("GET", "/admin/keys/nightly", "").Status == 200 })
	b.fill("admin_key", "books-secret"+kb.Enter)
	b.sees(".account", "books", "viewer")
	b.sees("main", "nightly")
	for view, shows := range map[string]string{"keys?again": "contracts", "tools": "get_weather", "requests": "contracts"} {
		b.visit(view)
		b.sees("main", shows)
		b.until(`![...document.querySelectorAll("main button")].some(e => /Create key|Edit|Rotate|Revoke|Invalidate|Forget/.test(e.innerText))`)
	}
}
