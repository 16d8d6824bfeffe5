package completions_test

import (
	"slices"
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/providers/openai"
	"drover/internal/rawjson"
	"drover/internal/server/completions"
	"drover/internal/sse"
	"drover/test/harness"
	"drover/test/wiretest"
)

const (
	legacy   = `,"functions":[{"name":"a"}]`
	twoCalls = `"tool_calls":[{"id":"k1","function":{"name":"a","arguments":"{}"}},{"id":"k2","function":{"name":"b","arguments":"{}"}}]`
)

// relay takes a Chat request to a Chat upstream.
func relay(t *testing.T, more string, answer harness.Answer) (*chat.Request, []chat.Chunk, *chat.Ending) {
	req := wiretest.Request(t, completions.Dialect, `{"model":"m",`+asks+more+`}`)
	o := wiretest.Play(t, wiretest.Prepare(t, openai.Codec, req, wiretest.Deployment(t, "compatible", "m")), answer)
	if o.Err != nil {
		t.Fatal(o.Err)
	}
	return req, o.Chunks, &chat.Ending{Finish: o.Reply.Finish, Usage: o.Usage, Cost: "0.5"}
}

func TestWholeRepliesAreRelayedOrMended(t *testing.T) {
	for _, tt := range []struct{ name, more, message, path, want string }{
		{"unknown fields pass", ``, `"role":"assistant","content":"Hi","x":1.0`, "[novel,choices.0.message,usage.cost]", `[2,{"role":"assistant","content":"Hi","x":1.0},0.5]`},
		{"reasoning gets its name", ``, `"content":"Hi","reasoning":"hm"`, "choices.0.message.[role,reasoning_content]", `["assistant","hm"]`},
		{"stop after calls is tool_calls", ``, twoCalls, "choices.0.[finish_reason,message.content,message.tool_calls.#.type]", `["tool_calls",null,["function","function"]]`},
		{"a legacy client gets one function_call", legacy, twoCalls, "choices.0.[finish_reason,message.function_call,message.tool_calls]", `["function_call",{"name":"a","arguments":"{}"}]`},
		{"a custom call keeps its kind", `,"tools":[{"type":"custom","custom":{"name":"p"}}]`, `"tool_calls":[{"id":"k","type":"custom","custom":{"name":"p","input":"+a"}}]`,
			"choices.0.message.tool_calls", `[{"id":"k","type":"custom","custom":{"name":"p","input":"+a"}}]`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			req, chunks, ending := relay(t, tt.more, harness.JSON(200, `{"id":"c","novel":2,"choices":[{"index":0,"message":{`+tt.message+`},"finish_reason":"stop"}]}`))
			var w rawjson.Writer
			completions.Dialect.WriteReply(&w, req, &chunks[0], ending)
			wiretest.WantJSON(t, w.Bytes(), tt.path, tt.want)
		})
	}
}

func TestStreamsAreRelayedOrMended(t *testing.T) {
	delta := func(members string) string { return `{"id":"c","choices":[{"index":0,"delta":{` + members + `}}]}` }
	hello, stop := delta(`"role":"assistant","content":"Hi"`), `{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`
	const usage, filter = `{"id":"c","choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}`, `{"id":"","choices":[{"index":0,"content_filter_results":{}}]}`
	for _, tt := range []struct {
		name, more string
		frames     []string
		path, want string
	}{
		{"the role comes once", ``, []string{hello, hello, stop}, "#.choices.0.delta.role", `["assistant"]`},
		{"usage and filter results are left out", ``, []string{`{"id":"","choices":[]}`, hello, stop, filter, usage}, "#.id", `["c","c"]`},
		{"usage comes last when asked for", `,"stream_options":{"include_usage":true}`, []string{hello, stop, usage}, "2.[choices,usage.total_tokens,usage.cost]", `[[],10,0.5]`},
		{"the finish comes once", ``, []string{hello, stop, stop}, "#.choices.0.finish_reason", `["stop"]`},
		{"output after a finish keeps its order", ``, []string{
			strings.Replace(stop, "{}", `{"content":"a"}`, 1), strings.Replace(stop, "{}", `{"content":"b"}`, 1),
		}, "#.choices.0.[delta.content,finish_reason]", `[["a",null],["b",null],["stop"]]`},
		{"empty strings become what SDKs need", ``, []string{`{"id":"c","choices":[{"delta":{"role":"","content":"Hi"},"finish_reason":""}]}`, stop},
			"0.choices.0.[index,delta.role,finish_reason]", `[0,"assistant",null]`},
		{"calls are numbered", ``, []string{delta(twoCalls), stop}, "0.choices.0.delta.tool_calls.#.index", `[0,1]`},
		{"an id and a name come once", ``, []string{
			delta(`"tool_calls":[{"index":0,"id":"k7","function":{"name":"a","arguments":"{"}}]`), delta(`"tool_calls":[{"index":0,"id":"k7","function":{"name":"","arguments":"}"}}]`), stop,
		}, "#.choices.0.delta.tool_calls.0", `[{"index":0,"id":"k7","type":"function","function":{"name":"a","arguments":"{"}},{"index":0,"function":{"arguments":"}"}}]`},
		{"a legacy client gets one function_call", legacy, []string{delta(twoCalls), stop}, "[#.choices.0.delta.function_call,1.choices.0.finish_reason]", `[[{"name":"a","arguments":"{}"}],"function_call"]`},
		{"each choice has its finish", `,"n":2`, []string{hello, strings.Replace(hello, ":0", ":1", 1), stop, `{"id":"c","choices":[{"index":1,"delta":{},"finish_reason":"length"}]}`},
			"#.choices.0.finish_reason", `[null,null,"stop","length"]`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			req, chunks, ending := relay(t, `,"stream":true`+tt.more, harness.Events(tt.frames...))
			var out sse.Writer
			stream, closing := completions.Dialect.NewStream(&out, req), slices.IndexFunc(chunks, func(c chat.Chunk) bool { return c.Closing })
			for i := range chunks[:closing] {
				stream.Send(&chunks[i])
			}
			stream.End(chunks[closing:], ending)
			var text strings.Builder
			_, _ = out.WriteTo(&text)
			events, done := strings.CutSuffix(text.String(), "\n\ndata: [DONE]\n\n")
			if !done {
				t.Fatalf("no [DONE] in %s", events)
			}
			wiretest.WantJSON(t, []byte("["+strings.NewReplacer("data: ", "", "\n\n", ",").Replace(events)+"]"), tt.path, tt.want)
		})
	}
}
