package config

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
