package dispatch

import (
	"net/http"
	"regexp"
	"strings"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
)

// maxNamed bounds the models that one body may name. No provider takes as many.
const maxNamed = 32

// role says when a provider runs a model that the body names.
type role uint8

const (
	// instead answers in place of the one asked for, and only the one that answers is billed.
	instead role = iota
	// after answers once another has declined, which may be billed too.
	after
	// beside is called as a tool.
	beside
)

// namedModel is a model that the body names, beside the one that it asks for.
type namedModel struct {
	// name is the provider's, and is empty if the provider is left to choose.
	name  string
	param string
	role  role
	// options is the object that names it, if any.
	options rawjson.Value
}

// namedModels lists them for Anthropic, OpenAI, OpenRouter, Vercel and LiteLLM. It stops past maxNamed.
func namedModels(req *chat.Request) (named []namedModel) {
	for key, member := range req.Source.Members() {
		switch {
		case key.Is("fallbacks") && member.Is("default"):
			named = append(named, namedModel{param: "fallbacks", role: after})
		case key.Is("fallbacks"):
			named = gather(named, member, namedModel{param: "fallbacks", role: after})
		case key.Is("models"), key.Is("providerOptions"):
			named = gather(named, member, namedModel{param: key.String(), role: instead})
		case key.Is("tools"), key.Is("plugins"):
			named = gather(named, member, namedModel{param: key.String(), role: beside})
		}
	}
	return named
}

// gather appends the names in v. It reads every repeat of a key, since providers differ on which one counts.
func gather(named []namedModel, v rawjson.Value, like namedModel) []namedModel {
	if v.Kind() == rawjson.String && len(named) <= maxNamed {
		like.name = v.String()
		return append(named, like)
	}
	for _, item := range v.Items() {
		named = gather(named, item, like)
	}
	like.options = v
	for key, member := range v.Members() {
		if key.Is("model") || key.Is("models") || key.Is("analysis_models") || key.Is("gateway") || key.Is("parameters") {
			named = gather(named, member, like)
		}
	}
	return named
}

// getsBody reports whether a deployment may be sent the client's own fields, which a translation drops.
func getsBody(d *config.Deployment, req *chat.Request) bool {
	codec := d.APIFor(req).Codecs[req.Operation]
	return codec != nil && codec.API == req.API
}

// at returns the model at a deployment's provider. One that the provider chooses is taken to be like the deployment.
func (n namedModel) at(d *config.Deployment) *config.Deployment {
	if n.name == "" {
		return d
	}
	return d.Sibling(n.name)
}

// checkNamed holds the models that the body names to the rules for the one that it asks for.
func (a *attempts) checkNamed(d *config.Deployment) error {
	if !getsBody(d, a.Request) {
		return nil
	}
	key := a.Caller.Key
	for i, n := range a.named {
		var refusal *chat.Error
		switch model := n.at(d); {
		case i == maxNamed:
			return chat.Cannot(n.param, "names more than %d models", maxNamed)
		case n.name == "" && !key.Allows("*"):
			refusal = chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "the key %q may use only some models, so %s must name them", key.Name, n.param)
		case model != d && !model.AllowedTo(key):
			refusal = chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "the key %q may not use the model %.200q, which %s names", key.Name, n.name, n.param)
		case model.Price == nil && a.budgeted(d):
			refusal = chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed,
				"the price of %.200q, which %s names, is unknown, so it cannot be used under a budget; give it a price, or set unknown_price", n.name, n.param)
		default:
			continue
		}
		refusal.Param = n.param
		return refusal
	}
	return nil
}

// variant ends a name with what a reply adds or leaves out: a snapshot's date, or OpenRouter's :nitro.
var variant = regexp.MustCompile(`(-20\d{6}|-20\d\d-\d\d-\d\d)?(:\w+)?$`)

// ranAs returns the model that a reply calls by this name: the one asked for, one that the body names, or another.
func ranAs(name string, d *config.Deployment, named []namedModel) *config.Deployment {
	if name == "" {
		return d
	}
	candidates := []*config.Deployment{d}
	for _, n := range named {
		candidates = append(candidates, n.at(d))
	}
	for _, spelling := range []func(string) string{strings.TrimSpace, func(s string) string { return variant.ReplaceAllString(s, "") }} {
		for _, c := range candidates {
			if spelling(c.UpstreamModel) == spelling(name) {
				return c
			}
		}
	}
	return d.Sibling(name)
}
