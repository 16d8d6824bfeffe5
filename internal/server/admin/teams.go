package admin

import (
	"encoding/json"
	"net/http"

	"drover/internal/access"
	"drover/internal/config"
	"drover/internal/server/respond"
)

func (a API) listTeams(w http.ResponseWriter, r *http.Request) error {
	snapshot, who := a.Access.Snapshot(), access.AdminOf(r.Context())
	reply := list[json.RawMessage]{Data: []json.RawMessage{}}
	for _, team := range snapshot.Teams() {
		if who.Sees(team.Name) {
			reply.Data = append(reply.Data, teamView(snapshot, team))
		}
	}
	respond.JSON(w, http.StatusOK, reply)
	return nil
}

func (a API) getTeam(w http.ResponseWriter, r *http.Request) error {
	if !access.AdminOf(r.Context()).Sees(entryName(r)) {
		return access.NoSuch("team", entryName(r))
	}
	return showTeam(w, http.StatusOK, a.Access.Snapshot(), entryName(r))
}

func (a API) createTeam(w http.ResponseWriter, r *http.Request) error {
	body, err := readObject(w, r)
	if err != nil {
		return err
	}
	team, err := config.ParseTeam(body.Raw())
	if err != nil {
		return err
	}
	next, err := a.Access.CreateTeam(r.Context(), team)
	if err != nil {
		return err
	}
	return showTeam(w, http.StatusCreated, next, team.Name)
}

func (a API) updateTeam(w http.ResponseWriter, r *http.Request) error {
	patch, err := readObject(w, r)
	if err != nil {
		return err
	}
	next, err := a.Access.UpdateTeam(r.Context(), entryName(r), func(old *config.Team) (*config.Team, error) {
		return patchEntry(old, patch, config.ParseTeam)
	}, teamIsUnchanged(r))
	if err != nil {
		return err
	}
	return showTeam(w, http.StatusOK, next, entryName(r))
}

func (a API) deleteTeam(w http.ResponseWriter, r *http.Request) error {
	if err := a.Access.DeleteTeam(r.Context(), entryName(r), teamIsUnchanged(r)); err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, map[string]any{"name": entryName(r), "deleted": true})
	return nil
}

func teamIsUnchanged(r *http.Request) access.Precondition {
	return func(latest *access.Snapshot) error {
		team, err := latest.Team(entryName(r))
		if err != nil {
			return err
		}
		return checkIfMatch(r, latest.TeamETag(team))
	}
}

func showTeam(w http.ResponseWriter, status int, snapshot *access.Snapshot, name string) error {
	team, err := snapshot.Team(name)
	if err != nil {
		return err
	}
	w.Header().Set("ETag", snapshot.TeamETag(team))
	respond.JSON(w, status, teamView(snapshot, team))
	return nil
}

func teamView(snapshot *access.Snapshot, team *config.Team) json.RawMessage {
	return startView(team, snapshot.Config.Team(team.Name) != nil).EndObject().Bytes()
}
