package server

import (
	"net/http"
	"strings"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/server/gemini"
	"drover/internal/server/respond"
)

const googleKeyHeader = "X-Goog-Api-Key"

// takeQueryKey moves a key out of the URL, where only Gemini's routes take one, before anything can log it.
func takeQueryKey(r *http.Request) {
	query := r.URL.Query()
	if !query.Has("key") {
		return
	}
	if r.Header.Get(googleKeyHeader) == "" {
		r.Header.Set(googleKeyHeader, query.Get("key"))
	}
	query.Del("key")
	r.URL.RawQuery = query.Encode()
	r.RequestURI = r.URL.RequestURI()
}

func (s *Server) geminiCall(w http.ResponseWriter, r *http.Request) {
	takeQueryKey(r)
	d, err := gemini.Dialect(label(respond.PathParam(r, "*")), r.URL.Query().Get("alt"))
	if err != nil {
		respond.ErrorAs(w, err, gemini.WriteError)
		return
	}
	s.modelCall(d)(w, r)
}

func (s *Server) geminiClient(handle func(*http.Request, caller) (any, error)) http.HandlerFunc {
	serve := s.clientOf(gemini.WriteError, handle)
	return func(w http.ResponseWriter, r *http.Request) {
		takeQueryKey(r)
		serve(w, r)
	}
}

// speaksGemini tells Google's clients by their path, or under /v1 by where they put their key.
func speaksGemini(r *http.Request) bool {
	if strings.HasPrefix(r.URL.Path, "/v1beta/") {
		return true
	}
	bearer, _ := presentedKey(r)
	return r.Header.Get(googleKeyHeader) != "" || bearer == "" && r.Header.Get("X-Api-Key") == "" && r.URL.Query().Has("key")
}

// byMaker serves a path that Google's API shares with the others.
func byMaker(others, google http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if speaksGemini(r) {
			google(w, r)
		} else {
			others(w, r)
		}
	}
}

func errorShape(r *http.Request) func(*rawjson.Writer, *chat.Error) {
	if speaksGemini(r) {
		return gemini.WriteError
	}
	return respond.WriteError
}

func (s *Server) listGeminiModels(_ *http.Request, who caller) (any, error) {
	return map[string]any{"models": allowedModels(who, describeForGemini)}, nil
}

func (s *Server) getGeminiModel(r *http.Request, who caller) (any, error) {
	return askedModel(r, who, describeForGemini)
}

// describeForGemini describes a route if m is nil.
func describeForGemini(name string, m *config.Model) gemini.Model {
	if m == nil {
		return gemini.Describe(name, &chat.Traits{}, chat.Operation.Converses)
	}
	d := m.Deployments[0]
	return gemini.Describe(name, &d.Traits, func(o chat.Operation) bool { return d.Serves(o) && !d.Traits.Cannot(o) })
}
