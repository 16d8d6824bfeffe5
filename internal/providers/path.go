package providers

import (
	"net/url"
	"strings"

	"drover/internal/config"
)

// OpenAIPath returns the path of one of OpenAI's endpoints. Azure takes them
// under /openai/v1, or with an api-version under the deployment's name.
func OpenAIPath(d *config.Deployment, endpoint string) string {
	base := d.Provider.BaseURL
	if d.Provider.Type != config.Azure || strings.HasSuffix(base, "/v1") || strings.Contains(base, "/deployments/") {
		return endpoint
	}
	prefix := "/openai"
	if strings.HasSuffix(base, prefix) {
		prefix = ""
	}
	switch {
	case !strings.Contains(d.Provider.Query, "api-version="):
		return prefix + "/v1" + endpoint
	case endpoint == "/responses":
		return prefix + endpoint
	}
	return prefix + "/deployments/" + url.PathEscape(d.UpstreamModel) + endpoint
}
