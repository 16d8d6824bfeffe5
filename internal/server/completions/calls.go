package completions

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// calls writes a choice's tool calls, or their fragments, and reports whether there were any.
func (r *renderer) calls(choice int, events []chat.Event) (found bool) {
	for i := 0; i < len(events); i++ {
		first := &events[i]
		if first.Choice != choice || first.Kind != chat.CallEvent && first.Kind != chat.ArgumentsEvent || r.req.NoCallIDs && first.Call > 0 {
			continue
		}
		arguments := append(make([]rawjson.Text, 0, 4), first.Text)
		for ; i+1 < len(events) && events[i+1].Kind == chat.ArgumentsEvent && events[i+1].Choice == choice; i++ {
			arguments = append(arguments, events[i+1].Text)
		}
		switch {
		case r.req.NoCallIDs:
			r.function("function_call", "arguments", first, arguments)
			return true
		case !found:
			r.w.Key("tool_calls").Array()
		}
		r.call(first, arguments)
		found = true
	}
	if found {
		r.w.EndArray()
	}
	return found
}

func (r *renderer) call(first *chat.Event, arguments []rawjson.Text) {
	r.w.Object()
	if r.req.Stream {
		r.w.Key("index").Int(first.Call)
	}
	if first.Kind == chat.CallEvent {
		if r.tool == nil {
			r.tool = r.req.ToolFinder()
		}
		tool := r.tool(first.Name)
		r.inCustomCall = tool != nil && tool.Kind == chat.NativeTool
	}
	kind, field := "function", "arguments"
	if r.inCustomCall {
		kind, field = "custom", "input"
	}
	if first.Kind == chat.CallEvent {
		r.w.Key("id").String(first.ID).Key("type").String(kind).MembersOf(first.Seal.For(chat.Completions))
	}
	r.function(kind, field, first, arguments)
	r.w.EndObject()
}

func (r *renderer) function(name, field string, first *chat.Event, arguments []rawjson.Text) {
	r.w.Key(name).Object()
	if first.Kind == chat.CallEvent {
		r.w.Key("name").String(first.Name)
	}
	r.w.Key(field).Text(arguments...).EndObject()
}
