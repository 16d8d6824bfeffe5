package admin

import (
	"maps"
	"slices"

	"drover/internal/access"
	"drover/internal/billing/ledger"
	"drover/internal/config"
)

// usageReport is the ledger's groups, with the snapshot that knows their keys' and teams' metadata.
type usageReport struct {
	by       []ledger.Dimension
	groups   []ledger.Group
	snapshot *access.Snapshot
	reader   access.Admin
}

// metadata returns what a group's key or team carries now. It is nil for any other dimension.
func (u usageReport) metadata(g ledger.Group, dimension int) config.Metadata {
	switch name := g.Values[dimension]; u.by[dimension] {
	case ledger.Key:
		if entry, err := u.snapshot.Key(name); err == nil && u.reader.Sees(entry.Key.Team) {
			return entry.Key.Metadata
		}
	case ledger.Team:
		if team, err := u.snapshot.Team(name); err == nil {
			return team.Metadata
		}
	default:
	}
	return nil
}

// addMetadata gives the report's table, which has a header, a column for each name that any group carries.
func (u usageReport) addMetadata(rows [][]cell) [][]cell {
	for i, dimension := range u.by {
		all := config.Metadata{}
		for _, g := range u.groups {
			maps.Copy(all, u.metadata(g, i))
		}
		for _, name := range slices.Sorted(maps.Keys(all)) {
			rows[0] = append(rows[0], cell{value: string(dimension) + "_metadata." + name})
			for n, g := range u.groups {
				rows[n+1] = append(rows[n+1], cell{value: u.metadata(g, i)[name]})
			}
		}
	}
	return rows
}
