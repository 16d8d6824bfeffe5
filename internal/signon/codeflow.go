package signon

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"drover/internal/chat"
	"drover/internal/config"
)

const (
	// attemptLasts is how long a person may take at the issuer.
	attemptLasts = 10 * time.Minute
	// maxView keeps an attempt within what a cookie can hold.
	maxView = 2000
	maxName = 200
)

// attempt is one browser's way to the issuer and back. Its secrets are derived from its cookie,
// so any replica can finish it, nothing is stored for a stranger, and a changed cookie matches no state.
type attempt struct {
	state, nonce, verifier string
	// view is where in the console the person wanted to go.
	view    string
	expired bool
}

func (s *Sessions) attemptOf(ctx context.Context, sso *config.SSO, seed string) (attempt, error) {
	derive, err := s.deriver(ctx, sso)
	fields, _ := url.ParseQuery(seed)
	expires, _ := strconv.ParseInt(fields.Get("expires"), 10, 64)
	return attempt{
		state: derive("state", seed), nonce: derive("nonce", seed), verifier: derive("verifier", seed),
		view: fields.Get("view"), expired: time.Now().Unix() > expires,
	}, err
}

func clientOf(r *http.Request, sso *config.SSO, issuer *published) *oauth2.Config {
	scopes := sso.Scopes
	if scopes == nil {
		scopes = []string{oidc.ScopeOpenID, "profile", "email"}
		// Some issuers give groups only for this scope, and others refuse it.
		if slices.Contains(issuer.metadata.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	return &oauth2.Config{
		ClientID: sso.ClientID, ClientSecret: sso.ClientSecret, Scopes: scopes,
		Endpoint: issuer.provider.Endpoint(), RedirectURL: callbackURL(r, sso).String(),
	}
}

// Begin starts a sign-in, and returns the issuer's address for the browser. Finish gives view back.
func (s *Sessions) Begin(w http.ResponseWriter, r *http.Request, sso *config.SSO, view string) (string, error) {
	issuer, err := s.Issuers.at(sso.Issuer).current()
	if err != nil {
		return "", err
	}
	fields := url.Values{"id": {rand.Text()}, "expires": {strconv.FormatInt(time.Now().Add(attemptLasts).Unix(), 10)}}
	if len(url.QueryEscape(view)) <= maxView {
		fields.Set("view", view)
	}
	try, err := s.attemptOf(r.Context(), sso, fields.Encode())
	if err != nil {
		return "", err
	}
	attemptCookie.set(w, r, sso, fields.Encode(), attemptLasts)
	return clientOf(r, sso, issuer).AuthCodeURL(try.state, oidc.Nonce(try.nonce), oauth2.S256ChallengeOption(try.verifier)), nil
}

// Finish takes the issuer's answer, and starts a session for a person who has a role. Its error is a *chat.Error.
func (s *Sessions) Finish(w http.ResponseWriter, r *http.Request, sso *config.SSO) (view string, err error) {
	answer := r.URL.Query()
	try, err := s.attemptOf(r.Context(), sso, attemptCookie.read(r, sso))
	if err != nil {
		return "", err
	}
	if try.expired || subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(try.state)) != 1 {
		return "", chat.Invalid("", "this sign-in is over, or did not start in this browser at this address; start again")
	}
	attemptCookie.clear(w, r, sso)
	if answer.Has("error") {
		return "", refusal("the issuer refused: %.300s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
	}
	said, groups, err := s.redeem(r, sso, try)
	if err != nil {
		return "", err
	}
	p := person{name: nameIn(said)}
	for _, rule := range sso.Roles {
		if slices.Contains(groups, rule.Group) {
			p.groups = append(p.groups, rule.Group)
		}
	}
	switch {
	case len(groups) == 0:
		return "", refusal("%s has no role here, since the issuer named no groups in the claim %q", p.name, sso.GroupsClaim)
	case len(p.groups) == 0:
		return "", refusal("%s has no role here; an admin can give one in sso.roles to any of their groups: %.500s", p.name, strings.Join(groups, ", "))
	}
	if err := s.start(w, r, sso, p); err != nil {
		return "", err
	}
	s.Log.Info("signed in", "admin", p.name, "role", p.admin(sso).Role, "remote", r.RemoteAddr)
	return try.view, nil
}

// redeem trades the answer's code for the claims and the groups of the person who signed in.
func (s *Sessions) redeem(r *http.Request, sso *config.SSO, try attempt) (said claims, groups []string, err error) {
	issuer := s.Issuers.at(sso.Issuer)
	known, err := issuer.current()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), 2*issuerTimeout)
	defer cancel()
	tokens, err := clientOf(r, sso, known).Exchange(ctx, r.URL.Query().Get("code"), oauth2.VerifierOption(try.verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its description may quote the client's secret.
		return nil, nil, refusal("the issuer gave no token, but status %d and the error %.50q", refused.Response.StatusCode, refused.ErrorCode)
	} else if err != nil {
		s.Log.Warn("a code cannot be redeemed", "issuer", sso.Issuer, "error", err)
		return nil, nil, errIssuerDown
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := issuer.verify(ctx, raw)
	if err != nil {
		return nil, nil, err
	}
	said = claimsOf(raw)
	switch {
	case !slices.Contains(token.Audience, sso.ClientID) || cmp.Or(said.text("azp"), sso.ClientID) != sso.ClientID:
		return nil, nil, badToken("is addressed to another client")
	case token.Nonce != try.nonce || token.Subject == "":
		return nil, nil, badToken("belongs to another sign-in")
	case said.get(sso.GroupsClaim).Exists() || known.provider.UserInfoEndpoint() == "":
		return said, said.values(sso.GroupsClaim), nil
	}
	// In the code flow an issuer may keep all but the subject for its UserInfo endpoint.
	more, err := userInfo(ctx, known.provider, tokens, token.Subject)
	if err != nil {
		s.Log.Warn("a person's groups cannot be read", "issuer", sso.Issuer, "error", fmt.Sprintf("%.100v", err))
		return said, nil, nil
	}
	return more, more.values(sso.GroupsClaim), nil
}

func userInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) (claims, error) {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return nil, err
	}
	if info.Subject != subject {
		return nil, errors.New("UserInfo is about someone else")
	}
	var said json.RawMessage
	err = info.Claims(&said)
	return claims(said), err
}

// nameIn returns what the audit log calls a person. Anyone could have typed an address that is not verified.
func nameIn(said claims) string {
	name := cmp.Or(said.text("email"), said.text("preferred_username"), said.text("sub"))
	if verified := said.get("email_verified"); verified.Type != gjson.Null && !verified.Bool() {
		name = said.text("sub")
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, name)
	// Without an @, it could pass for one of the named keys, or for a command.
	if !strings.Contains(name, "@") {
		name = "sso:" + name
	}
	return fmt.Sprintf("%.*s", maxName, name)
}

func refusal(format string, args ...any) error {
	return chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, format, args...)
}
