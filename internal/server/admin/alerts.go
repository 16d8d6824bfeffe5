package admin

import (
	"net/http"

	"drover/internal/alerts"
	"drover/internal/server/respond"
)

// hook leaves out the address, which is a secret.
type hook struct {
	Name   string         `json:"name"`
	Format alerts.Format  `json:"format"`
	Events []alerts.Event `json:"events"`
}

func (a API) listAlerts(w http.ResponseWriter, _ *http.Request) {
	hooks := []hook{}
	for _, h := range a.Access.Snapshot().Config.Alerts {
		hooks = append(hooks, hook{h.Name, h.Format, h.Events})
	}
	respond.JSON(w, http.StatusOK, struct {
		Hooks []hook            `json:"hooks"`
		Data  []alerts.Delivery `json:"data"`
	}{hooks, a.Alerts.Recent()})
}
