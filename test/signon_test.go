package test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"drover/test/harness"
	"drover/test/issuertest"
	"drover/test/testservers"
)

// hop is one answer on a browser's way through a sign-in.
type hop struct {
	status  int
	body    string
	next    *url.URL
	cookies []*http.Cookie
}

// takeHop sends a GET, and follows no redirect. host may be empty.
func takeHop(t *testing.T, address, host string, cookies ...*http.Cookie) hop {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), "GET", address, nil)
	req.Host = host
	for _, cookie := range cookies {
		req.AddCookie(cookie)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	next, _ := url.Parse(resp.Header.Get("Location"))
	return hop{resp.StatusCode, string(body), next, resp.Cookies()}
}

// signOnVia starts at one gateway, and comes back from the issuer to another.
func signOnVia(t *testing.T, first, second *harness.Gateway, host string) hop {
	t.Helper()
	begun := takeHop(t, first.URL+"/auth/login?view=keys", host)
	back := takeHop(t, begun.next.String(), "")
	return takeHop(t, second.URL+back.next.RequestURI(), host, begun.cookies...)
}

// session returns the headers of the session that a sign-in has started, and then more.
func (h hop) session(more ...string) []string {
	last := h.cookies[len(h.cookies)-1]
	return append([]string{"Authorization", "", "Cookie", last.Name + "=" + last.Value}, more...)
}

func TestASessionHoldsOnEveryReplicaUntilSignOut(t *testing.T) {
	issuer, database := issuertest.Start(t), testservers.Postgres(t)
	config := issuer.SSO("") + fmt.Sprintf("database: {url: %q}\nteams: [{name: retail}, {name: legal}]", database.URL)
	a, b := harness.Start(t, "%s", config), harness.Start(t, "%s", config)
	issuer.Next("ann@example.com", "platform", "chess")
	ann := signOnVia(t, a, b, "")
	if ann.status != 302 || ann.next.String() != "/console#/keys" {
		t.Fatalf("the sign-in ended in %d, to %s: %s", ann.status, ann.next, ann.body)
	}
	for _, g := range []*harness.Gateway{a, b} {
		me := g.Do("GET", "/admin/me", "", ann.session()...).Want(200, "name", "ann@example.com", "role", "admin")
		if left := time.Until(me.Get("expires_at").Time()); left.Round(time.Hour) != 8*time.Hour {
			t.Errorf("the session has %s left", left)
		}
	}
	a.Post("/admin/keys", `{"name":"k"}`, ann.session("Origin", "http://127.0.0.1:1")...).Want(403)
	a.Post("/admin/keys", `{"name":"k"}`, ann.session("Sec-Fetch-Site", "same-site")...).Want(403)
	a.Post("/auth/logout", "", ann.session("Sec-Fetch-Site", "cross-site")...).Want(403)
	a.Post("/admin/keys", `{"name":"k"}`, ann.session("Origin", a.URL)...).Want(201)
	a.Do("GET", "/v1/models", "", ann.session()...).Want(401)
	if dump := string(database.Dump()); strings.Contains(dump, ann.cookies[1].Value) {
		t.Error("the database holds the cookie")
	}

	database.Stop()
	a.Do("GET", "/admin/me", "", ann.session()...).Want(503)
	a.Admin("GET", "/admin/me", "").Want(200, "name", "admin_key")
	database.Start()
	harness.Eventually(t, "she is signed out", func() bool { return a.Post("/auth/logout", "", ann.session()...).Status == 200 })
	harness.Eventually(t, "the other replica knows", func() bool { return b.Do("GET", "/admin/me", "", ann.session()...).Status == 401 })
}

func TestGroupsAddUpAndFollowAReload(t *testing.T) {
	issuer := issuertest.Start(t)
	g := harness.Start(t, "%steams: [{name: retail}, {name: legal}]", issuer.SSO(""))
	var last hop
	for _, tt := range []struct{ groups, role, teams string }{
		{"retail legal", "team_admin", `["legal","retail"]`},
		{"retail platform finance", "admin", `[]`},
		{"finance retail", "viewer", `["retail"]`},
	} {
		issuer.Next("ann@example.com", strings.Fields(tt.groups)...)
		last = signOnVia(t, g, g, "")
		g.Do("GET", "/admin/me", "", last.session()...).Want(200, "role", tt.role, "teams", tt.teams)
	}
	g.Do("GET", "/metrics", "", last.session()...).Want(200)
	g.Post("/admin/reload", "", last.session()...).Want(403)
	g.Post("/admin/keys", `{"name":"own","team":"retail"}`, last.session()...).Want(201)

	reload := func(sso string) {
		g.Configure("%steams: [{name: retail}]", sso)
		g.Admin("POST", "/admin/reload", "").Want(200)
	}
	reload(strings.Replace(issuer.SSO(""), "group: finance", "group: audit", 1))
	g.Do("GET", "/admin/me", "", last.session()...).Want(200, "role", "team_admin")
	reload(issuer.SSO("session_secret: " + strings.Repeat("s", 32) + ", session_ttl: 1s,"))
	g.Do("GET", "/admin/me", "", last.session()...).Want(401)

	// The groups are only at the UserInfo endpoint.
	issuer.NextWith(issuertest.Claims{"groups": nil}, "bob@example.com", "finance")
	if last = signOnVia(t, g, g, ""); last.status != 302 {
		t.Fatal(last.body)
	}
	harness.Eventually(t, "the session ends", func() bool { return g.Do("GET", "/admin/me", "", last.session()...).Status == 401 })
}

func TestASignInThatIsNotRightStartsNoSession(t *testing.T) {
	issuer := issuertest.Start(t)
	g := harness.Start(t, "%s", issuer.SSO(""))
	refused := func(got hop, status int, cause string) {
		t.Helper()
		if got.status != status || !strings.Contains(got.body, cause) || strings.Contains(fmt.Sprint(got.cookies), "drover_session") {
			t.Errorf("got %d with %v, want %d for %q: %s", got.status, got.cookies, status, cause, got.body)
		}
	}
	for cause, changes := range map[string]issuertest.Claims{
		"has expired": {"exp": time.Now().Unix() - 1}, "another client": {"aud": "billing"},
		"another sign-in": {"nonce": "old"}, "its issuer": {"iss": "https://other.example"},
	} {
		issuer.NextWith(changes, "ann@example.com", "platform")
		refused(signOnVia(t, g, g, ""), 401, cause)
	}
	issuer.Next("ann@example.com", "<chess>")
	refused(signOnVia(t, g, g, ""), 403, "their groups: &lt;chess&gt;")
	issuer.Next("ann@example.com")
	refused(signOnVia(t, g, g, ""), 403, "named no groups")

	mine, theirs := takeHop(t, g.URL+"/auth/login", ""), takeHop(t, g.URL+"/auth/login", "")
	if method := mine.next.Query().Get("code_challenge_method"); method != "S256" {
		t.Errorf("the PKCE method is %q", method)
	}
	issuer.Next("ann@example.com", "platform")
	back := takeHop(t, theirs.next.String(), "").next
	refused(takeHop(t, back.String(), ""), 400, "start again")
	refused(takeHop(t, back.String(), "", mine.cookies...), 400, "start again")
	callback := g.URL + "/auth/callback?state=" + mine.next.Query().Get("state")
	refused(takeHop(t, callback+"&code="+url.QueryEscape(back.Query().Get("code")), "", mine.cookies...), 403, "invalid_grant")
	refused(takeHop(t, callback+"&error=access_denied", "", mine.cookies...), 403, "access_denied")
	g.Do("GET", "/admin/me", "", "Authorization", "", "Cookie", "drover_session=made-up").Want(401)
}

func TestCookiesAreSecureOffLoopback(t *testing.T) {
	issuer := issuertest.Start(t)
	g := harness.Start(t, "%s", issuer.SSO(""))
	for host, secure := range map[string]bool{"localhost:8080": false, "gateway.example": true} {
		issuer.Next("ann@example.com", "finance")
		done := signOnVia(t, g, g, host)
		for _, c := range done.cookies {
			if !c.HttpOnly || c.SameSite < http.SameSiteLaxMode || c.Secure != secure || strings.HasPrefix(c.Name, "__Host-") != secure {
				t.Errorf("at %s a cookie is %s", host, c)
			}
		}
		g.Do("GET", "/admin/me", "", done.session("Host", host)...).Want(200)
	}
}
