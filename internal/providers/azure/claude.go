package azure

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"drover/internal/providers"
	"drover/internal/providers/anthropic"
)

// What a base URL may have after the resource's address.
var (
	claudePath = regexp.MustCompile(`/anthropic(/v1(/messages)?)?$`)
	apiPath    = regexp.MustCompile(`/openai(/v1|/deployments/[^/]+)?$|` + claudePath.String())
)

// Claude is the Messages API of a Foundry resource. It lies beside OpenAI's, and takes no api-version.
var Claude = &anthropic.Host{
	Locate: func(call *providers.Call) {
		call.BaseURL = apiPath.ReplaceAllString(call.Endpoint.Provider.BaseURL, "") + "/anthropic/v1"
	},
}

// CallsClaude reports whether a request is for the Messages API, which has its own ways to sign in.
func CallsClaude(req *http.Request) bool {
	return strings.Contains(req.URL.Path, "/anthropic/v1/messages")
}

// Key is the credential that sends a resource's API key.
type Key struct{}

// Sign sends Claude both headers, as Anthropic's SDKs do: Foundry is reported to refuse api-key alone.
func (Key) Sign(ctx context.Context, req *http.Request, body []byte, provider *providers.Provider, apiKey string) error {
	if CallsClaude(req) {
		if err := (providers.KeyHeader{Name: "X-Api-Key"}).Sign(ctx, req, body, provider, apiKey); err != nil {
			return err
		}
	}
	return providers.KeyHeader{Name: "Api-Key"}.Sign(ctx, req, body, provider, apiKey)
}
