package dialect

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// AddFunction offers a function, whose members are named as in OpenAI's APIs.
func AddFunction(req *chat.Request, function, source rawjson.Value) *chat.Error {
	f := Open(function)
	tool := chat.Tool{
		Name:        f.Name("name"),
		Description: f.Optional("description", rawjson.String).Text(),
		Parameters:  f.Get("parameters"),
		Strict:      f.Optional("strict", rawjson.Bool),
		Source:      source,
	}
	if f.Err != nil {
		return f.Err
	}
	return req.AddTool(tool, "parameters")
}

// SetChoice checks a tool choice against the request's tools, and sets it.
func SetChoice(req *chat.Request, choice chat.ToolChoice) *chat.Error {
	req.Choice = choice
	switch {
	case req.Source.Get("gateway").Get("tools").Len() > 0: // The choice may mean a tool that is added later.
	case choice.Mode == chat.ChoiceNamed && req.Tool(choice.Name) == nil:
		return chat.Invalid("", "names the tool %.80q, which the request does not offer", choice.Name)
	case choice.Forced() && len(req.Tools) == 0:
		return chat.Invalid("", "forces a tool call, but the request offers no tool")
	}
	return nil
}

// ReadFormat reads the reply format of one of OpenAI's APIs, found at param. A
// schema format's members are in the member named nested, if there is one.
func ReadFormat(req *chat.Request, v rawjson.Value, param, nested string) *chat.Error {
	f := Open(v)
	req.Format.Source = v
	switch f.Name("type") {
	case "text":
	case "json_object":
		req.Format.Kind = chat.FormatJSON
	case "json_schema":
		if nested == "" {
			return ReadSchemaFormat(&req.Format, v)
		}
		f.Fail(ReadSchemaFormat(&req.Format, f.Required(nested, rawjson.Object)).Within("%s", nested))
	default:
		req.NeedsOwnAPI(param)
	}
	return f.Err
}

// ReadSchemaFormat reads a json_schema format, whose members are named as in OpenAI's APIs.
func ReadSchemaFormat(format *chat.Format, v rawjson.Value) *chat.Error {
	f := Open(v)
	format.Kind = chat.FormatSchema
	format.Name = f.Optional("name", rawjson.String).String()
	format.Description = f.Optional("description", rawjson.String).Text()
	format.Schema = f.Optional("schema", rawjson.Object)
	format.Strict = f.Optional("strict", rawjson.Bool)
	if len(format.Schema.Raw()) > chat.MaxSchemaSize {
		f.Fail(chat.Invalid("schema", "is larger than %d bytes", chat.MaxSchemaSize))
	}
	return f.Err
}
