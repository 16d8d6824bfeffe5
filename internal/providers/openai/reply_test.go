package openai_test

import (
	"testing"

	"drover/internal/chat"
	"drover/test/harness"
	"drover/test/wiretest"
)

var stream = harness.Events

func delta(members string) string {
	return `{"id":"c","choices":[{"index":0,"delta":{` + members + `}}]}`
}
func calls(entries string) string { return delta(`"tool_calls":[` + entries + `]`) }
func finish(reason string) string {
	return `{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

// fragment is a chunk with one entry of tool_calls. members ends in a comma.
func fragment(members, name, arguments string) string {
	return calls(`{` + members + `"function":{"name":"` + name + `","arguments":"` + arguments + `"}}`)
}

func play(t *testing.T, members string, answer harness.Answer) *wiretest.Outcome {
	return wiretest.Play(t, prepare(t, "local", request(t, members)), answer)
}

func TestHabitsOfCompatibleServersAreMended(t *testing.T) {
	const one, two = `a({"x":1}) | tool_calls`, `a({}) | b({}) | tool_calls`
	hello, stop := delta(`"content":"Hi"`), finish("stop")
	for _, tt := range []struct {
		name, want string
		answer     harness.Answer
	}{
		{"no index", two, stream(fragment(`"id":"1",`, "a", "{}"), fragment(`"id":"2",`, "b", "{}"), stop)},
		{"index always 0", two, stream(fragment(`"index":0,"id":"1",`, "a", "{}"), fragment(`"index":0,"id":"2",`, "b", "{}"), stop)},
		{"one call twice without ids", `a({}) | a({}) | tool_calls`, stream(fragment(``, "a", "{}"), fragment(``, "a", "{}"), stop)},
		{"index -1 and the id on every chunk", one, stream(fragment(`"index":-1,"id":"k",`, "a", `{\"x\":`), fragment(`"index":-1,"id":"k",`, "", "1}"), stop)},
		{"the name on every chunk", one, stream(fragment(`"index":0,"id":"k",`, "a", `{\"x\":`), fragment(`"index":0,"id":"",`, "a", "1}"), stop)},
		{"an id before its name", two, stream(fragment(`"index":0,"id":"1",`, "a", "{}"), calls(`{"index":0,"id":"2"}`), fragment(`"index":0,`, "b", "{}"), stop)},
		{"the whole call again at the end", one, stream(fragment(`"index":0,"id":"k7",`, "a", `{\"x\":`), fragment(`"index":0,`, "", "1}"), fragment(`"index":0,"id":"k7",`, "a", `{\"x\":1}`), stop)},
		{"interleaved calls", two, stream(fragment(`"index":0,`, "a", "{"), fragment(`"index":1,`, "b", "{"), fragment(`"index":0,`, "", "}"), fragment(`"index":1,`, "", "}"), stop)},
		{"empty text inside a call", one, stream(fragment(``, "a", `{\"x\":`), delta(`"content":""`), fragment(``, "", "1}"), stop)},
		{"text inside a call", `a({}) | Hi | tool_calls`, stream(fragment(``, "a", "{"), hello, fragment(``, "", "}"), stop)},
		{"no arguments", two, stream(fragment(`"index":0,`, "a", ""), fragment(`"index":1,`, "b", ""), stop)},
		{"arguments as an object", one, harness.JSON(200, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"a","arguments":{"x":1}}}]}}]}`)},
		{"a legacy call", one, stream(delta(`"function_call":{"name":"a","arguments":"{\"x\":"}`), delta(`"function_call":{"arguments":"1}"}`), finish("function_call"))},
		{"reasoning under another name", "~hm | Hi | stop", stream(delta(`"reasoning":"hm"`), hello, stop)},
		{"content as parts", "~hm | Hi | stop", stream(delta(`"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"Hi"}]`), stop)},
		{"empty strings for null", "Hi | stop", stream(`{"error":"","choices":[{"delta":{"role":"","content":"Hi"},"finish_reason":""}]}`, stop)},
		{"two finishes", "Hi | length", stream(hello, finish("length"), stop)},
		{"Azure's filter chunks", "Hi | stop", stream(`{"id":"","choices":[]}`, hello, stop, `{"id":"","choices":[{"index":0,"finish_reason":null}]}`, "[DONE]")},
		{"an error inside a 200", "transient: busy", stream(hello, `{"error":{"message":"busy"}}`, stop)},
		{"an error as the finish", "transient: the upstream gave up on its reply: error", stream(hello, finish("error"))},
		{"no finish", "transient: the upstream's reply ended before its finish", stream(hello, "[DONE]")},
		{"a nameless call", "transient: the upstream sent a tool call without a name", stream(fragment(`"id":"k",`, "", "{}"), stop)},
		{"a spent quota", "account: used up", harness.JSON(429, `{"error":{"type":"insufficient_quota","message":"used up"}}`)},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := play(t, asks+`,"stream":true`, tt.answer).String(); got != tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
		})
	}
}

func TestReusedIDsAreReplaced(t *testing.T) {
	for id, kept := range map[string]bool{"call_0": false, "call_12345678": false, "functions.a:1": false, "call_fresh": true} {
		got := play(t, round, stream(fragment(`"id":"`+id+`",`, "a", "{}"), finish("stop"))).Reply.Parts[0].ID
		if (got == id) != kept || !chat.IsPlain(got, chat.MaxCallID) {
			t.Errorf("%s became %s", id, got)
		}
	}
}

func TestUsageIsCountedOneWay(t *testing.T) {
	for given, want := range map[string]chat.Usage{
		`"usage":{"prompt_tokens":3000,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":2000,"cache_write_tokens":900}}`: {Prompt: 3000, Completion: 10, Cached: 2000, CacheWrite: 900},
		`"usage":{"prompt_tokens":9,"completion_tokens":68,"total_tokens":262,"completion_tokens_details":{"reasoning_tokens":185}}`:    {Prompt: 9, Completion: 253, Reasoning: 185},
		`"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_cache_hit_tokens":4}`:                                                 {Prompt: 9, Completion: 2, Cached: 4},
		`"timings":{"cache_n":7,"prompt_n":18,"predicted_n":16}`:                                                                        {Prompt: 25, Completion: 16, Cached: 7},
		`"x_groq":{"usage":{"prompt_tokens":9,"completion_tokens":2}}`:                                                                  {Prompt: 9, Completion: 2},
		`"usage":{"prompt_tokens":0,"completion_tokens":0}`:                                                                             {Prompt: 5, Completion: 1, Estimated: true},
	} {
		twice := `{"choices":[],` + given + `}`
		if got := play(t, asks, stream(delta(`"content":"Hi"`), twice, finish("stop"), twice)).Usage; got != want {
			t.Errorf("%s gives %+v", given, got)
		}
	}
}

func TestOpenRoutersSignaturesReturn(t *testing.T) {
	detail := func(members string) string {
		return delta(`"reasoning_details":[{"type":"reasoning.text",` + members + `}]`)
	}
	signed := fragment(`"id":"k","extra_content":{"google":1},`, "a", "{}")
	reply := play(t, asks, stream(detail(`"text":"h"`), detail(`"text":"m"`), detail(`"signature":"s"`), signed, finish("stop"))).Reply
	req := request(t, asks)
	req.Messages = append(req.Messages, chat.Message{Role: chat.Assistant, Parts: reply.Parts})
	wiretest.WantJSON(t, prepare(t, "local", req).Body.Bytes(), "messages.1.[reasoning_details,tool_calls.0.extra_content]",
		`[[{"type":"reasoning.text","signature":"s","text":"hm"}],{"google":1}]`)
}
