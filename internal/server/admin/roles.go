package admin

import (
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/server/respond"
)

// Roles lists who may use a route.
type Roles []config.Role

// A route that a team_admin may use must itself keep to the teams of access.AdminOf.
var (
	everyone = Roles{config.RoleAdmin, config.RoleViewer, config.RoleTeamAdmin}
	// Overseers may read what is about the whole gateway, and cannot be cut down to a team.
	Overseers = Roles{config.RoleAdmin, config.RoleViewer}
	managers  = Roles{config.RoleAdmin, config.RoleTeamAdmin}
	admins    = Roles{config.RoleAdmin}
)

type endpoint struct {
	method, pattern string
	roles           Roles
	serve           http.HandlerFunc
}

// endpoints is the one table of the admin routes, and of who may use them.
func (a API) endpoints() []endpoint {
	return []endpoint{
		{"GET", "/usage", everyone, a.handle(a.usage)},
		{"GET", "/requests", everyone, a.handle(a.listRequests)},
		{"GET", "/requests/{id}", everyone, a.handle(a.getRequest)},
		{"GET", "/sessions", everyone, a.handle(a.listSessions)},
		{"GET", "/sessions/*", everyone, a.handle(a.getSession)},
		{"DELETE", "/users/*", admins, a.handle(a.forgetUser)},

		{"GET", "/routes", everyone, a.listRoutes},
		{"GET", "/routes/*", Overseers, a.handle(a.getRoute)},

		{"GET", "/keys", everyone, a.handle(a.listKeys)},
		{"POST", "/keys", managers, a.handle(a.createKey)},
		{"GET", "/keys/{name}", everyone, a.handle(a.getKey)},
		{"PATCH", "/keys/{name}", managers, a.handle(a.updateKey)},
		{"DELETE", "/keys/{name}", managers, a.handle(a.deleteKey)},
		{"POST", "/keys/{name}/rotate", managers, a.handle(a.rotateKey)},
		{"POST", "/warnings", managers, a.handle(a.warnings)},

		{"GET", "/teams", everyone, a.handle(a.listTeams)},
		{"POST", "/teams", admins, a.handle(a.createTeam)},
		{"GET", "/teams/{name}", everyone, a.handle(a.getTeam)},
		{"PATCH", "/teams/{name}", admins, a.handle(a.updateTeam)},
		{"DELETE", "/teams/{name}", admins, a.handle(a.deleteTeam)},
		{"GET", "/audit", everyone, a.handle(a.listAudit)},

		{"GET", "/limits", everyone, a.listLimits},
		{"GET", "/alerts", Overseers, a.listAlerts},
		{"GET", "/outline", everyone, a.outline},
		{"GET", "/me", everyone, a.me},

		{"GET", "/tools", Overseers, a.toolStatuses},
		{"DELETE", "/tools/{tool}/cache", admins, a.clearToolCache},

		{"POST", "/reload", admins, a.reload},
		{"GET", "/profile/{name}", admins, profile},
	}
}

// Routes adds the routes to r. Whoever mounts them names the caller with access.WithAdmin.
func (a API) Routes(r chi.Router) {
	for _, e := range a.endpoints() {
		r.With(e.roles.Only).Method(e.method, e.pattern, e.serve)
	}
}

// As serves the routes, without their /admin, to a caller in this process.
func (a API) As(who access.Admin) http.Handler {
	routes := chi.NewRouter()
	a.Routes(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		routes.ServeHTTP(w, r.WithContext(access.WithAdmin(r.Context(), who)))
	})
}

func (roles Roles) admit(who access.Admin) bool { return slices.ContainsFunc(roles, who.Has) }

// Only refuses an admin who has none of the roles.
func (roles Roles) Only(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if who := access.AdminOf(r.Context()); !roles.admit(who) {
			respond.Error(w, chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "the role %s may not use %s %.200s", who.Role, r.Method, r.URL.Path))
			return
		}
		next.ServeHTTP(w, r)
	})
}
