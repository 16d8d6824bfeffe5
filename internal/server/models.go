package server

import (
	"net/http"
	"strings"
	"time"

	"drover/internal/chat"
	"drover/internal/config"
)

// model has the fields of both OpenAI's and Anthropic's listings, so either SDK can read it.
type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`

	Type        string    `json:"type"`
	DisplayName string    `json:"display_name"`
	CreatedAt   time.Time `json:"created_at"`

	ContextWindow int `json:"context_window,omitempty"`
}

// describe describes a route if m is nil.
func describe(name string, m *config.Model) model {
	entry := model{ID: name, Object: "model", OwnedBy: "gateway", Type: "model", DisplayName: name, CreatedAt: time.Unix(0, 0).UTC()}
	if m != nil {
		entry.OwnedBy, entry.ContextWindow = m.Deployments[0].Provider.Name, m.Deployments[0].Traits.ContextWindow
	}
	return entry
}

func (s *Server) listModels(_ *http.Request, who caller) (any, error) {
	return map[string]any{"object": "list", "data": allowedModels(who, describe), "has_more": false}, nil
}

func (s *Server) getModel(r *http.Request, who caller) (any, error) {
	return askedModel(r, who, describe)
}

// allowedModels describes the routes and the models that a caller may use.
func allowedModels[T any](who caller, describe func(string, *config.Model) T) []T {
	models := []T{}
	for _, route := range who.config.Routes {
		if who.Key.Allows(route.Name) {
			models = append(models, describe(route.Name, nil))
		}
	}
	for _, m := range who.config.Models {
		if who.Key.Allows(m.Name) {
			models = append(models, describe(m.Name, m))
		}
	}
	return models
}

// askedModel describes the one in a request's path.
func askedModel[T any](r *http.Request, who caller, describe func(string, *config.Model) T) (any, error) {
	_, name, _ := strings.Cut(r.URL.Path, "/models/")
	target, err := who.config.Resolve(name)
	if err != nil {
		return nil, err
	}
	if !who.Key.Allows(name, target.Name) {
		return nil, chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "the key %q may not use the model %q", who.Key.Name, name)
	}
	return describe(name, target.Model), nil
}
