package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
	"drover/internal/signon"
)

// anonymous is every caller until a first key exists.
var anonymous = access.Principal{Key: &config.Key{Name: "anonymous", Tools: []string{"*"}}}

// caller is an authenticated client, with the configuration of the same snapshot, which its request keeps.
type caller struct {
	access.Principal
	config *config.Config
}

func presentedKey(r *http.Request) (bearer, apiKey string) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		bearer = strings.TrimSpace(token)
	}
	return bearer, cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get(googleKeyHeader))
}

// TakesAnyKey reports whether clients need no key: only on loopback, and until a first key exists or an issuer is trusted.
func (s *Server) TakesAnyKey(snapshot *access.Snapshot) bool {
	return s.Loopback && !snapshot.HadKeys() && len(snapshot.Config.JWT) == 0
}

// authenticate finds the caller, whose share of memory the request then counts against.
func (s *Server) authenticate(w http.ResponseWriter, r *http.Request) (caller, *chat.Error) {
	who, refusal := s.identify(w, r)
	if refusal == nil {
		s.inFlight.chargeTo(r, who.Key.Name)
	}
	return who, refusal
}

func (s *Server) identify(w http.ResponseWriter, r *http.Request) (caller, *chat.Error) {
	snapshot := s.Access.Snapshot()
	if s.TakesAnyKey(snapshot) {
		return caller{anonymous, snapshot.Config}, checkLocal(r, snapshot.Config)
	}
	bearer, apiKey := presentedKey(r)
	if bearer == "" && apiKey == "" {
		return caller{}, s.badKey(w, r, "no API key was sent; send it as Authorization: Bearer, as x-api-key, or as x-goog-api-key")
	}
	// Claude Code can send both, and only one of them is ours.
	secrets := []string{bearer, apiKey}
	principal, refusal := snapshot.Authenticate(secrets...)
	if refusal != nil && len(snapshot.Config.JWT) > 0 {
		if i := slices.IndexFunc(secrets, signon.IsToken); i >= 0 {
			principal, refusal = s.identifyToken(r, snapshot, secrets[i])
		}
	}
	if refusal != nil {
		return caller{}, s.noteRefusal(w, r, refusal)
	}
	return caller{principal, snapshot.Config}, nil
}

// identifyToken returns the key that a JWT acts as. The token's end user
// replaces the client's header, which every route prefers to the body and the query.
func (s *Server) identifyToken(r *http.Request, snapshot *access.Snapshot, token string) (access.Principal, *chat.Error) {
	bearer, err := s.Tokens.Verify(r.Context(), snapshot.Config.JWT, token)
	if err != nil {
		return access.Principal{}, chat.AsError(err)
	}
	if bearer.User != "" {
		r.Header.Set("X-Gateway-User", bearer.User)
	}
	return snapshot.ActAs(bearer.Key)
}

func (s *Server) badKey(w http.ResponseWriter, r *http.Request, message string) *chat.Error {
	return s.noteRefusal(w, r, chat.Errorf(http.StatusUnauthorized, chat.CodeInvalidKey, "%s", message))
}

// noteRefusal counts and logs a refused key, since its request may leave no record.
func (s *Server) noteRefusal(w http.ResponseWriter, r *http.Request, refusal *chat.Error) *chat.Error {
	s.Telemetry.Refused("key", refusal.Code)
	var id slog.Attr // Only a model call has one, and an empty attribute is not written.
	if text := w.Header().Get("X-Request-Id"); text != "" {
		id = slog.String("id", text)
	}
	s.Telemetry.Log.Info("request", id, "status", refusal.Status, "code", refusal.Code, "remote", r.RemoteAddr)
	return refusal
}

// checkLocal keeps web pages out of a gateway that takes any key: other sites
// by their Origin, and DNS rebinding by the Host.
func checkLocal(r *http.Request, cfg *config.Config) *chat.Error {
	if !config.IsLoopback(r.Host) {
		return chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "until it has a key, the gateway answers only as localhost")
	}
	origin := r.Header.Get("Origin")
	if _, originHost, _ := strings.Cut(origin, "://"); origin != "" && originHost != r.Host && !listsOrigin(cfg, origin) {
		return chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "until it has a key, the gateway refuses requests from other sites")
	}
	return nil
}

// client makes a handler of a route that needs a client's key, and answers with JSON.
func (s *Server) client(handle func(*http.Request, caller) (any, error)) http.HandlerFunc {
	return s.clientOf(respond.WriteError, handle)
}

// clientOf is client for an API with its own shape of errors.
func (s *Server) clientOf(writeError func(*rawjson.Writer, *chat.Error), handle func(*http.Request, caller) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, refusal := s.authenticate(w, r)
		if refusal != nil {
			respond.ErrorAs(w, refusal, writeError)
			return
		}
		reply, err := handle(r, who)
		if err != nil {
			respond.ErrorAs(w, err, writeError)
			return
		}
		respond.JSON(w, http.StatusOK, reply)
	}
}
