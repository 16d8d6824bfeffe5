package responses

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

func (e *encoder) tools() {
	req := e.Request
	// A stored prompt may bring tools of its own.
	if len(req.Tools) == 0 && !req.Stateful && (!e.Native || e.own.Get("tools").Len() > 0) {
		e.Drop("tool_choice", req.Choice.Source)
		e.Drop("parallel_tool_calls", req.Parallel)
		return
	}
	if slices.ContainsFunc(req.Tools, func(t chat.Tool) bool { return !t.InHistory }) {
		e.toolList()
	}
	e.w.Optional("parallel_tool_calls", req.Parallel)
	e.choice(req.Choice)
}

func (e *encoder) toolList() {
	e.w.Key("tools").Array()
	var namespace rawjson.Value
	fitted := e.FitToolsToOpenAI()
	for i := range fitted {
		t := &fitted[i]
		switch own, isOwn := e.Own(t.Source); {
		case t.InHistory:
		case !isOwn:
			t.WriteMembers(e.w.Object().Literal(`"type":"function"`))
			e.lenient(t.Strict)
			e.w.EndObject()
		case !t.Namespace.Exists() && t.Parameters != e.Request.Tools[i].Parameters:
			e.w.Object().MembersOf(own, "parameters").Key("parameters").Value(t.Parameters).EndObject()
		case !t.Namespace.Exists():
			e.w.Value(own)
		case t.Namespace != namespace: // It holds this tool and the next ones.
			namespace = t.Namespace
			e.w.Value(namespace)
		}
	}
	e.w.EndArray()
}

func (e *encoder) choice(choice chat.ToolChoice) {
	mayForce := !e.traits.NoForcedChoice || e.traits.Thinking == chat.ToggleThinking && e.Request.Reasoning.Off()
	switch own, isOwn := e.Own(choice.Source); {
	case choice.Forced() && !mayForce:
		e.w.Literal(`"tool_choice":"auto"`)
		e.Notes.Note("tool_choice", "auto")
	case isOwn:
		e.w.Key("tool_choice").Value(own)
	case choice.Mode == chat.ChoiceNamed:
		e.w.Key("tool_choice").Object().Literal(`"type":"function"`).Key("name").String(choice.Name).EndObject()
	case choice.Mode != chat.ChoiceUnset:
		e.w.Key("tool_choice").String(choice.Mode.String())
	}
}
