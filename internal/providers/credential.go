package providers

import (
	"context"
	"net/http"
)

// Credential proves to a provider who is calling.
type Credential interface {
	// Sign runs last on each attempt, when the request's URL, headers and body are final.
	// It must not keep body. Its error fails the attempt as a fault of the account.
	Sign(ctx context.Context, req *http.Request, body []byte, provider *Provider, apiKey string) error
}

// Cloud names a cloud whose own identities can stand in for an API key.
type Cloud string

// The clouds.
const (
	AWS    Cloud = "aws"
	Google Cloud = "google"
	Azure  Cloud = "azure"
)

// CloudCredential is one provider's identity in a cloud, and the token that it holds.
type CloudCredential interface {
	Credential
	// Discard drops the token in req if resp refuses it, and reports whether another attempt would have a new one.
	Discard(req *http.Request, resp *http.Response) bool
	// Secrets lists what must not show in an error.
	Secrets() []string
	// Settings is equal for two credentials that were configured alike.
	Settings() any
}

// sign uses the provider's own credential, or else its kind's.
func (p *Provider) sign(req *http.Request, body []byte, apiKey string) error {
	if p.Credential != nil {
		return p.Credential.Sign(req.Context(), req, body, p, apiKey)
	}
	return p.Kind.Credential.Sign(req.Context(), req, body, p, apiKey)
}

// discardsToken reports whether a reply has made the provider's credential drop its token.
func (p *Provider) discardsToken(req *http.Request, resp *http.Response) bool {
	return p.Credential != nil && resp != nil && p.Credential.Discard(req, resp)
}

// KeyHeader is the credential that sends the API key in a header.
type KeyHeader struct {
	// Name is in canonical form. Scheme, if any, goes before the key.
	Name, Scheme string
}

// Sign yields to a header of the same name in the provider's configuration.
func (h KeyHeader) Sign(_ context.Context, req *http.Request, _ []byte, provider *Provider, apiKey string) error {
	if apiKey != "" && provider.Headers[h.Name] == nil {
		req.Header[h.Name] = []string{h.Scheme + apiKey}
	}
	return nil
}
