package fake

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

const (
	serviceAccount = "gateway@my-project.iam.gserviceaccount.com"
	cloudScope     = "https://www.googleapis.com/auth/cloud-platform"
	// RefreshToken is the one user's whom GoogleOAuth knows.
	RefreshToken = "1//fake-refresh-token"
)

var serviceAccountKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// GoogleOAuth is Google's token service. At MetadataHost it is also that of a machine's own account.
type GoogleOAuth struct {
	Tokens
	MetadataHost string
}

// NewGoogleOAuth starts one.
func NewGoogleOAuth(t testing.TB) *GoogleOAuth {
	g := &GoogleOAuth{}
	g.URL = harness.NewUpstream(t, deciding(g.decide)).URL
	g.MetadataHost = strings.TrimPrefix(harness.NewPlainUpstream(t, deciding(g.metadata)).URL, "http://")
	return g
}

// ServiceAccountFile returns a key's file, as Google's console saves it.
func (g *GoogleOAuth) ServiceAccountFile() string {
	der, _ := x509.MarshalPKCS8PrivateKey(serviceAccountKey()) // Any RSA key can be.
	return encode(object{
		"type": "service_account", "project_id": "my-project", "client_email": serviceAccount, "token_uri": g.URL + "/token",
		"private_key_id": "key-1", "private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	})
}

// UserFile returns the file that gcloud writes for a user.
func (g *GoogleOAuth) UserFile(refreshToken, quotaProject string) string {
	return encode(object{
		"type": "authorized_user", "client_id": "gcloud", "client_secret": "gcloud-secret",
		"refresh_token": refreshToken, "quota_project_id": quotaProject, "token_uri": g.URL + "/token",
	})
}

// Guard makes a fake of Vertex AI take this service's tokens, and nothing else.
func (g *GoogleOAuth) Guard(api harness.Answer) harness.Answer {
	return g.guard(api, "X-Goog-Api-Key", harness.JSON(401,
		`{"error":{"code":401,"message":"Request had invalid authentication credentials.","status":"UNAUTHENTICATED"}}`))
}

func (g *GoogleOAuth) decide(seen *harness.Seen) harness.Answer {
	form, _ := url.ParseQuery(seen.Text) // What cannot be read is missing below.
	switch form.Get("grant_type") {
	case "urn:ietf:params:oauth:grant-type:jwt-bearer":
		if err := verifyAssertion(form.Get("assertion"), "https://"+seen.Host+seen.URL.Path); err != nil {
			return oauthError(400, "invalid_grant", "Invalid JWT: "+err.Error()+".", seen)
		}
	case "refresh_token":
		if form.Get("refresh_token") != RefreshToken {
			return oauthError(400, "invalid_grant", "Token has been expired or revoked.", seen)
		}
	default:
		return oauthError(400, "unsupported_grant_type", "Invalid grant_type.", seen)
	}
	return g.oauthAnswer()
}

func (g *GoogleOAuth) metadata(seen *harness.Seen) harness.Answer {
	if seen.Header.Get("Metadata-Flavor") != "Google" || seen.URL.Path != "/computeMetadata/v1/instance/service-accounts/default/token" {
		return harness.JSON(404, "{}")
	}
	return g.oauthAnswer()
}

// verifyAssertion checks a JWT by RFC 7523 and Google's rules, with no code of the module that signs it.
func verifyAssertion(assertion, audience string) error {
	parts := strings.Split(assertion, ".")
	if len(parts) != 3 {
		return errors.New("it has not three parts")
	}
	decode := func(part string) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(part) // A broken part fails its check.
		return data
	}
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	claims := gjson.ParseBytes(decode(parts[1]))
	issued, expires, now := claims.Get("iat").Int(), claims.Get("exp").Int(), time.Now().Unix()
	switch {
	case gjson.GetBytes(decode(parts[0]), "alg").Str != "RS256",
		rsa.VerifyPKCS1v15(&serviceAccountKey().PublicKey, crypto.SHA256, digest[:], decode(parts[2])) != nil:
		return errors.New("the signature is wrong")
	case claims.Get("iss").Str != serviceAccount || claims.Get("aud").Str != audience || claims.Get("scope").Str != cloudScope:
		return errors.New("the account, the audience or the scope is wrong")
	case issued > now || expires <= now || expires-issued > 3600:
		return errors.New("it must be short-lived, and valid now")
	}
	return nil
}
