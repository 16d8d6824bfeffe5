package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/console"
	"drover/internal/server/respond"
	"drover/internal/signon"
)

var errNoSSO = chat.Errorf(http.StatusNotFound, "sso_not_configured", "the gateway's configuration has no sso")

// adminOnly names the admin behind a request, or refuses it. Which routes they may use is for admin.Roles to say.
func (s *Server) adminOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := s.identifyAdmin(w, r)
		if err != nil {
			respond.Error(w, err)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r.WithContext(access.WithAdmin(r.Context(), who)))
	})
}

// identifyAdmin goes by the key if one was sent, and otherwise by the cookie.
func (s *Server) identifyAdmin(w http.ResponseWriter, r *http.Request) (access.Admin, error) {
	cfg := s.Access.Snapshot().Config
	if secret := cmp.Or(presentedKey(r)); secret != "" {
		if who, found := s.adminWithKey(cfg, secret); found {
			return who, nil
		}
	} else if who, err := s.Sessions.Authenticate(r, cfg.SSO); !errors.Is(err, signon.ErrNoSession) {
		return who, err
	}
	return access.Admin{}, s.badKey(w, r, "this route needs the admin key")
}

func (s *Server) adminWithKey(cfg *config.Config, secret string) (access.Admin, bool) {
	// Comparing hashes hides a key's length too.
	got := sha256.Sum256([]byte(secret))
	is := func(want [sha256.Size]byte) bool { return subtle.ConstantTimeCompare(want[:], got[:]) == 1 }
	for _, named := range cfg.Admins {
		if is(named.Hash) {
			return access.Admin{Name: named.Name}.With(named.Grant), true
		}
	}
	if is(sha256.Sum256([]byte(cmp.Or(cfg.AdminKey, s.OwnAdminKey)))) {
		return access.Admin{Name: config.AdminKeyActor, Role: config.RoleAdmin}, true
	}
	return access.Admin{}, false
}

// signInStatus tells the console what to show first.
func (s *Server) signInStatus(w http.ResponseWriter, r *http.Request) {
	sso := s.Access.Snapshot().Config.SSO
	_, err := s.Sessions.Authenticate(r, sso)
	w.Header().Set("Cache-Control", "no-store")
	respond.JSON(w, http.StatusOK, map[string]bool{"sso": sso != nil, "signed_in": err == nil})
}

func (s *Server) beginSignIn(w http.ResponseWriter, r *http.Request, sso *config.SSO) (string, error) {
	return s.Sessions.Begin(w, r, sso, r.URL.Query().Get("view"))
}

func (s *Server) finishSignIn(w http.ResponseWriter, r *http.Request, sso *config.SSO) (string, error) {
	view, err := s.Sessions.Finish(w, r, sso)
	// As a fragment, whatever a link put there cannot lead away from the console.
	return console.Path + "#/" + view, err
}

// signInStep makes a handler that sends a browser on, or shows it why not.
func (s *Server) signInStep(step func(http.ResponseWriter, *http.Request, *config.SSO) (next string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		next, err := "", error(errNoSSO)
		if sso := s.Access.Snapshot().Config.SSO; sso != nil {
			next, err = step(w, r, sso)
		}
		if err != nil {
			refusal := chat.AsError(err)
			s.Telemetry.Refused("sso", refusal.Code)
			s.Telemetry.Log.Info("a sign-in was refused", "cause", refusal.Error(), "remote", r.RemoteAddr)
			console.RefuseSignIn(w, refusal.Status, refusal.Error())
			return
		}
		// http.Redirect would clean the fragment as if it were part of the path.
		w.Header().Set("Location", next)
		w.WriteHeader(http.StatusFound)
	}
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) {
	if err := s.Sessions.End(w, r, s.Access.Snapshot().Config.SSO); err != nil {
		respond.Error(w, err)
		return
	}
	respond.OK(w)
}
