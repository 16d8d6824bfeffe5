package access

import (
	"context"
	"slices"
	"time"

	"drover/internal/audit"
	"drover/internal/config"
)

// Admin is an authenticated user of the admin API. The zero value may do nothing.
type Admin struct {
	// Name is the actor in the audit log.
	Name string
	Role config.Role
	// Teams holds those that it manages as a team_admin. Roles add up, so a viewer may have some.
	Teams []string
	// Expires is the end of its session, and zero for a key.
	Expires time.Time
}

// byReach orders the roles, from the least that one may read and do.
var byReach = []config.Role{config.RoleTeamAdmin, config.RoleViewer, config.RoleAdmin}

// With adds a role to those that it has.
func (a Admin) With(grant config.Grant) Admin {
	if slices.Index(byReach, grant.Role) > slices.Index(byReach, a.Role) {
		a.Role = grant.Role
	}
	a.Teams = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Teams, grant.Teams))))
	if a.Role == config.RoleAdmin {
		a.Teams = nil
	}
	return a
}

// Has reports whether it may use the routes of a role.
func (a Admin) Has(role config.Role) bool {
	return a.Role == role || role == config.RoleTeamAdmin && len(a.Teams) > 0
}

// SeesAll reports whether it may read what belongs to any team, or to none.
func (a Admin) SeesAll() bool { return a.Role == config.RoleAdmin || a.Role == config.RoleViewer }

// Sees reports whether it may read a team's keys, requests and spend. An empty name stands for no team.
func (a Admin) Sees(team string) bool { return a.SeesAll() || a.Manages(team) }

// Manages reports whether it may change a team's keys. An empty name stands for no team.
func (a Admin) Manages(team string) bool {
	return a.Role == config.RoleAdmin || slices.Contains(a.Teams, team)
}

type adminKey struct{}

// WithAdmin returns a context in which an admin acts.
func WithAdmin(ctx context.Context, admin Admin) context.Context {
	return context.WithValue(audit.WithActor(ctx, admin.Name), adminKey{}, admin)
}

// AdminOf returns who acts in a context, such as an admin route's.
func AdminOf(ctx context.Context) Admin {
	admin, _ := ctx.Value(adminKey{}).(Admin)
	return admin
}
