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
	groups   *ledger.Export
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

// metadataColumn is one name in the metadata of the report's nth dimension.
type metadataColumn struct {
	dimension int
	name      string
}

// metadataColumns has a column for each name that any group carries.
func (u usageReport) metadataColumns() (columns []metadataColumn, err error) {
	for i, dimension := range u.by {
		if dimension != ledger.Key && dimension != ledger.Team {
			continue
		}
		all := config.Metadata{}
		err := u.groups.Each(func(g ledger.Group) error {
			maps.Copy(all, u.metadata(g, i))
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(all)) {
			columns = append(columns, metadataColumn{i, name})
		}
	}
	return columns, nil
}
