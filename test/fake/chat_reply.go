package fake

import (
	"fmt"
	"slices"

	"drover/test/harness"
)

func (s chatServer) answer(r *chatRequest, turn Turn) harness.Answer {
	if !s.showsThinking || r.JSON.Get("thinking.type").Str == "disabled" {
		turn.Thinking = ""
	}
	finish := "stop"
	if len(turn.Calls) > 0 {
		finish = "tool_calls"
	}
	if r.JSON.Get("stream").Bool() {
		return s.stream(r, turn, finish)
	}
	message := object{"role": "assistant", "content": nil}
	if turn.Text != "" || len(turn.Calls) == 0 {
		message["content"] = turn.Text
	}
	if turn.Thinking != "" {
		message["reasoning_content"] = turn.Thinking
	}
	var calls []object
	for i, call := range turn.Calls {
		calls = append(calls, s.call(r, i, call))
		message["tool_calls"] = calls
	}
	return harness.JSON(200, r.frame("chat.completion", s.usage(turn.Usage), object{"index": 0, "message": message, "finish_reason": finish}))
}

func (s chatServer) stream(r *chatRequest, turn Turn, finish string) harness.Answer {
	const chunk = "chat.completion.chunk"
	var events []string
	send := func(delta object) {
		events = append(events, r.frame(chunk, nil, object{"index": 0, "delta": delta, "finish_reason": nil}))
	}
	send(object{"role": "assistant", "content": ""})
	for _, thinking := range pieces(turn.Thinking) {
		send(object{"reasoning_content": thinking})
	}
	for _, text := range pieces(turn.Text) {
		send(object{"content": text})
	}
	for i, call := range turn.Calls {
		opening := s.call(r, i, Call{Name: call.Name})
		opening["index"] = i
		send(object{"tool_calls": []object{opening}})
		for _, arguments := range pieces(call.Arguments) {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": arguments}}}})
		}
	}
	last := object{"index": 0, "delta": object{}, "finish_reason": finish}
	switch {
	case s.usageOnFinish:
		events = append(events, r.frame(chunk, s.usage(turn.Usage), last))
	case r.JSON.Get("stream_options.include_usage").Bool():
		events = append(events, r.frame(chunk, nil, last), r.frame(chunk, s.usage(turn.Usage)))
	default:
		events = append(events, r.frame(chunk, nil, last))
	}
	if s.keyHeader == "Api-Key" {
		events = slices.Concat([]string{`{"id":"","model":"","choices":[],"prompt_filter_results":[]}`}, events,
			[]string{`{"id":"","model":"","choices":[{"index":0,"finish_reason":null,"content_filter_results":{}}]}`})
	}
	return harness.Events(append(events, "[DONE]")...)
}

func (r *chatRequest) frame(kind string, usage object, choices ...object) string {
	return encode(object{
		"id": fmt.Sprint("chatcmpl-", r.Number), "object": kind, "created": 1, "model": r.JSON.Get("model").Str,
		"choices": append([]object{}, choices...), "usage": usage,
	})
}

func (s chatServer) call(r *chatRequest, i int, call Call) object {
	return object{"id": fmt.Sprintf(s.callID, r.Number, i), "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}}
}

func (s chatServer) usage(u Usage) object {
	usage := object{
		"prompt_tokens": u.Prompt, "completion_tokens": u.Completion, "total_tokens": u.Prompt + u.Completion,
		"completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
	}
	if s.showsThinking { // DeepSeek has its own names.
		usage["prompt_cache_hit_tokens"], usage["prompt_cache_miss_tokens"] = u.Cached, u.Prompt-u.Cached
	} else {
		usage["prompt_tokens_details"] = object{"cached_tokens": u.Cached}
	}
	return usage
}
