package vertex

import (
	"net/url"
	"regexp"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/anthropic"
)

// Claude is the Messages API as Vertex hosts it.
var Claude = &anthropic.Host{
	Locate:      locateClaude,
	Version:     "vertex-2023-10-16",
	ModelInPath: true,
	TakesBeta:   func(name string) bool { return !unknownBeta.MatchString(name) },
	Drops:       []string{"service_tier", "speed"},
	Refuses:     []string{"mcp_servers", "container", "inference_geo"},
	LacksTools:  []string{"web_fetch_", "code_execution_", "advisor_", "mcp_toolset"},
	InlineMedia: true,
	MaxBytes:    30e6,
}

// unknownBeta matches the betas that clients send to Anthropic, and that Vertex fails a request for.
var unknownBeta = regexp.MustCompile(`^(advanced-tool-use|advisor-tool|cache-diagnosis|code-execution|extended-cache-ttl|fast-mode|files-api|` +
	`mcp-\w+|message-threads|oauth|output-300k|prompt-caching(-scope)?|redact-thinking|skills|user-profiles|web-fetch)-\d`)

func locateClaude(call *providers.Call) {
	model, method := url.PathEscape(call.Endpoint.UpstreamModel), ":rawPredict"
	if call.Request.Operation == chat.CountTokens {
		model = "count-tokens"
	} else if call.Request.Stream {
		method = ":streamRawPredict"
	}
	// Google's front end refuses a query that it does not know, such as the SDKs' beta=true.
	call.Path, call.Query = publisherPath(call.Endpoint.Provider, "anthropic")+"/models/"+model+method, ""
}
