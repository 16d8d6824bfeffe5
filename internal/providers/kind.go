package providers

import (
	"net/http"
	"time"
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
	// Cloud, if set, lets a provider sign in there in place of sending a key.
	Cloud Cloud
	// KeyOptional says that a provider without a key is no mistake.
	KeyOptional bool
	// KeyVariable, if set in the environment, gives the gateway this provider when it has no file.
	KeyVariable string
	// CloudVariables do so together, for a kind that needs more than a key.
	CloudVariables []Variable

	// APIs has at least one. A model is called through the first, unless its api or its maker chooses another.
	APIs []*API

	// ListingURL, if set, is where the models are listed, in place of /models. ListingHeader goes with that request.
	ListingURL    func(*Provider) string
	ListingHeader http.Header
	// CheckListing, if set, judges the answer to that request, which is then no list of models.
	CheckListing func(status int, header http.Header, body []byte) error
	// ModelID, if set, makes one id of the ways in which a model's name is written, such as with its listing's prefix.
	ModelID func(name string) string

	// Vendor names the catalogue's entry for this kind's models.
	Vendor string
}

// Variable is an environment variable that stands for one of a provider's settings.
type Variable struct {
	Name, Setting string
	Optional      bool
}

// Variables lists those that give the gateway this provider when it has no file.
func (k *Kind) Variables() []Variable {
	if k.KeyVariable != "" {
		return []Variable{{Name: k.KeyVariable, Setting: "api_key"}}
	}
	return k.CloudVariables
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
	Credential CloudCredential
	// APIKeys has at least one entry, which is empty for a server that needs no key.
	APIKeys  []string
	Headers  http.Header
	Timeouts Timeouts
}

// Timeouts bound the waits for a connection, and for each piece of a reply.
type Timeouts struct {
	Connect, Idle time.Duration
}
