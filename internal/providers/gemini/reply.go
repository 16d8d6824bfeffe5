package gemini

import (
	"cmp"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// decoder reads response objects, which are alike in a stream and in a whole reply.
type decoder struct {
	ids     providers.CallIDs
	started bool
	// calls counts across the whole stream.
	calls int
	// candidates is how many were asked for, if more than one.
	candidates int
}

// Whole also reads a stream that comes as one array, as it does when a proxy loses alt=sse.
func (d *decoder) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	if body.Kind() != rawjson.Array {
		return d.Frame(body, out)
	}
	for _, frame := range body.Items() {
		if err := d.Frame(frame, out); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) Frame(frame rawjson.Value, out *providers.Output) *chat.Error {
	candidates := frame.Get("candidates")
	first := candidates.Index(0)
	if d.isLater(first.Get("index").Int()) {
		first = rawjson.Value{}
	}
	err := d.firstCandidate(frame, first, out)
	for _, candidate := range candidates.Items() {
		if index := candidate.Get("index").Int(); d.isLater(index) {
			laterCandidate(index, candidate, out)
		}
	}
	return err
}

func (d *decoder) isLater(index int) bool { return 0 < index && index < d.candidates }

// laterCandidate gives only the text and its end. Only Gemini's own API asks for more than one, and it gets the frames.
func laterCandidate(index int, candidate rawjson.Value, out *providers.Output) {
	for _, part := range candidate.Get("content").Get("parts").Items() {
		if text := part.Get("text"); text.IsSet() && !part.Get("thought").Bool() {
			out.Add(chat.Event{Kind: chat.TextEvent, Choice: index, Text: text.Text()})
		}
	}
	if reason := finishReason(rawjson.Value{}, candidate); reason != "" {
		out.Add(chat.Event{Kind: chat.FinishEvent, Choice: index, Finish: chat.Finish{Reason: cmp.Or(finishes[reason], chat.Stop)}})
	}
}

func (d *decoder) firstCandidate(frame, candidate rawjson.Value, out *providers.Output) *chat.Error {
	reason := finishReason(frame, candidate)
	out.Skip("citations", candidate.Get("citationMetadata"))
	out.Skip("grounding", candidate.Get("groundingMetadata").Or(candidate.Get("urlContextMetadata")))
	readUsage(frame, out.Finished || reason != "", out)
	switch {
	case frame.Get("error").IsSet():
		return providers.Failure(frame)
	case out.Finished:
		for _, part := range candidate.Get("content").Get("parts").Items() {
			out.Skip("after_finish", part.Get("text").Or(part))
		}
		return nil
	case !d.started:
		d.started = true
		out.Add(chat.Event{Kind: chat.StartEvent, ID: frame.Get("responseId").String(), Name: frame.Get("modelVersion").String()})
	}
	for _, part := range candidate.Get("content").Get("parts").Items() {
		if err := d.part(part, out); err != nil {
			return err
		}
	}
	if reason == "" {
		return nil
	}
	return d.finish(reason, candidate, out)
}

func (d *decoder) part(part rawjson.Value, out *providers.Output) *chat.Error {
	text, media := part.Get("text"), part.Get("inlineData")
	switch {
	case part.Get("functionCall").IsSet():
		return d.call(part, out)
	case part.Get("thought").Bool():
		out.Add(chat.Event{Kind: chat.ThinkingEvent, Text: text.Text()})
		out.Skip("thought_media", media)
	case media.IsSet():
		out.Add(chat.Event{Kind: chat.TextEvent, Text: markdown(media)})
		out.Losses.UnlessRelayed.Note("reply.media", "markdown")
	case text.IsSet():
		out.Add(chat.Event{Kind: chat.TextEvent, Text: text.Text()})
	default:
		if kind := kindOf(part); kind != "" {
			out.Add(chat.Event{Kind: chat.OpaqueEvent, Name: kind, Seal: &chat.Seal{API: chat.Gemini, Data: part.Clone()}})
			return nil
		}
	}
	if seal := sealOf(part); seal != nil {
		out.Add(chat.Event{Kind: chat.SealEvent, Seal: seal})
	}
	return nil
}

// kindOf names the member that holds a part's data, such as executableCode.
func kindOf(part rawjson.Value) string {
	for key, member := range part.Members() {
		if member.Kind() == rawjson.Object {
			return key.String()
		}
	}
	return ""
}

func (d *decoder) call(part rawjson.Value, out *providers.Output) *chat.Error {
	call := part.Get("functionCall")
	name, arguments := call.Get("name").String(), rawjson.Text("{}")
	if name == "" {
		return chat.Botched("the upstream sent a tool call without a name")
	}
	if given := call.Get("args"); given.IsSet() {
		arguments = rawjson.Escape(given.Raw())
	}
	id := d.ids.Next(call.Get("id").String())
	out.Add(chat.Event{Kind: chat.CallEvent, Call: d.calls, ID: id, Name: name, Seal: sealOf(part)})
	out.Add(chat.Event{Kind: chat.ArgumentsEvent, Call: d.calls, Text: arguments})
	d.calls++
	return nil
}

// numberedFinishes names the reasons that come as numbers, as protobuf's JSON allows. Google's APIs agree on these.
var numberedFinishes = map[int]string{1: "STOP", 2: "MAX_TOKENS", 3: "SAFETY", 4: "RECITATION"}

// finishReason returns "" while the reply goes on.
func finishReason(frame, candidate rawjson.Value) string {
	switch reason := candidate.Get("finishReason"); {
	case frame.Get("promptFeedback").Get("blockReason").IsSet():
		return "SAFETY"
	case reason.Is("FINISH_REASON_UNSPECIFIED"):
		return ""
	case reason.Int() != 0:
		return cmp.Or(numberedFinishes[reason.Int()], "OTHER")
	default:
		return reason.String()
	}
}

var finishes = map[string]chat.FinishReason{
	"STOP": chat.Stop, "MAX_TOKENS": chat.Length, "CONTINUATION": chat.Length,
	"SAFETY": chat.ContentFilter, "RECITATION": chat.ContentFilter, "LANGUAGE": chat.ContentFilter,
	"BLOCKLIST": chat.ContentFilter, "PROHIBITED_CONTENT": chat.ContentFilter, "SPII": chat.ContentFilter,
	"MODEL_ARMOR": chat.ContentFilter, "JAILBREAK": chat.ContentFilter,
}

// finish takes any reason that it does not know for a failure, as are MALFORMED_FUNCTION_CALL and OTHER.
func (d *decoder) finish(given string, candidate rawjson.Value, out *providers.Output) *chat.Error {
	reason := finishes[given]
	switch {
	case strings.HasPrefix(given, "IMAGE_"):
		reason = chat.ContentFilter
	case reason == "":
		return chat.Botched("the upstream gave up on its reply: %s", strings.TrimSpace(given+" "+candidate.Get("finishMessage").String()))
	case reason == chat.Stop && d.calls > 0:
		reason = chat.ToolCalls
	}
	out.Add(chat.Event{Kind: chat.FinishEvent, Finish: chat.Finish{Reason: reason}})
	out.Finished = true
	return nil
}
