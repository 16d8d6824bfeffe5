package responses_test

import (
	"cmp"
	"testing"

	"github.com/tidwall/gjson"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/openai"
	"drover/internal/providers/responses"
	"drover/internal/rawjson"
	"drover/internal/server/completions"
	"drover/internal/server/dialect"
	client "drover/internal/server/responses"
)

func sealed(data string) *chat.Seal {
	return &chat.Seal{API: chat.Responses, Data: rawjson.MustParse(data)}
}

func TestRequestsReachTheUpstream(t *testing.T) {
	const (
		hi    = `"messages":[{"role":"user","content":"hi"}]`
		round = `{"type":"function_call","call_id":"c1","name":"now","arguments":"{}"},{"type":"function_call_output","call_id":"c1","output":"noon"}`
		codex = `"tools":[{"type":"namespace","name":"mcp__fs","tools":[{"type":"function","name":"read"},{"type":"function","name":"list"}]},{"type":"web_search"}],` +
			`"input":[{"type":"additional_tools","tools":[{"type":"custom","name":"patch","format":{"type":"grammar","syntax":"lark","definition":"start: X"}}]},` +
			`{"type":"function_call","call_id":"c1","namespace":"mcp__fs","name":"read","arguments":"{}"},{"type":"custom_tool_call","call_id":"c2","name":"patch","input":"a\n"},` +
			`{"type":"function_call_output","call_id":"c1","output":"4"},{"type":"custom_tool_call_output","call_id":"c2","output":"9"}]`
	)
	tests := []struct {
		name              string
		from              *dialect.Dialect
		to                *providers.Codec
		traits            chat.Traits
		edit              func(*chat.Request)
		body              string
		path, want, notes string
	}{
		{name: "a tool is lenient unless it says otherwise", from: completions.Dialect,
			body: hi + `,"tools":[{"type":"function","function":{"name":"a"}},{"type":"function","function":{"name":"b","strict":true}}]`,
			path: "[store,tools.#.strict]", want: `[false,[false,true]]`},
		{name: "what the API lacks is named", from: completions.Dialect, body: hi + `,"stop":"x","seed":1,"max_tokens":2`,
			path: "[stop,seed,max_output_tokens]", want: `[16]`, notes: "stop=dropped, seed=dropped, max_tokens=16"},
		{name: "a schema keeps its order", from: completions.Dialect,
			body: hi + `,"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":{"properties":{"why":{},"answer":{}}}}}`,
			path: "text.format", want: `{"type":"json_schema","name":"r","schema":{"properties":{"why":{},"answer":{}}},"strict":false}`},
		{name: "a result keeps its image", from: completions.Dialect,
			body: `"messages":[{"role":"tool","tool_call_id":"c","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}]}]`,
			path: "input.0.output", want: `[{"type":"input_image","detail":"auto","image_url":"data:image/png;base64,AA"}]`},
		{name: "sealed reasoning and a phase return in place", from: completions.Dialect, body: hi,
			edit: func(r *chat.Request) {
				r.Messages = []chat.Message{{Role: chat.Assistant, Parts: []chat.Part{
					{Kind: chat.ThinkingPart, Text: rawjson.Text("foreign")},
					{Kind: chat.ThinkingPart, Seal: sealed(`{"type":"reasoning","status":null,"encrypted_content":"e"}`)},
					{Kind: chat.TextPart, Text: rawjson.Text("Wait.")},
					{Kind: chat.CallPart, ID: "c", Name: "f", Seal: sealed(`{"phase":"commentary"}`)},
				}}}
			},
			path: "input", want: `[{"type":"reasoning","encrypted_content":"e"},{"role":"assistant","content":"Wait.","phase":"commentary"},` +
				`{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}]`},
		{name: "a Responses request passes as it came", body: `"novel":1.0,"instructions":"Be.","input":"hi","gateway":{}`,
			path: "@this", want: `{"model":"up","novel":1.0,"instructions":"Be.","input":"hi"}`},
		{name: "a gateway prompt goes ahead of instructions", body: `"instructions":"Be.","input":"hi"`,
			edit: func(r *chat.Request) {
				r.Messages = append([]chat.Message{chat.NewText(chat.System, "First.")}, r.Messages...)
			},
			path: "[instructions,input]", want: `["First.\n\nBe.","hi"]`},
		{name: "effort and sampling follow the model", body: `"input":"hi","temperature":1,"reasoning":{"effort":"minimal","summary":"auto"}`,
			traits: chat.Traits{NoSampling: true, Thinking: chat.EffortThinking, Efforts: []string{"low"}},
			path:   "[temperature,reasoning]", want: `[{"effort":"low","summary":"auto"}]`, notes: "temperature=dropped, reasoning_effort=low"},
		{name: "reasoning that was never stored is left out",
			body: `"store":false,"input":[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":null},` + round + `]`,
			path: "input", want: `[` + round + `]`, notes: "input.reasoning=dropped"},
		{name: "made-up items never pass for the upstream's own",
			body: `"input":[{"type":"reasoning","id":"rs_gw_1","summary":[]},{"id":"msg_gw_1","role":"assistant","content":"a"}]`,
			path: "input", want: `[{"role":"assistant","content":"a"}]`, notes: "input.reasoning=dropped"},
		{name: "a gateway tool joins the client's", body: codex,
			edit: func(r *chat.Request) { r.Tools = append(r.Tools, chat.Tool{Name: "search"}) },
			path: "[tools.#.type,input.#]", want: `[["namespace","web_search","function"],5]`},
		{name: "tools are flattened for Chat, and calls share a message", to: openai.Codec, body: codex,
			path:  "[tools.#.function.name,tools.2.function.description,messages.#.role,messages.0.tool_calls.#.function]",
			notes: "tools.web_search=dropped, tools.format=description",
			want: `[["mcp__fs__read","mcp__fs__list","patch"],"The input must follow this lark grammar:\nstart: X",["assistant","tool","tool"],` +
				`[{"name":"mcp__fs__read","arguments":"{}"},{"name":"patch","arguments":"{\"input\":\"a\\n\"}"}]]`},
		{name: "shared fields carry over to Chat", to: openai.Codec, body: `"input":"hi","prompt_cache_key":"own","user":"u","metadata":{}`,
			edit: func(r *chat.Request) { r.CacheHint.Key = "hint" },
			path: "[prompt_cache_key,user,metadata]", want: `["own","u"]`, notes: "metadata=dropped"},
		{name: "a cache key is added", body: `"input":"hi"`, edit: func(r *chat.Request) { r.CacheHint.Key = "hint" },
			path: "prompt_cache_key", want: `"hint"`, notes: "prompt_cache_key=added"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			req, err := cmp.Or(test.from, client.Dialect).Decode(rawjson.MustParse(`{"model":"m",` + test.body + `}`))
			if err != nil {
				t.Fatal(err)
			}
			if test.edit != nil {
				test.edit(req)
			}
			d := &providers.Endpoint{Provider: &providers.Provider{Kind: &providers.Kind{APIs: []*providers.API{{HostsOpenAI: true}}}}, UpstreamModel: "up", Traits: test.traits}
			call, err := providers.Prepare(cmp.Or(test.to, responses.Codec), req, d)
			if err != nil {
				t.Fatal(err)
			}
			body := call.Body.Bytes()
			if got := gjson.GetBytes(body, test.path).Raw; !gjson.ValidBytes(body) || got != test.want || call.Notes.String() != test.notes {
				t.Errorf("got %s with %q\nwant %s with %q\nin %s", got, call.Notes, test.want, test.notes, body)
			}
		})
	}
}
