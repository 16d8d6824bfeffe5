package gemini

import (
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

func decodeTools(req *chat.Request, f *dialect.Fields) {
	for i, group := range f.Optional("tools", rawjson.Array).Items() {
		if err := decodeToolGroup(req, group); err != nil {
			f.Fail(err.Within("tools[%d]", i))
			return
		}
	}
}

// decodeToolGroup reads an object of functions and of Gemini's own tools, such as googleSearch.
func decodeToolGroup(req *chat.Request, group rawjson.Value) *chat.Error {
	const functions = "functionDeclarations"
	f := dialect.Open(group)
	for i, function := range f.Optional(functions, rawjson.Array).Items() {
		if err := decodeFunction(req, function); err != nil {
			return err.Within("%s[%d]", functions, i)
		}
	}
	for _, native := range f.Sort([]string{functions}) {
		source, err := parse(new(rawjson.Writer).Object().Member(rawjson.Escape(native.Name), group.Get(native.Name)).EndObject())
		f.Fail(err)
		f.Fail(req.AddTool(chat.Tool{Kind: chat.NativeTool, Name: native.Name, Source: source}, ""))
	}
	return f.Err
}

func decodeFunction(req *chat.Request, source rawjson.Value) *chat.Error {
	f := dialect.Open(source)
	tool := chat.Tool{
		Name:        f.Name("name"),
		Description: f.Optional("description", rawjson.String).Text(),
		Parameters:  readSchema(&f, "parametersJsonSchema", "parameters"),
		Source:      source,
	}
	if f.Err != nil {
		return f.Err
	}
	if source.Get("parameters").IsSet() {
		return req.AddTool(tool, "parameters")
	}
	return req.AddTool(tool, "parametersJsonSchema")
}

var choiceModes = map[string]chat.ChoiceMode{
	"": chat.ChoiceUnset, "MODE_UNSPECIFIED": chat.ChoiceUnset,
	"AUTO": chat.ChoiceAuto, "VALIDATED": chat.ChoiceAuto, "NONE": chat.ChoiceNone, "ANY": chat.ChoiceRequired,
}

func decodeToolConfig(req *chat.Request, v rawjson.Value) *chat.Error {
	const calling = "functionCallingConfig"
	if !v.IsSet() {
		return nil
	}
	f := dialect.Open(v)
	noteNative(req, &f, "toolConfig.", []string{calling})
	if config := f.Optional(calling, rawjson.Object); config.IsSet() {
		f.Fail(decodeChoice(req, config).Within(calling))
	}
	return f.Err
}

func decodeChoice(req *chat.Request, v rawjson.Value) *chat.Error {
	f := dialect.Open(v)
	noteNative(req, &f, "functionCallingConfig.", []string{"mode", "allowedFunctionNames"})
	word := strings.ToUpper(f.Optional("mode", rawjson.String).String())
	mode, isKnown := choiceModes[word]
	if !isKnown {
		f.Fail(chat.Invalid("mode", "must be AUTO, ANY, NONE or VALIDATED, not %.40q", word))
	}
	if word == "VALIDATED" {
		addNative(req, "functionCallingConfig.VALIDATED")
	}
	if v.Get("streamFunctionCallArguments").Bool() { // The gateway would take each piece for a call.
		f.Fail(chat.Invalid("streamFunctionCallArguments", "is not supported: calls come whole"))
	}
	choice := chat.ToolChoice{Mode: mode, Source: v}
	for _, name := range f.Texts("allowedFunctionNames") {
		choice.Among = append(choice.Among, name.String())
	}
	if mode == chat.ChoiceRequired && len(choice.Among) == 1 {
		choice.Mode, choice.Name, choice.Among = chat.ChoiceNamed, choice.Among[0], nil
	}
	if req.Choice = choice; !req.Stateful { // Cached content may hold the tools.
		f.Fail(dialect.SetChoice(req, choice))
	}
	return f.Err
}
