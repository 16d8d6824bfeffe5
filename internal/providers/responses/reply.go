package responses

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// decoder reads a reply. A whole one is read like the last event of a stream that had no others.
type decoder struct {
	ids providers.CallIDs
	// native says that the client may see the upstream's own frames, and so its call ids.
	native  bool
	started bool
	itemList
	queue
}

func (d *decoder) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	if !body.Get("output").IsSet() && !body.Get("status").IsSet() && !body.Get("error").IsSet() {
		return chat.Broken("the upstream's reply is not a response")
	}
	return d.finish(body, body.Get("status").String(), out)
}

func (d *decoder) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	switch kind := data.Get("type").Text(); string(kind) {
	case "response.output_text.delta":
		d.delta(chat.TextEvent, data, out)
	case "response.refusal.delta":
		d.delta(chat.RefusalEvent, data, out)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta":
		d.delta(chat.ThinkingEvent, data, out)
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		d.delta(chat.ArgumentsEvent, data, out)
	case "response.function_call_arguments.done", "response.custom_tool_call_input.done":
		d.catchUpCall(d.find(data.Get("item_id"), data.Get("output_index").Int()), data, out)
	case "response.output_item.added":
		d.announce(d.add(data.Get("item").Get("id"), data.Get("output_index").Int()), data.Get("item"), out)
	case "response.output_item.done":
		d.complete(d.find(data.Get("item").Get("id"), data.Get("output_index").Int()), data.Get("item"), out)
	case "response.output_text.annotation.added":
		out.Skip("annotations", data.Get("annotation"))
	case "response.created", "response.in_progress":
		d.start(data.Get("response"), out)
	case "response.completed", "response.incomplete", "response.failed":
		out.Done = true
		return d.finish(data.Get("response"), string(kind[len("response."):]), out)
	default:
		if kind.Is("error") || kind == nil && data.Get("error").IsSet() {
			return providers.Failure(data)
		}
	}
	return d.checkBounds()
}

func (d *decoder) start(response rawjson.Value, out *providers.Output) {
	if !d.started {
		d.started = true
		out.Add(chat.Event{Kind: chat.StartEvent, ID: response.Get("id").String(), Name: response.Get("model").String()})
	}
}

func (d *decoder) finish(response rawjson.Value, status string, out *providers.Output) *chat.Error {
	readUsage(response, out)
	cause := response.Get("incomplete_details").Get("reason")
	switch {
	case response.Get("error").IsSet():
		return providers.Failure(response)
	case status != "" && status != "completed" && status != "incomplete":
		return chat.Broken("the upstream's reply ended with the status %.40q", status)
	}
	d.start(response, out)
	for index, v := range response.Get("output").Items() {
		it := d.find(v.Get("id"), index)
		it.inLastEvent = true
		d.complete(it, v, out)
		if err := d.checkBounds(); err != nil {
			return err
		}
	}
	reason := chat.Stop
	for _, it := range d.items {
		if it.nameless && status != "incomplete" {
			return chat.Botched("the upstream sent a tool call without a name")
		}
		if d.close(it, out); it.isCall {
			reason = chat.ToolCalls
		}
	}
	if cause.Is("content_filter") {
		reason = chat.ContentFilter
	} else if status == "incomplete" || cause.Is("max_output_tokens") {
		reason = chat.Length
	}
	out.Add(chat.Event{Kind: chat.FinishEvent, Finish: chat.Finish{Reason: reason}})
	out.Finished = true
	return nil
}
