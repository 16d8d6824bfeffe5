package azure

import (
	"regexp"

	"drover/internal/providers"
	"drover/internal/providers/anthropic"
)

// apiPath is what a base URL may have after the resource's address.
var apiPath = regexp.MustCompile(`(/openai(/v1|/deployments/[^/]+)?|/anthropic(/v1(/messages)?)?)$`)

// Claude is the Messages API of a Foundry resource. It lies beside OpenAI's, and takes no api-version.
var Claude = &anthropic.Host{
	Locate: func(call *providers.Call) {
		call.BaseURL = apiPath.ReplaceAllString(call.Endpoint.Provider.BaseURL, "") + "/anthropic/v1"
	},
}
