package pipeline

import (
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/providers"
	"drover/internal/providers/anthropic"
	"drover/internal/providers/gemini"
	"drover/internal/providers/openai"
	"drover/internal/providers/responses"
)

// codecFor chooses the wire API on which a deployment takes a request.
func codecFor(d *config.Deployment, req *chat.Request) (*providers.Codec, *chat.Error) {
	switch kind := d.Provider.Type; {
	case req.API == chat.Embeddings:
		return embeddingsCodec(d)
	case kind == config.Anthropic:
		return anthropic.Codec, nil
	case kind == config.Gemini:
		return gemini.Codec, nil
	case usesResponses(d, req):
		return responses.Codec, nil
	}
	return openai.Codec, nil
}

func embeddingsCodec(d *config.Deployment) (*providers.Codec, *chat.Error) {
	switch d.Provider.Type {
	case config.OpenAI, config.Azure, config.Compatible:
		return openai.Embeddings, nil
	case config.Gemini:
		return gemini.Embeddings, nil
	}
	return nil, chat.Cannot("model", "leads to %s, and a provider of type %s makes no embeddings", d.Model.Name, d.Provider.Type)
}

// usesResponses follows the configuration, then the model's needs, then the client's own API.
func usesResponses(d *config.Deployment, req *chat.Request) bool {
	switch {
	case d.API != "":
		return d.API == chat.Responses
	case d.Provider.Type != config.OpenAI && d.Provider.Type != config.Azure:
		return false
	}
	mayReason := !req.Reasoning.Off() || d.Traits.NearestEffort("none") != "none"
	reasons := req.Reasoning.On() || d.Traits.ThinksByDefault && mayReason
	return req.API == chat.Responses || d.Traits.ResponsesOnly || d.Traits.ToolsNeedResponses && len(req.Tools) > 0 && reasons
}
