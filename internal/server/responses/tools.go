package responses

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// decodeTools offers a list of tools. place says where the list stands: in a namespace, in the history, or neither.
func decodeTools(req *chat.Request, tools rawjson.Value, place chat.Tool) *chat.Error {
	for i, source := range tools.Items() {
		tool := place
		tool.Source = source
		if err := decodeTool(req, tool); err != nil {
			return err.Within("tools[%d]", i)
		}
		place.Description = nil // A namespace is described once, with its first tool.
	}
	return nil
}

func decodeTool(req *chat.Request, tool chat.Tool) *chat.Error {
	f := dialect.Open(tool.Source)
	switch kind := f.Required("type", rawjson.String); {
	case f.Err != nil:
		return f.Err
	case kind.Is("namespace") && !tool.Namespace.Exists():
		// Each of its tools reads the name again, and repeats it.
		f.Sort(nil)
		if len(f.Name("name")) > chat.MaxToolName {
			f.Fail(chat.Invalid("name", "is longer than %d bytes", chat.MaxToolName))
		}
		if f.Err != nil {
			return f.Err
		}
		tool.Namespace, tool.Description = tool.Source, f.Optional("description", rawjson.String).Text()
		f.Fail(decodeTools(req, f.Required("tools", rawjson.Array), tool))
		return f.Err
	case kind.Is("function"):
		tool.Parameters, tool.Strict = f.Get("parameters"), f.Optional("strict", rawjson.Bool)
	case kind.Is("custom"):
		tool.Kind, tool.Parameters = chat.CustomTool, chat.CustomParameters
	default:
		tool.Kind = chat.NativeTool
		return req.AddTool(tool, "")
	}
	tool.Name = item.FlatName(tool.Namespace.Get("name").String(), f.Name("name"))
	tool.Description = paragraphs(tool.Description, f.Optional("description", rawjson.String).Text())
	tool.Description = paragraphs(tool.Description, grammar(tool.Source.Get("format")))
	if f.Err != nil || tool.InHistory && req.HasAdded(tool.Name) { // A history may offer a tool again.
		return f.Err
	}
	return req.AddTool(tool, "parameters")
}

// grammar puts a custom tool's format into words, for models that cannot be held to it.
func grammar(format rawjson.Value) rawjson.Text {
	if !format.Get("type").Is("grammar") {
		return nil
	}
	return slices.Concat(rawjson.Text("The input must follow this "), format.Get("syntax").Text(),
		rawjson.Text(` grammar:\n`), format.Get("definition").Text())
}

func paragraphs(first, second rawjson.Text) rawjson.Text {
	switch {
	case len(first) == 0:
		return second
	case len(second) == 0:
		return first
	}
	return slices.Concat(first, rawjson.Text(`\n\n`), second)
}

func decodeChoice(req *chat.Request, v rawjson.Value) *chat.Error {
	choice := chat.ToolChoice{Mode: chat.ParseChoiceMode(v), Source: v}
	switch kind := v.Get("type"); {
	case (kind.Is("function") || kind.Is("custom")) && v.Get("name").IsSet():
		choice.Mode, choice.Name = chat.ChoiceNamed, flatChoice(req, item.NameOf(v))
	case kind.IsSet() && !kind.Is("function"):
		req.NeedsOwnAPI("tool_choice")
	case v.IsSet() && choice.Mode == chat.ChoiceUnset:
		return chat.Invalid("", `must be "auto", "none", "required" or a named tool`)
	}
	if req.Stateful { // The tools may be stored too.
		req.Choice = choice
		return nil
	}
	return dialect.SetChoice(req, choice)
}

// flatChoice finds the tool that a choice means, which need not name its namespace.
func flatChoice(req *chat.Request, name string) string {
	at := slices.IndexFunc(req.Tools, func(t chat.Tool) bool { return t.Namespace.Exists() && t.Source.Get("name").Is(name) })
	if at < 0 || req.Tool(name) != nil {
		return name
	}
	return req.Tools[at].Name
}
