package providers

import "drover/internal/chat"

// Endpoint is one model at one provider: all that it takes to call it.
type Endpoint struct {
	Provider *Provider
	// ModelName is the name that clients know, for errors. UpstreamModel is the provider's.
	ModelName, UpstreamModel string
	// Like is the catalogue's id for the model, if the configuration gives one.
	Like string
	// Maker is the catalogue's vendor that makes the model, if that is known.
	Maker string
	// API is set if the configuration chose one of the kind's.
	API    chat.API
	Traits chat.Traits
	// Preset is nil for a model without defaults or an extra body.
	Preset *Preset
	// Refuses lists the optional parameters that it has said it lacks.
	Refuses []chat.Parameter
}

// noAPI stands in for those of a kind that the configuration got wrong.
var noAPI API

// Via returns the API that the model is called through: the one that it names, else its maker's, else the kind's first.
func (e *Endpoint) Via() *API {
	apis := e.Provider.Kind.APIs
	for _, api := range apis {
		if e.API != "" && api.Name() == e.API || e.API == "" && e.Maker != "" && api.Maker == e.Maker {
			return api
		}
	}
	if len(apis) == 0 {
		return &noAPI
	}
	return apis[0]
}

// APIFor is Via, unless another API suits this request and the model is free to take it.
func (e *Endpoint) APIFor(req *chat.Request) *API {
	usual := e.Via()
	for _, api := range e.Provider.Kind.APIs {
		if api.Suits != nil && e.API == "" && usual.Maker == "" && req.Operation == chat.Generate && api.Suits(e, req) {
			return api
		}
	}
	return usual
}

// Serves reports whether the model's API has an operation.
func (e *Endpoint) Serves(operation chat.Operation) bool {
	return e.Via().Codecs[operation] != nil
}

// Prepare translates a request with the codec for its operation. It does no I/O.
func (e *Endpoint) Prepare(req *chat.Request) (*Call, *chat.Error) {
	codec := e.APIFor(req).Codecs[req.Operation]
	if codec == nil {
		return nil, chat.Cannot("model", "leads to %s, and a provider of type %s %s", e.ModelName, e.Provider.Kind.Name, req.Operation.Lack())
	}
	call, err := Prepare(codec, req, e)
	if err == nil && call.stops != nil {
		call.Notes.Note("stop", "enforced")
	}
	return call, err
}

// sealsMaker names the model's maker if its seals hold at every provider.
func (e *Endpoint) sealsMaker() string {
	if e.Traits.PortableThinking {
		return e.Maker
	}
	return ""
}

// Honours reports whether a seal may be sent to the model. One that the client brought always may.
func (e *Endpoint) Honours(seal *chat.Seal) bool {
	return seal.Provider == "" || seal.Provider == e.Provider.Name || seal.Maker != "" && seal.Maker == e.sealsMaker()
}

// SignsReplies reports whether a reply may carry seals that the next turn must
// bring back. OpenAI's Chat Completions signs nothing.
func (e *Endpoint) SignsReplies(req *chat.Request) bool {
	req, _ = e.WithPreset(req)
	api := e.APIFor(req)
	return !api.HostsOpenAI || api.Name() != chat.Completions
}
