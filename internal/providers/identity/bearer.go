package identity

import (
	"context"
	"net/http"

	"drover/internal/providers"
)

const quotaProjectHeader = "X-Goog-User-Project"

// bearer is the credential that sends an OAuth access token.
type bearer struct {
	*tokens
	settings any
}

func (b *bearer) Settings() any { return b.settings }

func (b *bearer) Sign(ctx context.Context, req *http.Request, _ []byte, provider *providers.Provider, _ string) error {
	k, err := b.get(ctx, provider.Timeouts.Connect)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+k.value)
	if k.quotaProject != "" && provider.Headers[quotaProjectHeader] == nil {
		req.Header.Set(quotaProjectHeader, k.quotaProject)
	}
	return nil
}

func (b *bearer) Discard(req *http.Request, resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized &&
		b.discard(func(k token) bool { return req.Header.Get("Authorization") == "Bearer "+k.value })
}
