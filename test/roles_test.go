package test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/server"
	"drover/internal/telemetry"
	"drover/test/harness"
	"drover/test/testservers"
)

const companyOfTwoTeams = `
models: [{name: m, provider: up, price: {input: 1, output: 2}, budget: {usd: 777, period: month}}]
budget: {usd: 777, period: month}
teams: [{name: retail}, {name: legal}]
keys:
  - {name: shop, key: shop-secret, team: retail, tools: ["*"]}
  - {name: legal-key, key: legal-secret, team: legal}
  - {name: loner, key: loner-secret}
admins:
  - {name: root, key: admin-secret, role: admin}
  - {name: finance, key: viewer-secret, role: viewer}
  - {name: lead, key: team_admin-secret, role: team_admin, teams: [retail]}
`

// rolesOfRoutes is written apart from the gateway's own table, so that a change to who may do what takes two edits.
var rolesOfRoutes = map[string]string{
	"GET /admin/usage":                 "admin viewer team_admin",
	"GET /admin/requests":              "admin viewer team_admin",
	"GET /admin/requests/{id}":         "admin viewer team_admin",
	"GET /admin/sessions":              "admin viewer team_admin",
	"GET /admin/sessions/*":            "admin viewer team_admin",
	"DELETE /admin/users/*":            "admin",
	"GET /admin/routes":                "admin viewer team_admin",
	"GET /admin/routes/*":              "admin viewer",
	"GET /admin/keys":                  "admin viewer team_admin",
	"POST /admin/keys":                 "admin team_admin",
	"GET /admin/keys/{name}":           "admin viewer team_admin",
	"PATCH /admin/keys/{name}":         "admin team_admin",
	"DELETE /admin/keys/{name}":        "admin team_admin",
	"POST /admin/keys/{name}/rotate":   "admin team_admin",
	"POST /admin/warnings":             "admin team_admin",
	"GET /admin/teams":                 "admin viewer team_admin",
	"POST /admin/teams":                "admin",
	"GET /admin/teams/{name}":          "admin viewer team_admin",
	"PATCH /admin/teams/{name}":        "admin",
	"DELETE /admin/teams/{name}":       "admin",
	"GET /admin/audit":                 "admin viewer team_admin",
	"GET /admin/limits":                "admin viewer team_admin",
	"GET /admin/alerts":                "admin viewer",
	"GET /admin/outline":               "admin viewer team_admin",
	"GET /admin/me":                    "admin viewer team_admin",
	"GET /admin/tools":                 "admin viewer",
	"DELETE /admin/tools/{tool}/cache": "admin",
	"POST /admin/reload":               "admin",
	"GET /admin/profile/{name}":        "admin",
	"GET /metrics":                     "admin viewer",
}

// openToAll lists the routes that need no key. Any that is neither here nor above is a client's.
var openToAll = []string{
	"GET /healthz", "GET /readyz", "GET /health", "GET /health/liveliness", "GET /health/liveness", "GET /health/readiness",
	"GET /console", "GET /console/*", "GET /auth/status", "GET /auth/login", "GET /auth/callback", "POST /auth/logout",
	"GET /responses", "GET /v1/responses",
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	g, _ := serve(t, companyOfTwoTeams, saysHello)
	router := (&server.Server{Telemetry: &telemetry.Telemetry{Registry: prometheus.NewRegistry()}}).Handler()
	walked := map[string]bool{}
	_ = chi.Walk(router.(chi.Routes), func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		route := method + " " + pattern
		roles, isAdmins := rolesOfRoutes[route]
		if walked[route] = true; !isAdmins && strings.HasPrefix(pattern, "/admin") {
			t.Errorf("say in rolesOfRoutes who may use %s", route)
			return nil
		}
		if method == http.MethodOptions || method == http.MethodConnect { // Only /mcp has them, and they never reach it.
			return nil
		}
		path := strings.NewReplacer("*", "x:generateContent", "{", "", "}", "").Replace(pattern)
		for _, caller := range []string{"admin_key", "admin", "viewer", "team_admin", "shop", "stranger", "nobody"} {
			key, role := caller+"-secret", caller
			switch caller {
			case "admin_key":
				key, role = harness.AdminKey, "admin"
			case "nobody":
				key = ""
			}
			want := 0
			switch {
			case slices.Contains(openToAll, route), !isAdmins && caller == "shop", slices.Contains(strings.Fields(roles), role):
			case isAdmins && slices.Contains([]string{"admin", "viewer", "team_admin"}, role):
				want = http.StatusForbidden
			default:
				want = http.StatusUnauthorized
			}
			got := g.Do(method, path, "", "Authorization", "Bearer "+key)
			if refused := got.Status == http.StatusUnauthorized || got.Status == http.StatusForbidden; refused != (want != 0) || refused && got.Status != want {
				t.Errorf("%s as %s gave %d, want %d (0 is let in): %.200s", route, caller, got.Status, want, got.Body)
			}
		}
		return nil
	})
	for route := range rolesOfRoutes {
		if !walked[route] {
			t.Errorf("the router has no %s", route)
		}
	}
}

func TestATeamAdminReadsOnlyTheirTeams(t *testing.T) {
	for name, database := range map[string]func(*testing.T) string{
		"SQLite":     func(*testing.T) string { return "" },
		"PostgreSQL": func(t *testing.T) string { return fmt.Sprintf("database: {url: %q}", testservers.Postgres(t).URL) },
	} {
		t.Run(name, func(t *testing.T) { checkTeamAdminReads(t, database(t)) })
	}
}

func checkTeamAdminReads(t *testing.T, database string) {
	g, _ := serve(t, companyOfTwoTeams+database, saysHello)
	ask := func(key, session string) string {
		reply := g.Chat(question("m", "hi", ""), "Authorization", "Bearer "+key+"-secret", "x-session-id", session, "x-gateway-user", key+"-user", "x-gateway-tags", key+"-tag")
		return g.Record(reply.Want(200).Header).Get("id").String()
	}
	own, others := ask("shop", "job"), []string{ask("legal", "job"), ask("legal", "legal-job"), ask("loner", "loner-job")}
	read := func(path string) *harness.Reply {
		return g.Do("GET", path, "", "Authorization", "Bearer team_admin-secret")
	}

	for _, path := range []string{
		"/admin/usage?by=key", "/admin/usage?by=team&format=csv", "/admin/usage?by=user,hour", "/admin/usage?by=tag,route,task", "/admin/usage?by=key&team=",
		"/admin/requests", "/admin/requests?sort=cost", "/admin/requests?session=job",
		"/admin/sessions", "/admin/sessions?id=job", "/admin/sessions/job", "/admin/limits", "/admin/outline",
	} {
		foreign := func(body string) bool { return strings.Contains(body, "legal") || strings.Contains(body, "loner") }
		if body := read(path).Want(200).Body; foreign(body) || !strings.Contains(body, "shop") && !strings.Contains(body, "retail") {
			t.Errorf("%s shows a team_admin other than their own: %s", path, body)
		}
		if body := g.Do("GET", path, "", "Authorization", "Bearer viewer-secret").Want(200).Body; !foreign(body) {
			t.Errorf("%s hides something from a viewer: %s", path, body)
		}
	}
	for _, by := range []string{"model", "provider", "day", "route"} {
		read("/admin/usage?by="+by).Want(200, "data.#.requests", "[1]")
	}
	for _, filter := range []string{"team=legal", "key=legal-key", "key=loner", "user=legal-user", "tag=loner-tag"} {
		read("/admin/usage?"+filter).Want(200, "data.#", "0")
		read("/admin/requests?"+filter).Want(200, "data.#", "0")
	}
	read("/admin/sessions?key=legal-key").Want(200, "data.#", "0")
	read("/admin/sessions/job?key=legal-key").Want(404)
	read("/admin/sessions/loner-job").Want(404)
	read("/admin/requests/"+own).Want(200, "key", "shop")
	for _, id := range others {
		read("/admin/requests/" + id).Want(404)
	}
	read("/admin/limits").Want(200, "gateway", "", "models.0.name", "m", "models.0.budget", "")
	read("/admin/me").Want(200, "name", "lead", "role", "team_admin", "teams", `["retail"]`)
}
