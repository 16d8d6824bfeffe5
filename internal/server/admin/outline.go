package admin

import (
	"net/http"
	"time"

	"drover/internal/access"
	"drover/internal/server/respond"
)

// outline is what the console needs to know of the configuration. It holds no secret.
type outline struct {
	Teams   []string        `json:"teams"`
	Prompts []promptVersion `json:"prompts"`
	// NeedsClientKey is false while the gateway takes any key.
	NeedsClientKey bool       `json:"needs_client_key"`
	Prices         priceState `json:"prices"`
}

type priceState struct {
	Date     string   `json:"date"`
	AgeDays  int      `json:"age_days"`
	Unpriced []string `json:"unpriced"`
}

type promptVersion struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (a API) outline(w http.ResponseWriter, r *http.Request) {
	snapshot := a.Access.Snapshot()
	cfg := snapshot.Config
	reply := outline{Teams: []string{}, Prompts: []promptVersion{}, NeedsClientKey: !a.TakesAnyKey(snapshot)}
	reply.Prices.Date, reply.Prices.AgeDays = cfg.Catalogue.PricesDate(time.Now())
	reply.Prices.Unpriced = append([]string{}, cfg.Unpriced()...)
	for _, team := range snapshot.Teams() {
		if access.AdminOf(r.Context()).Sees(team.Name) {
			reply.Teams = append(reply.Teams, team.Name)
		}
	}
	for _, prompt := range cfg.Prompts {
		reply.Prompts = append(reply.Prompts, promptVersion{prompt.Name, prompt.Version})
	}
	respond.JSON(w, http.StatusOK, reply)
}
