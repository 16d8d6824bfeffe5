package anthropic

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// decoder reads a reply. A thinking block's seal is the block without its text,
// and any other seal is a whole block.
type decoder struct {
	ids    providers.CallIDs
	calls  int
	open   openBlock
	counts counts
}

func (d *decoder) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	if body.Get("error").IsSet() {
		return providers.Failure(body)
	}
	out.Counted = d.counts.read(body, out)
	if body.Get("content").Kind() != rawjson.Array {
		return chat.Broken("the upstream's reply is not a message")
	}
	if err := d.start(body, out); err != nil {
		return err
	}
	return d.finish(body, out)
}

func (d *decoder) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	switch kind := data.Get("type"); {
	case kind.Is("error"), data.Get("error").IsSet():
		return providers.Failure(data)
	case kind.Is("message_delta"):
		out.Counted = d.counts.read(data, out) || out.Counted
		if !out.Finished {
			return d.finish(data.Get("delta"), out)
		}
	case kind.Is("message_stop"):
		out.Done = true
	case out.Finished:
	case kind.Is("content_block_delta"):
		return d.extend(data.Get("index").Int(), data.Get("delta"), out)
	case kind.Is("content_block_start"):
		d.counts.readBlock(data.Get("content_block"))
		return d.begin(data.Get("index").Int(), data.Get("content_block"), out)
	case kind.Is("content_block_stop"):
		if data.Get("index").Int() == d.open.index {
			d.end(out)
		}
	case kind.Is("message_start"):
		d.counts.read(data.Get("message"), out)
		return d.start(data.Get("message"), out)
	}
	return nil
}

// start reads a message's head and its whole blocks, which even a stream's may have.
func (d *decoder) start(message rawjson.Value, out *providers.Output) *chat.Error {
	out.Add(chat.Event{Kind: chat.StartEvent, ID: message.Get("id").String(), Name: message.Get("model").String()})
	for i, content := range message.Get("content").Items() {
		if err := d.begin(i, content, out); err != nil {
			return err
		}
	}
	d.end(out)
	return nil
}

// finish reads a stop reason, if the message or its delta has one.
func (d *decoder) finish(message rawjson.Value, out *providers.Output) *chat.Error {
	reason := chat.Stop
	switch given := message.Get("stop_reason").String(); given {
	case "":
		return nil
	case "schema_enforcement_failed":
		return chat.Botched("the upstream gave up on its reply: %s", given)
	case "max_tokens", "model_context_window_exceeded", "pause_turn":
		reason = chat.Length
	case "refusal":
		reason = chat.ContentFilter
	default:
		if d.calls > 0 {
			reason = chat.ToolCalls
		}
	}
	d.end(out)
	w := new(rawjson.Writer).Object().Optional("stop_reason", message.Get("stop_reason"))
	w.Key("stop_sequence").Value(message.Get("stop_sequence")).Optional("stop_details", message.Get("stop_details"))
	out.Add(chat.Event{Kind: chat.FinishEvent, Finish: chat.Finish{Reason: reason, Native: seal(w.EndObject())}})
	out.Finished = true
	return nil
}

// seal takes over what w holds.
func seal(w *rawjson.Writer) *chat.Seal {
	data, _ := rawjson.Parse(w.Bytes()) // A block that is nested too deep leaves an empty seal, which is never replayed.
	return &chat.Seal{API: chat.Messages, Data: data}
}
