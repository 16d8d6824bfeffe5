package admin

import (
	"net/http"

	"drover/internal/server/respond"
)

// outline is what the console needs to know of the configuration. It holds no secret.
type outline struct {
	Teams   []string        `json:"teams"`
	Prompts []promptVersion `json:"prompts"`
	// NeedsClientKey is false while the gateway takes any key.
	NeedsClientKey bool `json:"needs_client_key"`
}

type promptVersion struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (a API) outline(w http.ResponseWriter, _ *http.Request) {
	snapshot := a.Access.Snapshot()
	cfg := snapshot.Config
	reply := outline{Teams: []string{}, Prompts: []promptVersion{}, NeedsClientKey: !a.TakesAnyKey(snapshot)}
	for _, team := range cfg.Teams {
		reply.Teams = append(reply.Teams, team.Name)
	}
	for _, prompt := range cfg.Prompts {
		reply.Prompts = append(reply.Prompts, promptVersion{prompt.Name, prompt.Version})
	}
	respond.JSON(w, http.StatusOK, reply)
}
