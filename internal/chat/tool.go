package chat

import (
	"fmt"
	"slices"

	"drover/internal/rawjson"
)

// Bounds on the tools of one request, well above what agents send.
const (
	MaxTools      = 2048
	MaxSchemaSize = 1 << 20
	MaxToolName   = 512
)

// ToolKind says how a tool is called.
type ToolKind uint8

// The kinds of tool.
const (
	// FunctionTool takes a JSON object.
	FunctionTool ToolKind = iota
	// CustomTool takes free text. Between dialects it travels as a function
	// with the parameters CustomParameters.
	CustomTool
	// NativeTool is run or defined by the client's own provider, and has no translation.
	NativeTool
)

// CustomParameters is the schema that wraps a custom tool's text.
var CustomParameters = rawjson.MustParse(`{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}`)

// NoParameters stands in where an API demands a schema and the tool has none.
var NoParameters = rawjson.MustParse(`{"type":"object","properties":{}}`)

// Tool is a tool that the model is offered.
type Tool struct {
	Kind        ToolKind
	Name        string
	Description rawjson.Text
	Parameters  rawjson.Value
	Strict      rawjson.Value
	// Source is the client's own definition. The gateway's tools have none.
	Source rawjson.Value
	// Namespace is the client's definition of the group that holds Source. Name then names both.
	Namespace rawjson.Value
	// InHistory says that a message's Source defines the tool, and not the request's list.
	InHistory bool
}

// WriteMembers writes a function's members, as both of OpenAI's APIs name them.
func (t *Tool) WriteMembers(w *rawjson.Writer) {
	w.Key("name").String(t.Name)
	if len(t.Description) > 0 {
		w.Key("description").Text(t.Description)
	}
	w.Key("parameters").Value(t.Parameters.Or(NoParameters)).Optional("strict", t.Strict)
}

// ChoiceMode says whether the model must call a tool.
type ChoiceMode uint8

// The modes of a tool choice.
const (
	ChoiceUnset ChoiceMode = iota
	ChoiceAuto
	ChoiceNone
	ChoiceRequired
	ChoiceNamed
)

var choiceWords = [...]string{ChoiceAuto: "auto", ChoiceNone: "none", ChoiceRequired: "required", ChoiceNamed: "function"}

// String returns OpenAI's word for the mode.
func (m ChoiceMode) String() string { return choiceWords[m] }

// ParseChoiceMode reads OpenAI's "auto", "none" or "required". Anything else is ChoiceUnset.
func ParseChoiceMode(word rawjson.Value) ChoiceMode {
	for mode := ChoiceAuto; mode <= ChoiceRequired; mode++ {
		if word.Is(choiceWords[mode]) {
			return mode
		}
	}
	return ChoiceUnset
}

// ToolChoice is the client's tool_choice.
type ToolChoice struct {
	Mode ChoiceMode
	Name string
	// Among, if set, names the only tools that may be called.
	Among []string
	// Source is the client's own JSON.
	Source rawjson.Value
}

// Forced reports whether the model must call a tool.
func (c ToolChoice) Forced() bool { return c.Mode == ChoiceRequired || c.Mode == ChoiceNamed }

// Tool returns the offered tool of that name, or nil.
func (r *Request) Tool(name string) *Tool {
	for i := range r.Tools {
		if r.Tools[i].Name == name {
			return &r.Tools[i]
		}
	}
	return nil
}

// fewTools is how many tools are searched faster than they are indexed.
const fewTools = 32

// ToolFinder returns a Tool for many look-ups, such as one for each call of a history. It indexes many tools at the first.
func (r *Request) ToolFinder() func(name string) *Tool {
	var byName map[string]*Tool
	return func(name string) *Tool {
		if len(r.Tools) <= fewTools {
			return r.Tool(name)
		}
		if byName == nil {
			byName = make(map[string]*Tool, len(r.Tools))
			for i := range slices.Backward(r.Tools) {
				byName[r.Tools[i].Name] = &r.Tools[i]
			}
		}
		return byName[name]
	}
}

// AddTool checks a definition and offers it. An error's Param is "name" or
// schemaField, for the dialect to place with Within.
func (r *Request) AddTool(t Tool, schemaField string) *Error {
	switch {
	case len(r.Tools) >= MaxTools:
		return Invalid("", "is one too many: a request may have %d tools", MaxTools)
	case t.Kind == NativeTool:
	case t.Name == "":
		return Invalid("name", "must be a string that is not empty")
	case len(t.Name) > MaxToolName:
		return Invalid("name", "is longer than %d bytes", MaxToolName)
	case r.HasAdded(t.Name):
		return Invalid("name", "repeats the tool name %q", t.Name)
	default:
		if fault := objectSchemaFault(t.Parameters); fault != "" {
			return Invalid(schemaField, "%s", fault)
		}
	}
	r.Tools = append(r.Tools, t)
	if len(r.Tools) > fewTools {
		if r.added == nil {
			r.added = make(map[string]bool, cap(r.Tools))
		}
		r.added[t.Name] = true
	}
	return nil
}

// HasAdded reports whether AddTool has been given a tool of that name.
func (r *Request) HasAdded(name string) bool {
	first := r.Tools[:min(len(r.Tools), fewTools)]
	return r.added[name] || slices.ContainsFunc(first, func(t Tool) bool { return t.Name == name })
}

func objectSchemaFault(schema rawjson.Value) string {
	kind, properties, required := schema.Get("type"), schema.Get("properties"), schema.Get("required")
	switch {
	case !schema.IsSet():
	case schema.Kind() != rawjson.Object:
		return fmt.Sprintf("must be a JSON Schema object, not %s", schema.Kind())
	case len(schema.Raw()) > MaxSchemaSize:
		return fmt.Sprintf("is larger than %d bytes", MaxSchemaSize)
	case kind.IsSet() && !allowsObject(kind):
		return fmt.Sprintf(`must have the type "object", not %.40s`, kind.Raw())
	case properties.IsSet() && properties.Kind() != rawjson.Object:
		return fmt.Sprintf("must have an object as its properties, not %s", properties.Kind())
	case required.IsSet() && required.Kind() != rawjson.Array:
		return fmt.Sprintf("must have an array of names as required, not %s", required.Kind())
	}
	return ""
}

func allowsObject(kind rawjson.Value) bool {
	for _, one := range kind.Items() {
		if one.Is("object") {
			return true
		}
	}
	return kind.Is("object")
}
