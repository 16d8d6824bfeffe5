package access

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"drover/internal/chat"
	"drover/internal/config"
)

var teamSchema = &schema[config.Team]{
	noun:    "team",
	query:   "SELECT name, definition, '', '', 0, changed FROM teams",
	decode:  func(r record) (*config.Team, error) { return config.ParseTeam([]byte(r.definition)) },
	insert:  insertTeam,
	deletes: []string{"DELETE FROM teams WHERE name = $1"},
	table:   func(s *storedState) *table[config.Team] { return &s.teams },
	team:    func(team *config.Team) string { return team.Name },
}

func insertTeam(ctx context.Context, tx *sql.Tx, _ *storedState, team *config.Team, r record) (row[config.Team], error) {
	definition, err := json.Marshal(team)
	if err != nil {
		return row[config.Team]{}, err
	}
	r = record{definition: string(definition), changed: r.changed}
	_, err = tx.ExecContext(ctx, "INSERT INTO teams (name, definition, changed) VALUES ($1, $2, $3)", team.Name, r.definition, r.changed)
	return row[config.Team]{r, team}, err
}

// Team finds a team of the file or the database by name, or returns a 404.
func (s *Snapshot) Team(name string) (*config.Team, error) {
	if team := s.teams[name]; team != nil {
		return team, nil
	}
	return nil, NoSuch("team", name)
}

// Teams returns the file's teams in their order, and then the database's by name.
func (s *Snapshot) Teams() []*config.Team {
	stored := slices.DeleteFunc(slices.Collect(maps.Values(s.teams)), func(team *config.Team) bool { return s.Config.Team(team.Name) != nil })
	slices.SortFunc(stored, func(a, b *config.Team) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Concat(s.Config.Teams, stored)
}

// TeamETag changes with each change to one of the snapshot's teams.
func (s *Snapshot) TeamETag(team *config.Team) string { return s.stored.teams.etag(team.Name, team) }

// CreateTeam stores a team, and returns the first snapshot that has it.
func (s *Store) CreateTeam(ctx context.Context, team *config.Team) (*Snapshot, error) {
	return commit(ctx, s, teamSchema, nil, func(latest *Snapshot) (e edit[config.Team], _ error) {
		if latest.teams[team.Name] != nil {
			return e, chat.Errorf(http.StatusConflict, "team_exists", "a team named %q exists already", team.Name)
		}
		return edit[config.Team]{"create", team.Name, nil, team}, latest.requireGuards(&team.Policy)
	})
}

// UpdateTeam replaces a stored team by the new one that update makes from it. The name stays.
func (s *Store) UpdateTeam(ctx context.Context, name string, update func(*config.Team) (*config.Team, error), checks ...Precondition) (*Snapshot, error) {
	return commit(ctx, s, teamSchema, checks, func(latest *Snapshot) (e edit[config.Team], _ error) {
		before, err := latest.editableTeam(name)
		if err != nil {
			return e, err
		}
		after, err := update(before)
		if err != nil {
			return e, err
		}
		after.Name = name
		return edit[config.Team]{"update", name, before, after}, latest.requireGuards(&after.Policy)
	})
}

// DeleteTeam deletes a stored team that has no keys.
func (s *Store) DeleteTeam(ctx context.Context, name string, checks ...Precondition) error {
	_, err := commit(ctx, s, teamSchema, checks, func(latest *Snapshot) (e edit[config.Team], _ error) {
		before, err := latest.editableTeam(name)
		if err != nil {
			return e, err
		}
		return edit[config.Team]{"delete", name, before, nil}, latest.requireNoKeys(name)
	})
	return err
}

func (s *Snapshot) editableTeam(name string) (*config.Team, error) {
	if s.Config.Team(name) != nil {
		return nil, readOnly("team", name)
	}
	return s.Team(name)
}

func (s *Snapshot) requireNoKeys(team string) error {
	var members []string
	for name, row := range s.stored.keys.rows {
		if row.value.Team == team {
			members = append(members, name)
		}
	}
	if len(members) == 0 {
		return nil
	}
	return chat.Errorf(http.StatusConflict, "team_has_keys",
		"the team %q still has keys, %d in all, such as %q; move or revoke them first", team, len(members), slices.Min(members))
}
