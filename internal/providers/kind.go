package providers

import (
	"net/http"
	"time"

	"drover/internal/chat"
)

// Kind says all that sets one type of provider apart. The package kinds holds the table of them.
type Kind struct {
	// Name is the provider's type in the configuration.
	Name string

	// BaseURL is the default address. NeedsBaseURL says that the configuration must give one.
	BaseURL      string
	NeedsBaseURL bool
	// RegionURL, if set, says that a provider names a region, and gives the default address there.
	RegionURL func(region string) string
	// DefaultRegion, if set, lets the configuration leave the region out.
	DefaultRegion string
	// TakesProject says that a provider names a project, which only one with an API key may leave out.
	TakesProject bool
	// Simulation, if set, answers in place of the network. No model is involved, and nothing is charged.
	Simulation http.RoundTripper

	Credential Credential
	// KeyOptional says that a provider without a key is no mistake.
	KeyOptional bool
	// KeyVariable, if set in the environment, gives the gateway this provider when it has no file.
	KeyVariable string

	// Codecs has one for each operation that the kind serves.
	Codecs map[chat.Operation]*Codec
	// Responses, if set, is a second API that generates. A model's api, or its needs, choose it.
	Responses *Codec
	// MaxInputs, if set, is the most inputs that one call for embeddings takes.
	MaxInputs int
	// Path, if set, moves a codec's path to where this kind serves it.
	Path func(e *Endpoint, path string) string
	// HostsOpenAI marks OpenAI's own service, as against one that imitates its API.
	HostsOpenAI bool

	// ListingURL, if set, is where the models are listed, in place of /models. ListingHeader goes with that request.
	ListingURL    func(*Provider) string
	ListingHeader http.Header
	// ListingPrefix comes before each name in the listing, and is no part of the name.
	ListingPrefix string

	// Vendor names the catalogue's entry for this kind's models.
	Vendor string
	// TraceName is the kind's gen_ai.provider.name in OpenTelemetry's conventions, if it has one.
	TraceName string

	// ReservesCap says that the whole output cap counts against the token limit when a call arrives.
	ReservesCap bool
	// FreeCacheReads says that tokens read from the prompt cache do not count against the token limit.
	FreeCacheReads bool
	// NeedsCacheMarks says that only a marked prompt is cached.
	NeedsCacheMarks bool
	// VariedServers says that servers of this kind differ, so their quirks are learnt from their refusals.
	VariedServers bool
}

// Provider is an upstream service.
type Provider struct {
	Name string
	Kind *Kind
	// BaseURL includes the API's version, and has no trailing slash and no query.
	BaseURL string
	// Query goes on every call, as Azure's api-version does.
	Query string
	// Region and Project are set for the kinds that take them. Both are safe in a host or a path.
	Region, Project string
	// Credential, if set, takes the place of the kind's.
	Credential Credential
	// APIKeys has at least one entry, which is empty for a server that needs no key.
	APIKeys  []string
	Headers  http.Header
	Timeouts Timeouts
}

// Timeouts bound the waits for a connection, and for each piece of a reply.
type Timeouts struct {
	Connect, Idle time.Duration
}
