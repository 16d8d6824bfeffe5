package config

import (
	"crypto/sha256"
	"strings"
)

// Role says which admin routes a person or a program may use.
type Role string

// The roles.
const (
	// RoleAdmin may do everything.
	RoleAdmin Role = "admin"
	// RoleViewer may read everything, and change nothing.
	RoleViewer Role = "viewer"
	// RoleTeamAdmin sees only what belongs to its teams, and manages their keys.
	RoleTeamAdmin Role = "team_admin"
)

// The names under which admin_key and the commands act. A command's is followed by a colon and its user.
const (
	AdminKeyActor = "admin_key"
	CommandActor  = "cli"
)

// Grant is a role, with its teams if it is RoleTeamAdmin. They may be in the database, so they are not checked.
type Grant struct {
	Role  Role
	Teams []string
}

// Admin is a named key for the admin API.
type Admin struct {
	Name string
	// Hash is the secret's SHA-256.
	Hash [sha256.Size]byte
	Grant
}

func (c *Config) readAdmins(list *node) {
	names, owners := map[string]bool{}, map[[sha256.Size]byte]string{}
	if c.AdminKey != "" {
		owners[sha256.Sum256([]byte(c.AdminKey))] = AdminKeyActor
	}
	c.Admins = each(list, func(n *node) Admin {
		a := Admin{Name: n.get("name").name(), Hash: readHash(n.get("key"), n.get("key_sha256")), Grant: readGrant(n)}
		claim(names, n.get("name"), true)
		if actor, _, _ := strings.Cut(a.Name, ":"); a.Name == AdminKeyActor || actor == CommandActor {
			n.get("name").advise("choose another", "is a name that the audit log keeps for admin_key or the commands")
		}
		secret := n.get("key_sha256").or(n.get("key")).required("its secret, or key_sha256")
		if owner, taken := owners[a.Hash]; taken {
			secret.advise("give each admin its own secret", "is also the secret of %q", owner)
		}
		owners[a.Hash] = a.Name
		return a
	})
}

func readGrant(n *node) Grant {
	role, teams := n.get("role").required("admin, viewer or team_admin"), n.get("teams")
	g := Grant{Role: choice(role, "", RoleAdmin, RoleViewer, RoleTeamAdmin), Teams: each(teams, (*node).name)}
	switch {
	case g.Role == RoleTeamAdmin && len(g.Teams) == 0:
		teams.advise("list the teams that it manages", "is missing or empty")
	case g.Role != RoleTeamAdmin && g.Role != "" && teams.given():
		teams.advise("remove it, or make the role team_admin", "cannot confine the role %s", g.Role)
	}
	return g
}
