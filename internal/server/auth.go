package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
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

// TakesAnyKey reports whether clients need no key: only on loopback, and until a first key exists.
func (s *Server) TakesAnyKey(snapshot *access.Snapshot) bool {
	return s.Loopback && !snapshot.HadKeys()
}

// authenticate finds the caller, whose share of memory the request then counts against.
func (s *Server) authenticate(r *http.Request) (caller, *chat.Error) {
	who, refusal := s.identify(r)
	if refusal == nil {
		s.inFlight.chargeTo(r, who.Key.Name)
	}
	return who, refusal
}

func (s *Server) identify(r *http.Request) (caller, *chat.Error) {
	snapshot := s.Access.Snapshot()
	if s.TakesAnyKey(snapshot) {
		return caller{anonymous, snapshot.Config}, checkLocal(r, snapshot.Config)
	}
	bearer, apiKey := presentedKey(r)
	if bearer == "" && apiKey == "" {
		return caller{}, s.badKey(r, "no API key was sent; send it as Authorization: Bearer, as x-api-key, or as x-goog-api-key")
	}
	// Claude Code can send both, and only one of them is ours.
	principal, refusal := snapshot.Authenticate(bearer, apiKey)
	if refusal != nil {
		return caller{}, s.noteRefusal(r, refusal)
	}
	return caller{principal, snapshot.Config}, nil
}

func (s *Server) badKey(r *http.Request, message string) *chat.Error {
	return s.noteRefusal(r, chat.Errorf(http.StatusUnauthorized, chat.CodeInvalidKey, "%s", message))
}

// noteRefusal counts and logs a refused key, since its request leaves no record.
func (s *Server) noteRefusal(r *http.Request, refusal *chat.Error) *chat.Error {
	s.Telemetry.Refused("key", refusal.Code)
	s.Telemetry.Log.Info("request", "status", refusal.Status, "code", refusal.Code, "remote", r.RemoteAddr)
	return refusal
}

// checkLocal keeps web pages out of a gateway that takes any key: other sites
// by their Origin, and DNS rebinding by the Host.
func checkLocal(r *http.Request, cfg *config.Config) *chat.Error {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	if address, _ := netip.ParseAddr(host); host != "localhost" && !address.IsLoopback() {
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
		who, refusal := s.authenticate(r)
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

func (s *Server) adminOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		secret := cmp.Or(s.Access.Snapshot().Config.AdminKey, s.OwnAdminKey)
		// Comparing hashes hides the key's length too.
		want, got := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(cmp.Or(presentedKey(r))))
		if secret == "" || subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
			respond.Error(w, s.badKey(r, "this route needs the admin key"))
			return
		}
		next.ServeHTTP(w, r.WithContext(access.WithAdmin(r.Context(), access.Admin{Name: "admin_key", Role: config.RoleAdmin})))
	})
}
