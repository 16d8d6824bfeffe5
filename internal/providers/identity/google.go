package identity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drover/internal/providers"
)

const googleScope = "https://www.googleapis.com/auth/cloud-platform"

// Google says how to sign in to Google Cloud. The zero value is application default credentials.
type Google struct {
	file string
	// digest makes a file that has changed another setting.
	digest [sha256.Size]byte
}

// GoogleFile checks a file of credentials. Each fetch reads it again, so that a rotated key needs no reload.
func GoogleFile(path string) (Google, error) {
	found, err := readGoogleFile(context.Background(), path)
	if err != nil {
		return Google{}, err
	}
	return Google{file: path, digest: sha256.Sum256(found.JSON)}, nil
}

// Credential signs for Vertex AI.
func (g Google) Credential() providers.CloudCredential {
	return &bearer{tokens: newTokens("Google", g.fetch), settings: g}
}

func (g Google) fetch(ctx context.Context, _ string) (token, error) {
	// The module sends a service account's request without the context, which would leave it open for good.
	deadline, _ := ctx.Deadline()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: time.Until(deadline) + time.Second})
	found, err := g.find(ctx)
	if err != nil {
		return token{}, err
	}
	file := gjson.ParseBytes(found.JSON)
	got, err := found.TokenSource.Token()
	if err != nil {
		user := file
		if source := file.Get("source_credentials"); source.Exists() {
			user = source
		}
		return token{}, without(err, user.Get("refresh_token").Str, user.Get("client_secret").Str)
	}
	quotaProject := cmp.Or(os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), file.Get("quota_project_id").Str)
	return token{value: got.AccessToken, expires: got.Expiry, quotaProject: quotaProject}, nil
}

func (g Google) find(ctx context.Context) (*google.Credentials, error) {
	if path := cmp.Or(g.file, os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")); path != "" {
		return readGoogleFile(ctx, path)
	}
	return google.FindDefaultCredentials(ctx, googleScope)
}

// readGoogleFile never quotes the file, nor its path, in whose place a key may have been pasted.
func readGoogleFile(ctx context.Context, path string) (*google.Credentials, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the file of credentials cannot be read: %w", errors.Unwrap(err))
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !json.Valid(data) {
		return nil, errors.New("the file of credentials is not JSON")
	}
	kind := google.CredentialsType(gjson.GetBytes(data, "type").Str)
	if kind == "" {
		return nil, errors.New(`the file of credentials has no "type", such as service_account`)
	}
	if key, _ := pem.Decode([]byte(gjson.GetBytes(data, "private_key").Str)); kind == google.ServiceAccount && key == nil {
		return nil, errors.New(`the service account's "private_key" is missing, or is not PEM`)
	}
	return google.CredentialsFromJSONWithType(ctx, data, kind, googleScope)
}
