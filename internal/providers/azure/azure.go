// Package azure knows where Azure serves OpenAI's API: under /openai/v1, or with
// an api-version under the deployment's name.
package azure

import (
	"net/url"
	"strings"

	"drover/internal/providers"
)

// Path returns where one of OpenAI's paths lies under the provider's base URL.
func Path(e *providers.Endpoint, path string) string {
	base := e.Provider.BaseURL
	if strings.HasSuffix(base, "/v1") || strings.Contains(base, "/deployments/") {
		return path
	}
	prefix := "/openai"
	if strings.HasSuffix(base, prefix) {
		prefix = ""
	}
	switch {
	case !isDated(e.Provider):
		return prefix + "/v1" + path
	case path == "/responses":
		return prefix + path
	}
	return prefix + "/deployments/" + url.PathEscape(e.UpstreamModel) + path
}

// ListingURL returns the address of the resource's models, which no deployment's address leads to.
func ListingURL(provider *providers.Provider) string {
	base := claudePath.ReplaceAllString(provider.BaseURL, "")
	if strings.HasSuffix(base, "/v1") {
		return base + "/models"
	}
	resource, _, _ := strings.Cut(base, "/deployments/")
	resource = strings.TrimSuffix(resource, "/openai")
	if isDated(provider) {
		return resource + "/openai/models"
	}
	return resource + "/openai/v1/models"
}

func isDated(provider *providers.Provider) bool {
	return strings.Contains(provider.Query, "api-version=")
}
