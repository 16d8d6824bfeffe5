package admin

import (
	"net/http"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/evidence"
	"drover/internal/router"
	"drover/internal/server/respond"
)

// routeSettings is a route as its reports describe it.
type routeSettings struct {
	Name       string          `json:"name"`
	Strategy   config.Strategy `json:"strategy"`
	Baseline   string          `json:"baseline"`
	Candidates []string        `json:"candidates"`
	Quality    float64         `json:"quality"`
	Control    float64         `json:"control"`
	Judge      string          `json:"judge,omitempty"`
}

func settingsOf(route *config.Route) routeSettings {
	s := routeSettings{
		Name: route.Name, Strategy: route.Strategy, Baseline: route.Baseline.Name,
		Candidates: router.SettingsOf(route).Candidates, Quality: route.Quality, Control: route.Control,
	}
	if route.Judge != nil {
		s.Judge = route.Judge.Model.Name
	}
	return s
}

func (a API) listRoutes(w http.ResponseWriter, _ *http.Request) {
	routes := []routeSettings{}
	for _, route := range a.Access.Snapshot().Config.Routes {
		routes = append(routes, settingsOf(route))
	}
	respond.JSON(w, http.StatusOK, list[routeSettings]{routes})
}

func (a API) getRoute(w http.ResponseWriter, r *http.Request) error {
	route := a.Access.Snapshot().Config.Route(pathRest(r))
	if route == nil {
		return chat.Errorf(http.StatusNotFound, "route_not_found", "the configuration has no route %.100q", pathRest(r))
	}
	tasks, err := a.Evidence.Report(r.Context(), route)
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, struct {
		routeSettings
		Tasks []evidence.TaskReport `json:"tasks"`
	}{settingsOf(route), tasks})
	return nil
}
