package bedrock

import (
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// maker says what Converse takes for the models of one company. What differs among those is in their traits.
type maker struct {
	// name comes before the dot in a model's id.
	name string
	// takesStatus: a tool's result may be marked as an error.
	takesStatus bool
	// cachesText: a cache point may follow a text, if the model has a prompt cache.
	cachesText bool
	// barredFromResults is the kind of media that a tool's result may not hold.
	barredFromResults chat.PartKind
	// writeEffort, if set, writes a reasoning effort as the model's own API has it.
	writeEffort func(w *rawjson.Writer, effort string)
}

var claude = &maker{name: "anthropic", takesStatus: true}

var makers = []*maker{
	claude,
	{name: "amazon", takesStatus: true, cachesText: true, barredFromResults: chat.DocumentPart, writeEffort: func(w *rawjson.Writer, effort string) {
		w.Key("reasoningConfig").Object().Literal(`"type":"enabled"`).Key("maxReasoningEffort").String(effort).EndObject()
	}},
	{name: "openai", barredFromResults: chat.ImagePart, writeEffort: func(w *rawjson.Writer, effort string) {
		w.Key("reasoning_effort").String(effort)
	}},
}

func makerOf(e *providers.Endpoint) *maker {
	name, _, _ := strings.Cut(modelBehind(e), ".")
	for _, m := range makers {
		if m.name == e.Maker || m.name == name {
			return m
		}
	}
	return &maker{name: name, barredFromResults: chat.ImagePart}
}

// seals names the API that the maker's reasoning is sealed for. Claude's is valid wherever it is hosted, and no model takes another maker's.
func (m *maker) seals() chat.API {
	if m == claude {
		return chat.Messages
	}
	return chat.Converse + chat.API("/"+m.name)
}

// modelBehind returns the foundation model that is called. An application profile's ARN does not name it, so like must.
func modelBehind(e *providers.Endpoint) string {
	if id := foundationModel(e.UpstreamModel); strings.Contains(id, ".") || e.Like == "" {
		return id
	}
	return foundationModel(e.Like)
}

// foundationModel returns an id without the ARN around it, and without a profile's prefix, such as "us.".
func foundationModel(id string) string {
	id = id[strings.LastIndexByte(id, '/')+1:]
	switch prefix, rest, _ := strings.Cut(id, "."); prefix {
	case "global", "us", "us-gov", "eu", "apac", "jp", "au", "ca", "in":
		return rest
	}
	return id
}
