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
