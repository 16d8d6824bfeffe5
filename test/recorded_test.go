package test

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"drover/test/fake"
)

// recorded is what a recorded reply says, read without any of the gateway's code.
type recorded struct {
	text, finish string
	calls        []fake.Call
	usage        fake.Usage
	// failure is an error inside a 200.
	failure string
	// inCall says that the open block of a stream is a call for the client.
	inCall bool
	whole  bool
}

var recordedReaders = map[string]func(*recorded, gjson.Result){
	"openai-chat":        (*recorded).readChat,
	"openai-embeddings":  (*recorded).readEmbeddings,
	"openai-responses":   (*recorded).readResponses,
	"anthropic-messages": (*recorded).readMessages,
	"gemini-generate":    (*recorded).readGemini,

	"vertex-gemini":         (*recorded).readGemini,
	"vertex-claude":         (*recorded).readMessages,
	"bedrock-converse":      (*recorded).readConverse,
	"bedrock-invoke-claude": (*recorded).readMessages,
}

var sseData = regexp.MustCompile(`(?m)^data: ?(\{.*)$`)

// recordedFrames returns a stream's events, or a whole reply as one.
func recordedFrames(body string) (frames []gjson.Result) {
	if gjson.Valid(body) {
		return gjson.Parse(body).Array()
	}
	if strings.HasPrefix(body, "\x00") {
		return awsPayloads([]byte(body))
	}
	for _, match := range sseData.FindAllStringSubmatch(body, -1) {
		frames = append(frames, gjson.Parse(match[1]))
	}
	return frames
}

func readRecorded(api, body string) *recorded {
	r := &recorded{finish: "stop", whole: gjson.Valid(body)}
	for _, frame := range recordedFrames(body) {
		recordedReaders[api](r, frame)
		if r.failure = cmp.Or(r.failure, frame.Get("error.message").Str); r.failure != "" {
			break
		}
	}
	if len(r.calls) > 0 && r.finish == "stop" {
		r.finish = "tool_calls"
	}
	return r
}

// fitMessages allows for what Messages cannot say: arguments that are not JSON, and more cached tokens than prompt.
func (r *recorded) fitMessages() {
	for i, call := range r.calls {
		if !gjson.Valid(call.Arguments) {
			r.calls[i].Arguments = "{}"
		}
	}
	r.usage.Prompt = max(r.usage.Prompt, r.usage.Cached)
}

// firstOf returns the first of some paths that has a value.
func firstOf(v gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := v.Get(path); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}

func number(v gjson.Result, paths ...string) int { return int(firstOf(v, paths...).Int()) }

func (r *recorded) extendCall(arguments string) { r.calls[len(r.calls)-1].Arguments += arguments }

func (r *recorded) readChat(frame gjson.Result) {
	if u := firstOf(frame, "usage", "x_groq.usage"); number(u, "prompt_tokens") > 0 {
		prompt := number(u, "prompt_tokens")
		r.usage = fake.Usage{
			Prompt: prompt, Completion: max(number(u, "completion_tokens"), number(u, "total_tokens")-prompt),
			Cached:    number(u, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"),
			Reasoning: number(u, "completion_tokens_details.reasoning_tokens", "reasoning_tokens"),
		}
		r.usage.Reasoning = cmp.Or(r.usage.Reasoning, r.usage.Completion-number(u, "completion_tokens"))
	} else if timings := frame.Get("timings"); timings.Exists() { // llama.cpp's own count.
		cached := number(timings, "cache_n")
		r.usage = fake.Usage{Prompt: cached + number(timings, "prompt_n"), Cached: cached, Completion: number(timings, "predicted_n")}
	}
	choice := frame.Get("choices.0")
	if choice.Get("index").Int() != 0 {
		return
	}
	m := firstOf(choice, "delta", "message")
	if r.whole { // Perplexity sends both.
		m = choice.Get("message")
	}
	for _, part := range m.Get("content").Array() {
		r.text += part.Str + part.Get("text").Str
	}
	r.text += m.Get("refusal").Str
	for _, function := range append(m.Get("tool_calls.#.function").Array(), m.Get("function_call").Array()...) {
		if name := function.Get("name").Str; name != "" {
			r.calls = append(r.calls, fake.Call{Name: name})
		}
		if arguments := function.Get("arguments").String(); arguments != "" {
			r.extendCall(arguments)
		}
	}
	if reason := choice.Get("finish_reason").Str; reason == "length" || reason == "content_filter" {
		r.finish = reason
	}
}

func (r *recorded) readEmbeddings(body gjson.Result) {
	r.text, r.usage.Prompt = body.Get("data.#.embedding|@ugly").Raw, number(body, "usage.prompt_tokens", "usage.total_tokens")
}

func (r *recorded) readResponses(frame gjson.Result) {
	response := firstOf(frame, "response", "@this")
	if status := response.Get("status").Str; status != "completed" && status != "incomplete" {
		return
	}
	for _, item := range response.Get("output").Array() {
		switch item.Get("type").Str {
		case "message":
			for _, text := range item.Get("content.#.text").Array() {
				r.text += text.Str
			}
		case "function_call":
			r.calls = append(r.calls, fake.Call{Name: item.Get("name").Str, Arguments: item.Get("arguments").Str})
		}
	}
	if response.Get("status").Str == "incomplete" {
		r.finish = "length"
	}
	u := response.Get("usage")
	r.usage = fake.Usage{
		Prompt: number(u, "input_tokens"), Cached: number(u, "input_tokens_details.cached_tokens"),
		Completion: number(u, "output_tokens"), Reasoning: number(u, "output_tokens_details.reasoning_tokens"),
	}
}

func (r *recorded) readMessages(frame gjson.Result) {
	message, delta := firstOf(frame, "message", "@this"), frame.Get("delta")
	for _, block := range append(message.Get("content").Array(), frame.Get("content_block").Array()...) {
		if r.text += block.Get("text").Str; block.Get("type").Str == "tool_use" {
			input := block.Get("input|@ugly").Raw
			r.calls = append(r.calls, fake.Call{Name: block.Get("name").Str, Arguments: strings.TrimPrefix(input, "{}")})
		}
		r.inCall = block.Get("type").Str == "tool_use"
	}
	if r.text += delta.Get("text").Str; r.inCall {
		r.extendCall(delta.Get("partial_json").Str)
	}
	if reason := cmp.Or(message.Get("stop_reason").Str, delta.Get("stop_reason").Str); reason != "" {
		r.finish = stopReasons[reason]
	}
	u := message.Get("usage")
	if u.Get("input_tokens").Exists() {
		r.usage.Cached = number(u, "cache_read_input_tokens")
		r.usage.Prompt = number(u, "input_tokens") + r.usage.Cached + number(u, "cache_creation_input_tokens")
	}
	if u.Exists() {
		r.usage.Completion, r.usage.Reasoning = number(u, "output_tokens"), number(u, "output_tokens_details.thinking_tokens")
	}
}

func (r *recorded) readGemini(frame gjson.Result) {
	for _, part := range frame.Get("candidates.0.content.parts").Array() {
		switch call, media := part.Get("functionCall"), part.Get("inlineData"); {
		case call.Exists():
			r.calls = append(r.calls, fake.Call{Name: call.Get("name").Str, Arguments: call.Get("args").Raw})
		case part.Get("thought").Bool():
		case media.Exists():
			r.text += fmt.Sprintf("![generated media](data:%s;base64,%s)", media.Get("mimeType"), media.Get("data"))
		default:
			r.text += part.Get("text").Str
		}
	}
	switch reason := frame.Get("candidates.0.finishReason").Str; {
	case reason == "MAX_TOKENS":
		r.finish = "length"
	case reason == "UNEXPECTED_TOOL_CALL":
		r.failure = frame.Get("candidates.0.finishMessage").Str
	case reason == "SAFETY" || frame.Get("promptFeedback.blockReason").Exists():
		r.finish = "content_filter"
	}
	if u := frame.Get("usageMetadata"); number(u, "totalTokenCount") > 0 {
		output := number(u, "candidatesTokenCount") + number(u, "thoughtsTokenCount")
		r.usage = fake.Usage{
			Prompt: number(u, "totalTokenCount") - output, Cached: number(u, "cachedContentTokenCount"),
			Completion: output, Reasoning: number(u, "thoughtsTokenCount"),
		}
	}
}
