package fake

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

// Anthropic serves the Messages API under /v1. It counts 42 tokens in any prompt.
func Anthropic(model Model) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		r := newClaudeRequest(seen)
		switch {
		case seen.URL.Path != "/v1/messages" && !r.counting:
			claudeError(404, "not_found_error", "Not found")(w, seen)
		case seen.Header.Get("X-Api-Key") != APIKey:
			claudeError(401, "authentication_error", "invalid x-api-key")(w, seen)
		case r.fault != "":
			claudeError(400, "invalid_request_error", r.fault)(w, seen)
		case r.counting:
			harness.JSON(200, `{"input_tokens":42}`)(w, seen)
		default:
			r.answer(model.reply(&r.Conversation))(w, seen)
		}
	}
}

func claudeError(status int, kind, message string) harness.Answer {
	return harness.JSON(status, encode(object{"type": "error", "error": object{"type": kind, "message": message}}))
}

func claudeSignature(thinking string) string {
	return fmt.Sprintf("sig%.16x", sha256.Sum256([]byte(thinking)))
}

func (r *claudeRequest) answer(turn Turn) harness.Answer {
	blocks, stop := []object{}, "end_turn"
	if turn.Thinking != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": turn.Thinking, "signature": claudeSignature(turn.Thinking)})
	}
	if turn.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": turn.Text})
	}
	for i, call := range turn.Calls {
		id := fmt.Sprintf("toolu_01%04dx%04d", r.Number, i)
		blocks, stop = append(blocks, object{"type": "tool_use", "id": id, "name": call.Name, "input": claudeInput(call.Arguments)}), "tool_use"
	}
	u := turn.Usage
	input := object{"input_tokens": u.Prompt - u.Cached - u.CacheWrite, "cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrite, "output_tokens": 1}
	output := object{"output_tokens": u.Completion, "output_tokens_details": object{"thinking_tokens": u.Reasoning}}
	message := object{
		"id": fmt.Sprintf("msg_01%06d", r.Number), "type": "message", "role": "assistant", "model": r.JSON.Get("model").String(),
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil, "usage": input,
	}
	if !r.JSON.Get("stream").Bool() {
		maps.Copy(input, output)
		message["content"], message["stop_reason"] = blocks, stop
		return harness.JSON(200, encode(message))
	}
	events := []string{encode(object{"type": "message_start", "message": message}), `{"type": "ping"}`}
	for i, block := range blocks {
		events = append(events, claudeBlockEvents(i, block)...)
	}
	finish := object{"type": "message_delta", "delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": output}
	return harness.Events(append(events, encode(finish), `{"type":"message_stop"}`)...)
}

// claudeInput is a call's arguments, which keep their key order.
type claudeInput string

func (in claudeInput) MarshalJSON() ([]byte, error) {
	if !gjson.Valid(string(in)) {
		return []byte("{}"), nil
	}
	return []byte(in), nil
}

func claudeBlockEvents(index int, block object) []string {
	var deltas []object
	head := maps.Clone(block)
	add := func(kind, field string, fragments ...string) {
		for _, fragment := range fragments {
			deltas = append(deltas, object{"type": kind, field: fragment})
		}
	}
	switch block["type"] {
	case "text":
		head["text"] = ""
		add("text_delta", "text", pieces(fmt.Sprint(block["text"]))...)
	case "thinking":
		head["thinking"], head["signature"] = "", ""
		add("thinking_delta", "thinking", pieces(fmt.Sprint(block["thinking"]))...)
		add("signature_delta", "signature", fmt.Sprint(block["signature"]))
	default:
		head["input"] = object{}
		add("input_json_delta", "partial_json", "")
		if arguments := fmt.Sprint(block["input"]); strings.TrimSpace(arguments) != "{}" {
			add("input_json_delta", "partial_json", pieces(arguments)...)
		}
	}
	events := []string{encode(object{"type": "content_block_start", "index": index, "content_block": head})}
	for _, delta := range deltas {
		events = append(events, encode(object{"type": "content_block_delta", "index": index, "delta": delta}))
	}
	return append(events, encode(object{"type": "content_block_stop", "index": index}))
}
