package signon

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/database"
	"drover/internal/secrets"
)

// maxSessions bounds one person's. A further sign-in ends their oldest.
const maxSessions = 20

// ErrNoSession says that a request has no cookie of a session that still holds.
var ErrNoSession = errors.New("no session")

var sameOrigin = http.NewCrossOriginProtection()

// Sessions signs people in to the console. They are kept in the database, so that a sign-out holds on every replica.
type Sessions struct {
	DB      *database.DB
	Secrets *secrets.Store
	Issuers *Issuers
	Log     *slog.Logger
}

// person is someone whom the issuer has vouched for.
type person struct {
	name   string
	groups []string
}

// admin adds up the roles of the person's groups. Its role is empty if there are none.
func (p person) admin(sso *config.SSO) access.Admin {
	who := access.Admin{Name: p.name}
	for _, rule := range sso.Roles {
		if slices.Contains(p.groups, rule.Group) {
			who = who.With(rule.Grant)
		}
	}
	return who
}

// deriver returns a function that gives a secret text for each purpose and seed. Changing the issuer changes them all.
func (s *Sessions) deriver(ctx context.Context, sso *config.SSO) (func(purpose, seed string) string, error) {
	secret, err := s.Secrets.Get(ctx, "sessions", sso.SessionSecret)
	return func(purpose, seed string) string {
		return base64.RawURLEncoding.EncodeToString(secret.Sum(purpose, sso.Issuer, sso.ClientID, seed))
	}, s.outage(err)
}

// idOf returns the id under which a cookie's session is kept, so that the database holds nothing to sign in with.
func (s *Sessions) idOf(ctx context.Context, sso *config.SSO, token string) (string, error) {
	derive, err := s.deriver(ctx, sso)
	return derive("session", token), err
}

func (s *Sessions) start(w http.ResponseWriter, r *http.Request, sso *config.SSO, p person) error {
	ctx, cancel := context.WithTimeout(r.Context(), database.Timeout)
	defer cancel()
	token, now := rand.Text(), time.Now()
	id, err := s.idOf(ctx, sso, token)
	if err != nil {
		return err
	}
	groups, _ := json.Marshal(p.groups) // Strings cannot fail.
	const prune = `DELETE FROM console_sessions WHERE expires <= $1
		OR name = $2 AND id NOT IN (SELECT id FROM console_sessions WHERE name = $2 ORDER BY expires DESC LIMIT $3)`
	if _, err := s.DB.ExecContext(ctx, prune, now.UnixMilli(), p.name, maxSessions-1); err != nil {
		return s.outage(err)
	}
	const insert = "INSERT INTO console_sessions (id, name, group_names, expires) VALUES ($1, $2, $3, $4)"
	if _, err := s.DB.ExecContext(ctx, insert, id, p.name, string(groups), now.Add(sso.SessionTTL).UnixMilli()); err != nil {
		return s.outage(err)
	}
	sessionCookie.set(w, r, sso, token, sso.SessionTTL)
	return nil
}

// Authenticate returns the admin whose session a request has, with the roles that sso gives their groups now.
// Its error is ErrNoSession or a *chat.Error. sso may be nil.
func (s *Sessions) Authenticate(r *http.Request, sso *config.SSO) (access.Admin, error) {
	ctx, cancel := context.WithTimeout(r.Context(), database.Timeout)
	defer cancel()
	id, err := s.presented(ctx, r, sso)
	if err != nil {
		return access.Admin{}, err
	}
	var (
		p       person
		groups  []byte
		expires int64
	)
	const find = "SELECT name, group_names, expires FROM console_sessions WHERE id = $1 AND expires > $2"
	// Anyone can send a cookie, so this stays off the connections that admission needs.
	err = s.DB.QueryRowContext(ctx, find, id, time.Now().UnixMilli()).Scan(&p.name, &groups, &expires)
	if err == nil {
		err = json.Unmarshal(groups, &p.groups)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return access.Admin{}, s.outage(err)
	}
	who := p.admin(sso)
	if who.Role == "" {
		return access.Admin{}, ErrNoSession
	}
	who.Expires = time.UnixMilli(expires).UTC()
	return who, nil
}

// End ends a request's session, if it has one. sso may be nil.
func (s *Sessions) End(w http.ResponseWriter, r *http.Request, sso *config.SSO) error {
	ctx, cancel := context.WithTimeout(r.Context(), database.Timeout)
	defer cancel()
	id, err := s.presented(ctx, r, sso)
	if errors.Is(err, ErrNoSession) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := s.DB.ExecContext(ctx, "DELETE FROM console_sessions WHERE id = $1", id); err != nil {
		return s.outage(err)
	}
	sessionCookie.clear(w, r, sso)
	return nil
}

// presented returns the id of the session that a request's cookie stands for. A browser
// adds the cookie to what a sibling domain's page sends too, so that may change nothing.
func (s *Sessions) presented(ctx context.Context, r *http.Request, sso *config.SSO) (string, error) {
	if sso == nil || sessionCookie.read(r, sso) == "" {
		return "", ErrNoSession
	}
	if sameOrigin.Check(r) != nil {
		return "", chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "a session cannot make a change from another origin")
	}
	return s.idOf(ctx, sso, sessionCookie.read(r, sso))
}

// outage logs a failure of the database, and returns an error that is fit for a reply.
func (s *Sessions) outage(err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, context.Canceled) {
		s.Log.Error("the console's sessions cannot be reached", "error", err)
	}
	return chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "sign-on needs the database, which failed; an admin key still works")
}
