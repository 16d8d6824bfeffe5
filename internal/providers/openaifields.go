package providers

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/providers/toolschema"
)

// sharedFields mean the same in Chat Completions and in Responses.
var sharedFields = []string{
	"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "service_tier", "safety_identifier", "user", "metadata",
}

// IsOpenAI reports whether the upstream is OpenAI's own service, and not one that imitates it.
func (c *Call) IsOpenAI() bool {
	return c.Endpoint.Via().HostsOpenAI
}

// carries reports whether a field goes from one of OpenAI's APIs to the other.
func (c *Call) carries(field string) bool {
	from, to := c.Request.API, c.codec.API
	crosses := from == chat.Completions && to == chat.Responses ||
		from == chat.Responses && to == chat.Completions && field != "metadata" // Chat takes it only for what it stores.
	return crosses && c.IsOpenAI() && slices.Contains(sharedFields, field)
}

// WriteOpenAIFields writes the fields that carry over from OpenAI's other API,
// and the gateway's prompt cache key if the client has none of its own.
func (c *Call) WriteOpenAIFields() {
	for _, field := range sharedFields {
		if c.carries(field) {
			c.Body.Optional(field, c.Request.Source.Get(field))
		}
	}
	const field = "prompt_cache_key"
	hasOwn := c.Native && c.Request.Source.Get(field).Exists() || c.carries(field) && c.Request.Source.Get(field).IsSet()
	if key := c.Request.CacheHint.Key; key != "" && c.IsOpenAI() && !hasOwn {
		c.Body.Key(field).String(key)
		c.Notes.Note(field, "added")
	}
}

// FitToolsToOpenAI returns the request's tools as OpenAI's APIs take them.
// A server that imitates those has rules of its own, so it gets its own clients' tools as they came.
func (c *Call) FitToolsToOpenAI() []chat.Tool {
	if c.Native && !c.IsOpenAI() {
		return c.Request.Tools
	}
	ownClient := c.Request.API == chat.Completions || c.Request.API == chat.Responses
	return toolschema.Fit(c.Request.Tools, toolschema.OpenAI(ownClient), &c.Notes)
}

// DropErrorMark notes that OpenAI's APIs cannot mark a client's tool result as failed.
func (c *Call) DropErrorMark(result *chat.Part) {
	if result.IsError && result.Source.Exists() {
		c.Notes.Note("tool_result.is_error", "dropped")
	}
}

// WriteOpenAISampling writes temperature and top_p, unless the model would refuse them.
func (c *Call) WriteOpenAISampling() {
	req := c.Request
	if c.SamplingRefused() {
		c.Drop("temperature", req.Temperature)
		c.Drop("top_p", req.TopP)
	} else {
		c.Body.Optional("temperature", req.Temperature).Optional("top_p", req.TopP)
	}
}
