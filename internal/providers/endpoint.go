package providers

import "drover/internal/chat"

// Endpoint is one model at one provider: all that it takes to call it.
type Endpoint struct {
	Provider *Provider
	// ModelName is the name that clients know, for errors. UpstreamModel is the provider's.
	ModelName, UpstreamModel string
	// API is chat.Completions or chat.Responses if the configuration chose one.
	API    chat.API
	Traits chat.Traits
	// Preset is nil for a model without defaults or an extra body.
	Preset *Preset
	// Refuses lists the optional parameters that it has said it lacks.
	Refuses []chat.Parameter
}

// Serves reports whether the provider's kind has an operation.
func (e *Endpoint) Serves(operation chat.Operation) bool {
	return e.Provider.Kind.Codecs[operation] != nil
}

// Prepare translates a request with the codec for its operation. It does no I/O.
func (e *Endpoint) Prepare(req *chat.Request) (*Call, *chat.Error) {
	kind := e.Provider.Kind
	if !e.Serves(req.Operation) {
		return nil, chat.Cannot("model", "leads to %s, and a provider of type %s %s", e.ModelName, kind.Name, req.Operation.Lack())
	}
	codec := kind.Codecs[req.Operation]
	if req.Operation == chat.Generate && e.usesResponses(req) {
		codec = kind.Responses
	}
	call, err := Prepare(codec, req, e)
	if err == nil && call.stops != nil {
		call.Notes.Note("stop", "enforced")
	}
	return call, err
}

// SignsReplies reports whether a reply may carry seals that the next turn must
// bring back. OpenAI's Chat Completions signs nothing.
func (e *Endpoint) SignsReplies(req *chat.Request) bool {
	req, _ = e.WithPreset(req)
	return !e.Provider.Kind.HostsOpenAI || e.usesResponses(req)
}

// usesResponses follows the configuration, then the model's needs, then the client's own API.
func (e *Endpoint) usesResponses(req *chat.Request) bool {
	switch {
	case e.Provider.Kind.Responses == nil:
		return false
	case e.API != "":
		return e.API == chat.Responses
	}
	mayReason := !req.Reasoning.Off() || e.Traits.NearestEffort("none") != "none"
	reasons := req.Reasoning.On() || e.Traits.ThinksByDefault && mayReason
	return req.API == chat.Responses || e.Traits.ResponsesOnly || e.Traits.ToolsNeedResponses && len(req.Tools) > 0 && reasons
}
