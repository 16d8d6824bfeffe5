// Package issuertest runs an OpenID provider on loopback, which signs in whoever a test names.
package issuertest

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
)

// Claims is a token's payload. A nil value removes a claim that would be there otherwise.
type Claims map[string]any

// Issuer is a running provider.
type Issuer struct {
	*mockoidc.MockOIDC
	// Down makes it answer 503.
	Down atomic.Bool
	// Asked counts its requests.
	Asked atomic.Int64

	t testing.TB
	// serving takes requests in turn, since the provider's own state has no lock.
	serving sync.Mutex
}

// Start runs a provider until the test ends.
func Start(t testing.TB) *Issuer {
	t.Helper()
	i := &Issuer{t: t}
	var err error
	i.MockOIDC, err = mockoidc.NewServer(nil)
	i.succeed(err)
	i.succeed(i.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			i.serving.Lock()
			defer i.serving.Unlock()
			if i.Asked.Add(1); i.Down.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			next.ServeHTTP(w, r)
		})
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	i.succeed(err)
	i.succeed(i.Start(listener, nil))
	t.Cleanup(func() { i.Server.Close() })
	return i
}

func (i *Issuer) succeed(err error) {
	i.t.Helper()
	if err != nil {
		i.t.Fatal(err)
	}
}

// SSO returns the configuration's section, with more settings. Its groups are platform, finance, retail and legal.
func (i *Issuer) SSO(more string) string {
	return fmt.Sprintf(`sso: {issuer: %q, client_id: %q, client_secret: %q, %s roles: [{group: platform, role: admin}, {group: finance, role: viewer},
  {group: retail, role: team_admin, teams: [retail]}, {group: legal, role: team_admin, teams: [legal]}]}
`, i.Issuer(), i.ClientID, i.ClientSecret, more)
}

// Next says who signs in next.
func (i *Issuer) Next(email string, groups ...string) { i.NextWith(nil, email, groups...) }

// NextWith is Next with changes to the ID token.
func (i *Issuer) NextWith(changes Claims, email string, groups ...string) {
	i.QueueUser(user{&mockoidc.MockUser{Subject: "id-" + email, Email: email, Groups: groups}, changes})
}

type user struct {
	*mockoidc.MockUser
	changes Claims
}

func (u user) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	return Claims{
		"iss": base.Issuer, "sub": base.Subject, "aud": base.Audience, "exp": base.ExpiresAt, "nonce": base.Nonce, "email": u.Email, "groups": u.Groups,
	}.with(u.changes), nil
}

func (c Claims) with(changes Claims) jwt.MapClaims {
	maps.Copy(c, changes)
	maps.DeleteFunc(c, func(_ string, value any) bool { return value == nil })
	return jwt.MapClaims(c)
}

// Payload returns that of a good token for the audience drover, with changes.
func (i *Issuer) Payload(changes Claims) jwt.MapClaims {
	return Claims{"iss": i.Issuer(), "aud": "drover", "sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}.with(changes)
}

// Token signs a Payload.
func (i *Issuer) Token(changes Claims) string {
	i.t.Helper()
	i.serving.Lock()
	defer i.serving.Unlock()
	token, err := i.Keypair.SignJWT(i.Payload(changes))
	i.succeed(err)
	return token
}

// Rotate replaces the signing key.
func (i *Issuer) Rotate() {
	i.t.Helper()
	pair, err := mockoidc.RandomKeypair(2048)
	i.succeed(err)
	i.serving.Lock()
	defer i.serving.Unlock()
	i.Keypair = pair
}
