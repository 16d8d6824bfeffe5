package admin

import (
	"net/http"
	"time"

	"drover/internal/access"
	"drover/internal/config"
	"drover/internal/server/respond"
)

// me tells the caller who they are, and which routes they may use, so that the console needs no table of its own.
func (a API) me(w http.ResponseWriter, r *http.Request) {
	who := access.AdminOf(r.Context())
	var routes []string
	for _, e := range a.endpoints() {
		if e.roles.admit(who) {
			routes = append(routes, e.method+" /admin"+e.pattern)
		}
	}
	respond.JSON(w, http.StatusOK, struct {
		Name    string      `json:"name"`
		Role    config.Role `json:"role"`
		Teams   []string    `json:"teams"`
		Expires time.Time   `json:"expires_at,omitzero"`
		Routes  []string    `json:"routes"`
	}{who.Name, who.Role, append([]string{}, who.Teams...), who.Expires, routes})
}
