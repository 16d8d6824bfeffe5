package config

import (
	"strings"
	"unicode"

	"drover/internal/billing"
)

// Team is a group of keys that share a budget and limits, from the file or the admin API.
type Team struct {
	Name string `json:"name"`
	// Models and Tools bound those of its keys. Nil is no bound.
	Models Globs `json:"models,omitzero"`
	Tools  Globs `json:"tools,omitzero"`
	// Budget is nil for no bound.
	Budget   *billing.Budget `json:"budget,omitzero"`
	Limits   Limits          `json:"limits,omitzero"`
	Policy   PolicyLayer     `json:"policy,omitzero"`
	Metadata Metadata        `json:"metadata,omitzero"`
}

// Team returns the file's team of that name, or nil.
func (c *Config) Team(name string) *Team { return c.teams[name] }

// ParseTeam is ParseKey for a teams entry.
func ParseTeam(body []byte) (*Team, error) { return parseEntry(body, readTeam) }

func (c *Config) readTeams(list *node) {
	c.Teams = each(list, func(n *node) *Team {
		t := readTeam(n)
		claim(c.teams, n.get("name"), t)
		c.checkModelNames(n.get("models"))
		c.checkToolNames(n.get("tools"))
		return t
	})
}

func readTeam(n *node) *Team {
	return &Team{
		Name:     n.get("name").name(),
		Models:   each(n.get("models"), (*node).name),
		Tools:    each(n.get("tools"), (*node).name),
		Budget:   readBudget(n.get("budget")),
		Limits:   readLimits(n.get("limits")),
		Policy:   readPolicy(n.get("policy")),
		Metadata: readMetadata(n.get("metadata")),
	}
}

// Metadata is an admin's own notes on a key or a team, such as its cost centre.
type Metadata map[string]string

const maxMetadata = 32

func readMetadata(n *node) Metadata {
	names := n.keys()
	if len(names) > maxMetadata {
		n.fail("must have at most %d entries", maxMetadata)
	}
	metadata := Metadata{}
	for _, name := range names {
		value := n.get(name)
		if name == "" || len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
			n.fail("must have names that are one line of 1 to %d bytes", maxName)
		} else if value.given() {
			metadata[name] = value.name()
		}
	}
	if len(metadata) == 0 {
		return nil
	}
	return metadata
}
