package signon

import (
	"net/http"
	"net/url"
	"time"

	"drover/internal/config"
)

// cookie is one of the two that a browser gets.
type cookie struct {
	name     string
	sameSite http.SameSite
}

var (
	// attemptCookie has to come along when the issuer's site sends the browser back.
	attemptCookie = cookie{"drover_sign_in", http.SameSiteLaxMode}
	sessionCookie = cookie{"drover_session", http.SameSiteStrictMode}
)

// callbackURL is HTTPS anywhere but on loopback, since a proxy may have ended the TLS.
func callbackURL(r *http.Request, sso *config.SSO) *url.URL {
	switch {
	case sso.RedirectURL != nil:
		return sso.RedirectURL
	case r.TLS == nil && config.IsLoopback(r.Host):
		return &url.URL{Scheme: "http", Host: r.Host, Path: config.CallbackPath}
	}
	return &url.URL{Scheme: "https", Host: r.Host, Path: config.CallbackPath}
}

func (c cookie) at(r *http.Request, sso *config.SSO) *http.Cookie {
	made := &http.Cookie{Name: c.name, Path: "/", HttpOnly: true, SameSite: c.sameSite}
	if callbackURL(r, sso).Scheme == "https" {
		// Under this prefix, a browser lets no sibling domain plant one.
		made.Name, made.Secure = "__Host-"+c.name, true
	}
	return made
}

func (c cookie) read(r *http.Request, sso *config.SSO) string {
	sent, err := r.Cookie(c.at(r, sso).Name)
	if err != nil {
		return ""
	}
	return sent.Value
}

func (c cookie) set(w http.ResponseWriter, r *http.Request, sso *config.SSO, value string, lasts time.Duration) {
	made := c.at(r, sso)
	made.Value, made.MaxAge = value, int(lasts.Seconds())
	http.SetCookie(w, made)
}

func (c cookie) clear(w http.ResponseWriter, r *http.Request, sso *config.SSO) {
	c.set(w, r, sso, "", -time.Second)
}
