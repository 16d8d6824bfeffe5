package fake

import (
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"drover/test/harness"
)

// The one application that Entra knows, and its three ways to prove itself.
const (
	TenantID       = "11111111-1111-1111-1111-111111111111"
	ClientID       = "22222222-2222-2222-2222-222222222222"
	ClientSecret   = "fake~client+secret"
	FederatedToken = "fake-federated-token"
	IdentityHeader = "fake-identity-header"
)

// Entra is Microsoft's token service, and at /identity that of App Service's managed identities.
type Entra struct {
	Tokens
	scope string
}

// NewEntra starts a service that has tokens for one scope.
func NewEntra(t testing.TB, scope string) *Entra {
	e := &Entra{scope: scope}
	e.URL = harness.NewUpstream(t, deciding(e.decide)).URL
	return e
}

// Guard makes a fake of Azure take this service's tokens, and nothing else.
func (e *Entra) Guard(api harness.Answer) harness.Answer {
	return e.guard(api, "Api-Key", harness.JSON(401,
		`{"statusCode":401,"message":"Unauthorized. Access token is missing, invalid, audience is incorrect, or have expired."}`))
}

func (e *Entra) decide(seen *harness.Seen) harness.Answer {
	tenant := "https://" + seen.Host + "/" + TenantID
	switch seen.URL.Path {
	case "/" + TenantID + "/v2.0/.well-known/openid-configuration":
		return harness.JSON(200, encode(object{
			"issuer": tenant + "/v2.0", "authorization_endpoint": tenant + "/oauth2/v2.0/authorize", "token_endpoint": tenant + "/oauth2/v2.0/token",
		}))
	case "/" + TenantID + "/oauth2/v2.0/token":
		return e.clientCredentials(seen)
	case "/identity":
		return e.managedIdentity(seen)
	}
	return oauthError(400, "invalid_tenant", "AADSTS90002: Tenant not found.", seen)
}

func (e *Entra) clientCredentials(seen *harness.Seen) harness.Answer {
	form, _ := url.ParseQuery(seen.Text) // What cannot be read is missing below.
	federated := form.Get("client_assertion_type") == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" && form.Get("client_assertion") == FederatedToken
	switch {
	case form.Get("grant_type") != "client_credentials" || form.Get("client_id") != ClientID:
		return oauthError(400, "unauthorized_client", "AADSTS700016: Application not found.", seen)
	case !federated && form.Get("client_secret") != ClientSecret:
		return oauthError(401, "invalid_client", "AADSTS7000215: Invalid client secret provided.", seen)
	case !strings.HasPrefix(form.Get("scope")+" ", e.scope+" "):
		return oauthError(400, "invalid_scope", "AADSTS70011: The provided value for the input parameter 'scope' is not valid.", seen)
	}
	return e.oauthAnswer()
}

func (e *Entra) managedIdentity(seen *harness.Seen) harness.Answer {
	query := seen.URL.Query()
	if seen.Header.Get("X-Identity-Header") != IdentityHeader || query.Get("resource")+"/.default" != e.scope || query.Has("client_id") && query.Get("client_id") != ClientID {
		return harness.JSON(400, `{"statusCode":400,"message":"Unable to load the proper Managed Identity."}`)
	}
	return harness.JSON(200, encode(object{
		"access_token": e.issue(), "token_type": "Bearer", "resource": query.Get("resource"), "expires_on": strconv.FormatInt(time.Now().Add(tokenLife).Unix(), 10),
	}))
}
