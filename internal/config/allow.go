package config

import (
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// Globs is a list of names and globs, in which * also crosses a slash.
type Globs []string

// Match reports whether the list has any of the names.
func (g Globs) Match(names ...string) bool {
	for _, name := range names {
		if slices.ContainsFunc(g, func(glob string) bool { return match.Match(name, glob) }) {
			return true
		}
	}
	return false
}

// Cover reports whether one entry of the list has every name that a glob matches. Where that is in doubt, it says no.
func (g Globs) Cover(glob string) bool {
	return slices.ContainsFunc(g, func(wider string) bool {
		// Read as text, the glob's own * would pass for the one character that a ? takes.
		plain := !strings.Contains(glob+wider, `\`) && (!strings.Contains(glob, "*") || !strings.Contains(wider, "?"))
		return wider == glob || plain && match.Match(glob, wider)
	})
}

// ModelLists is a key's models and its team's. Each must allow a model, and a nil one allows all.
type ModelLists [2]Globs

// Allow reports whether a model or route that goes by these names may be used.
func (l ModelLists) Allow(names ...string) bool {
	return (l[0] == nil || l[0].Match(names...)) && (l[1] == nil || l[1].Match(names...))
}

// Within returns the lists that hold inside a route. One that names the route but none of its models allows them all.
// asked says that the route is the request's own, which the lists may have allowed by an alias.
func (l ModelLists) Within(route *Route, asked bool) ModelLists {
	for i, list := range l {
		if list != nil && (asked || list.Match(route.Name)) && !slices.ContainsFunc(route.Models(), func(m *Model) bool { return list.Match(m.Name) }) {
			l[i] = nil
		}
	}
	return l
}

// In returns the key as a member of a team, whose models and tools then bound it, and whose policy it inherits.
func (k *Key) In(team *Team) *Key {
	if k.team == team {
		return k
	}
	member := *k
	member.team = team
	return &member
}

// ModelLists returns the key's models and its team's.
func (k *Key) ModelLists() ModelLists {
	if k.team == nil {
		return ModelLists{k.Models}
	}
	return ModelLists{k.Models, k.team.Models}
}

// Allows reports whether the key may use a model or route that goes by these names.
func (k *Key) Allows(names ...string) bool { return k.ModelLists().Allow(names...) }

// AllowsTool reports whether the key may use a tool that goes by these names: its own, or its MCP server's.
func (k *Key) AllowsTool(names ...string) bool {
	return Globs(k.Tools).Match(names...) && (k.team == nil || k.team.Tools == nil || k.team.Tools.Match(names...))
}
