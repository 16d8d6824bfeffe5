// Package gemini speaks Google's Gemini API: generateContent, and batchEmbedContents.
package gemini

import (
	"net/url"
	"regexp"
	"slices"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/toolschema"
	"drover/internal/rawjson"
)

// Codec translates for generateContent.
var Codec = &providers.Codec{
	API:       chat.Gemini,
	ValidName: regexp.MustCompile(`^[A-Za-z_][\w.:-]{0,127}$`).MatchString,
	ValidID:   func(string) bool { return true }, // Gemini is sent only the ids that it gave, which seals keep.
	JSONMode:  true,
	Encode:    encode,
}

const maxStops = 5

type encoder struct {
	*providers.Call
	w      *rawjson.Writer
	traits *chat.Traits
	// own is the client's body if it speaks this API, and otherwise absent.
	own rawjson.Value

	// last is the role of the latest content, and calls holds the calls that await their results.
	last  chat.Role
	calls []*chat.Part
}

func encode(call *providers.Call) (providers.Decoder, *chat.Error) {
	e := encoder{Call: call, w: &call.Body, traits: &call.Endpoint.Traits}
	call.Path, call.Query = modelPath(call, "generateContent"), ""
	if call.Request.Stream {
		call.Path, call.Query = modelPath(call, "streamGenerateContent"), "alt=sse"
	}
	e.w.Object()
	e.ownFields()
	e.generationConfig()
	e.tools()
	if err := e.history(); err != nil {
		return nil, err
	}
	e.w.EndObject()
	return &decoder{ids: providers.NewCallIDs(call.Request), candidates: call.Request.Choices}, nil
}

// modelPath escapes the model's name, which a client may have chosen.
func modelPath(call *providers.Call, method string) string {
	return "/models/" + url.PathEscape(call.Endpoint.UpstreamModel) + ":" + method
}

func (e *encoder) generationConfig() {
	req := e.Request
	e.w.Key("generationConfig").Object().Optional("seed", req.Seed)
	if req.MaxTokens > 0 {
		e.w.Key("maxOutputTokens").Int(req.MaxTokens)
	}
	e.setting(e.traits.NoSampling, "temperature", "temperature", req.Temperature)
	e.setting(e.traits.NoSampling, "top_p", "topP", req.TopP)
	e.setting(e.traits.NoSampling, "top_k", "topK", req.TopK)
	// Models that think answer "Penalty is not enabled".
	thinks := e.traits.Thinking != "" && e.traits.Thinking != chat.NoThinking
	e.setting(thinks, "presence_penalty", "presencePenalty", req.PresencePenalty)
	e.setting(thinks, "frequency_penalty", "frequencyPenalty", req.FrequencyPenalty)
	e.stops()
	if !e.ownFormat() && req.Format.Kind != chat.FormatText {
		e.w.Literal(`"responseMimeType":"application/json"`).Optional("responseJsonSchema", req.Format.Schema)
	}
	if !e.ownThinking() {
		e.thinking()
	}
	e.w.MembersOf(e.own.Get("generationConfig"), writtenSettings...)
	e.w.EndObject()
}

func (e *encoder) setting(refused bool, clientName, name string, v rawjson.Value) {
	if refused {
		e.Drop(clientName, v)
	} else {
		e.w.Optional(name, v)
	}
}

func (e *encoder) stops() {
	stops := e.Request.Stop
	if len(stops) == 0 {
		return
	}
	if len(stops) > maxStops {
		stops = stops[:maxStops]
		e.Notes.Note("stop", "first_5")
		e.EnforceStops()
	}
	e.w.Key("stopSequences").Array()
	for _, stop := range stops {
		e.w.Text(stop)
	}
	e.w.EndArray()
}

func (e *encoder) tools() {
	req := e.Request
	if len(req.Tools) == 0 {
		e.toolConfig(chat.ToolChoice{})
		return
	}
	e.w.Key("tools").Array()
	e.functions(slices.DeleteFunc(slices.Clone(req.Tools), isNative))
	for _, t := range req.Tools {
		if isNative(t) {
			e.w.Value(t.Source)
		}
	}
	e.w.EndArray()
	if !req.Parallel.Bool() && !req.NoCallIDs {
		e.Drop("parallel_tool_calls", req.Parallel)
	}
	e.toolConfig(req.Choice)
}

func isNative(t chat.Tool) bool { return t.Kind == chat.NativeTool }

func (e *encoder) functions(tools []chat.Tool) {
	if len(tools) == 0 {
		return
	}
	e.w.Object().Key("functionDeclarations").Array()
	for _, t := range toolschema.Fit(tools, toolschema.Rules{}, &e.Notes) {
		if own, ok := e.Own(t.Source); ok {
			e.w.Value(own)
			continue
		}
		e.w.Object().Key("name").String(t.Name)
		if len(t.Description) > 0 {
			e.w.Key("description").Text(t.Description)
		}
		// The older "parameters" refuses $ref, additionalProperties and lists of types.
		e.w.Optional("parametersJsonSchema", t.Parameters).EndObject()
	}
	e.w.EndArray().EndObject()
	if slices.ContainsFunc(tools, func(t chat.Tool) bool { return t.Strict.Bool() }) {
		e.Notes.Note("tools.strict", "dropped")
	}
}

var modes = [...]string{chat.ChoiceAuto: "AUTO", chat.ChoiceNone: "NONE", chat.ChoiceRequired: "ANY", chat.ChoiceNamed: "ANY"}

func (e *encoder) toolConfig(choice chat.ToolChoice) {
	own := e.own.Get("toolConfig")
	if choice.Mode == chat.ChoiceUnset && !own.IsSet() {
		return
	}
	e.w.Key("toolConfig").Object().MembersOf(own, "functionCallingConfig")
	if calling, ok := e.Own(choice.Source); ok && (!choice.Forced() || !e.traits.NoForcedChoice) {
		e.w.Key("functionCallingConfig").Value(calling)
	} else if choice.Mode != chat.ChoiceUnset {
		e.toolChoice(choice)
	}
	e.w.EndObject()
}

func (e *encoder) toolChoice(choice chat.ToolChoice) {
	if choice.Forced() && e.traits.NoForcedChoice {
		choice.Mode = chat.ChoiceAuto
		e.Notes.Note("tool_choice", "auto")
	}
	e.w.Key("functionCallingConfig").Object().Key("mode").String(modes[choice.Mode])
	if choice.Mode == chat.ChoiceNamed {
		e.w.Key("allowedFunctionNames").Array().String(choice.Name).EndArray()
	}
	e.w.EndObject()
}
