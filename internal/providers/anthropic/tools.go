package anthropic

import (
	"drover/internal/chat"
	"drover/internal/providers/toolschema"
)

var choiceTypes = [...]string{
	chat.ChoiceUnset: "auto", chat.ChoiceAuto: "auto", chat.ChoiceNone: "none", chat.ChoiceRequired: "any", chat.ChoiceNamed: "tool",
}

func (e *encoder) tools() {
	req := e.Request
	if len(req.Tools) == 0 {
		e.Drop("tool_choice", req.Choice.Source)
		return
	}
	rules := toolschema.Anthropic(req.Format.Schema, !e.traits.NoSchema)
	if e.Native {
		rules.Strict = nil // The client has asked for strict on this API's own terms.
	}
	fitted := toolschema.Fit(req.Tools, rules, &e.Notes)
	e.w.Key("tools").Array()
	for i := range req.Tools {
		e.tool(&req.Tools[i], &fitted[i])
	}
	e.w.EndArray()
	e.choice()
}

func (e *encoder) tool(t, fitted *chat.Tool) {
	schema, mark := fitted.Parameters.Or(chat.NoParameters), toolsMark(t)
	if t == e.markedTool {
		mark = gatewaysMark
	}
	switch own, isOwn := e.Own(t.Source); {
	case isOwn && t != e.markedTool && (t.Kind == chat.NativeTool || schema == t.Parameters):
		e.w.Value(own)
		return
	case isOwn && t.Kind == chat.NativeTool:
		e.w.Object().MembersOf(own, "cache_control")
	case isOwn:
		e.w.Object().MembersOf(own, "input_schema", "cache_control").Key("input_schema").Value(schema)
	default:
		if e.w.Object().Key("name").String(t.Name); len(t.Description) > 0 {
			e.w.Key("description").Text(t.Description)
		}
		e.w.Key("input_schema").Value(schema)
		if fitted.Strict.Bool() {
			e.w.Literal(`"strict":true`)
		}
	}
	e.w.Optional("cache_control", mark).EndObject()
}

func (e *encoder) choice() {
	choice, parallel := e.Request.Choice, e.Request.Parallel
	if choice.Forced() && (e.traits.NoForcedChoice || e.thinking.kind == budgeted) {
		choice = chat.ToolChoice{Mode: chat.ChoiceAuto}
		e.Notes.Note("tool_choice", "auto")
	}
	if own, ok := e.Own(choice.Source); ok {
		e.w.Key("tool_choice").Value(own)
		return
	}
	oneCall := parallel.IsSet() && !parallel.Bool() && choice.Mode != chat.ChoiceNone
	if choice.Mode == chat.ChoiceUnset && !oneCall {
		return
	}
	e.w.Key("tool_choice").Object().Key("type").String(choiceTypes[choice.Mode])
	if choice.Mode == chat.ChoiceNamed {
		e.w.Key("name").String(choice.Name)
	}
	if oneCall {
		e.w.Literal(`"disable_parallel_tool_use":true`)
	}
	e.w.EndObject()
}
