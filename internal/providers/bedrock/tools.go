package bedrock

import (
	"drover/internal/chat"
	"drover/internal/providers/toolschema"
)

// toolConfig is left out to forbid calls, since Converse has no choice of none.
func (e *encoder) toolConfig(canForce bool) {
	req, traits := e.Request, &e.Endpoint.Traits
	if !e.offersTools {
		if len(req.Tools) > 0 {
			e.Notes.Note("tools", "dropped")
		} else {
			e.Drop("tool_choice", req.Choice.Source)
		}
		return
	}
	e.w.Key("toolConfig").Object().Key("tools").Array()
	for i, tool := range toolschema.Fit(req.Tools, toolschema.Anthropic(req.Format.Schema, !traits.NoSchema), &e.Notes) {
		e.w.Object().Key("toolSpec").Object().Key("name").String(tool.Name)
		if len(tool.Description) > 0 {
			e.w.Key("description").Text(tool.Description)
		}
		e.w.Key("inputSchema").Object().Key("json").Value(tool.Parameters.Or(chat.NoParameters)).EndObject()
		if tool.Strict.Bool() {
			e.w.Literal(`"strict":true`)
		}
		e.w.EndObject().EndObject()
		e.cachePoint(e.plan.ToolMark(i), chat.CallPart)
	}
	e.w.EndArray()
	e.toolChoice(canForce && !traits.NoForcedChoice)
	e.w.EndObject()
}

// toolChoice never sends auto, which is the default, and which some models refuse to be told.
func (e *encoder) toolChoice(canForce bool) {
	req := e.Request
	if req.Parallel.IsSet() && !req.Parallel.Bool() {
		e.Notes.Note("parallel_tool_calls", "dropped")
	}
	switch {
	case !req.Choice.Forced():
	case !canForce:
		e.Notes.Note("tool_choice", "auto")
	case req.Choice.Mode == chat.ChoiceRequired:
		e.w.Literal(`"toolChoice":{"any":{}}`)
	default:
		e.w.Key("toolChoice").Object().Key("tool").Object().Key("name").String(req.Choice.Name).EndObject().EndObject()
	}
}
