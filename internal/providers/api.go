package providers

import "drover/internal/chat"

// API is one of the APIs that a kind serves, and all that follows from calling a model through it.
type API struct {
	// Codecs has one for each operation that it serves. That of chat.Generate names it, as a model's api does.
	Codecs map[chat.Operation]*Codec
	// Maker, if set, is the catalogue's vendor whose models go to this API unless they name another.
	Maker string
	// Suits, if set, draws a request from the kind's first API to this one, unless the model names either.
	Suits func(*Endpoint, *chat.Request) bool
	// Path, if set, moves a codec's path to where the kind serves it.
	Path func(e *Endpoint, path string) string
	// MaxInputs, if set, returns the most inputs that one call for embeddings takes.
	MaxInputs func(*Endpoint) int
	// MaxInputTokens, if set, is the most tokens that those inputs may have together.
	MaxInputTokens int

	// TraceName is its gen_ai.provider.name in OpenTelemetry's conventions, if it has one.
	TraceName string

	// HostsOpenAI marks OpenAI's own service, as against one that imitates its API.
	HostsOpenAI bool
	// ReservesCap says that the whole output cap counts against the token limit when a call arrives.
	ReservesCap bool
	// FreeCacheReads says that tokens read from the prompt cache do not count against the token limit.
	FreeCacheReads bool
	// NeedsCacheMarks says that only a marked prompt is cached.
	NeedsCacheMarks bool
	// NeedsMediaTypes says that a URL is refused without the type of what it holds.
	NeedsMediaTypes bool
	// VariedServers says that its servers differ, so their quirks are learnt from their refusals.
	VariedServers bool
}

// Name is the wire format in which the API generates.
func (a *API) Name() chat.API {
	if codec := a.Codecs[chat.Generate]; codec != nil {
		return codec.API
	}
	return ""
}

// API returns the kind's API of that name, or nil.
func (k *Kind) API(name chat.API) *API {
	for _, api := range k.APIs {
		if api.Name() == name {
			return api
		}
	}
	return nil
}
