package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/server/respond"
)

// anonymous is the key of every caller until a first key exists.
var anonymous = &config.Key{Name: "anonymous", Tools: []string{"*"}}

// caller is an authenticated client, with the configuration that its request keeps.
type caller struct {
	config *config.Config
	key    *config.Key
}

func (c caller) principal() access.Principal {
	return access.Principal{Key: c.key, Team: c.config.Team(c.key.Team)}
}

func presentedKey(r *http.Request) (bearer, apiKey string) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		bearer = strings.TrimSpace(token)
	}
	return bearer, r.Header.Get("X-Api-Key")
}

func (s *Server) takesAnyKey() bool { return s.Loopback && s.Keys.Empty() }

func (s *Server) authenticate(r *http.Request) (caller, *chat.Error) {
	cfg := s.Config()
	if s.takesAnyKey() {
		return caller{cfg, anonymous}, checkLocal(r, cfg)
	}
	bearer, apiKey := presentedKey(r)
	key, found := s.Keys.Lookup(bearer)
	if !found { // Claude Code can send both, and only one of them is ours.
		key, found = s.Keys.Lookup(apiKey)
	}
	switch {
	case bearer == "" && apiKey == "":
		return caller{}, s.badKey(r, "no API key was sent; send it as Authorization: Bearer, or as x-api-key")
	case !found:
		return caller{}, s.badKey(r, "the API key is not valid")
	case !key.Expires.IsZero() && !time.Now().Before(key.Expires):
		return caller{}, s.badKey(r, "the API key has expired")
	}
	return caller{cfg, key}, nil
}

func (s *Server) badKey(r *http.Request, message string) *chat.Error {
	s.Telemetry.Refused("key", chat.CodeInvalidKey)
	s.Telemetry.Log.Info("request", "status", http.StatusUnauthorized, "code", chat.CodeInvalidKey, "remote", r.RemoteAddr)
	return chat.Errorf(http.StatusUnauthorized, chat.CodeInvalidKey, "%s", message)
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
	return func(w http.ResponseWriter, r *http.Request) {
		who, refusal := s.authenticate(r)
		if refusal != nil {
			respond.Error(w, refusal)
			return
		}
		reply, err := handle(r, who)
		if err != nil {
			respond.Error(w, err)
			return
		}
		respond.JSON(w, http.StatusOK, reply)
	}
}

func (s *Server) adminOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		secret := cmp.Or(s.Config().AdminKey, s.OwnAdminKey)
		// Comparing hashes hides the key's length too.
		want, got := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(cmp.Or(presentedKey(r))))
		if secret == "" || subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
			respond.Error(w, s.badKey(r, "this route needs the admin key"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
