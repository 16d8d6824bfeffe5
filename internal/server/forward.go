package server

import (
	"net/http"
	"slices"
	"strings"
)

// forwardedHeaders picks the headers that belong to the client's API. It is a
// list of what may pass, so a client's key never goes upstream.
func forwardedHeaders(all http.Header) (forwarded http.Header) {
	for name, values := range all {
		if name == "Openai-Beta" || strings.HasPrefix(name, "Anthropic-") || strings.HasPrefix(name, "X-Codex-") || strings.HasPrefix(name, "X-Openai-") {
			if forwarded == nil {
				forwarded = http.Header{}
			}
			forwarded[name] = values
		}
	}
	return forwarded
}

// withheld lists the query parameters that hold a key, that are the provider's configuration, or that choose a stream's framing.
var withheld = []string{"key", "api_key", "api-key", "api-version", "alt"}

func forwardedQuery(r *http.Request) string {
	if r.URL.RawQuery == "" {
		return ""
	}
	query := r.URL.Query()
	for name := range query {
		if slices.Contains(withheld, strings.ToLower(name)) {
			query.Del(name)
		}
	}
	return query.Encode()
}
