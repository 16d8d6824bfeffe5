package openai_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/openai"
	"drover/internal/rawjson"
	"drover/internal/server/completions"
	"drover/test/wiretest"
)

const (
	user   = `{"role":"user","content":"go"}`
	asks   = `"messages":[` + user + `]`
	tool   = `"tools":[{"type":"function","function":{"name":"now"}}]`
	call   = `{"id":"call_12345678","type":"function","function":{"name":"now","arguments":"{}"}}`
	result = `{"role":"tool","tool_call_id":"call_12345678","content":"noon"}`
	round  = `"messages":[` + user + `,{"role":"assistant","tool_calls":[` + call + `]},` + result + `]`
)

// models gives each model of the tests its provider's type.
var models = map[string]string{
	"gpt-4o": "openai", "o3": "openai", "deepseek-flash": "deepseek", "local": "compatible", "mistral-small": "compatible",
}

func request(t *testing.T, members string) *chat.Request {
	return wiretest.Request(t, completions.Dialect, `{"model":"m",`+members+`}`)
}

func prepare(t *testing.T, model string, req *chat.Request) *providers.Call {
	return wiretest.Prepare(t, openai.Codec, req, wiretest.Deployment(t, models[model], model))
}

func TestOwnRequestsArePatched(t *testing.T) {
	const caps, forced = "{max_tokens,max_completion_tokens}", "{thinking,tool_choice}"
	for _, tt := range []struct{ name, model, given, path, want, notes string }{
		{"unknown fields and zeros pass", "local", asks + `,"min_p":1.0,"temperature":0,"gateway":{}`, "@this", `{"model":"local","min_p":1.0,"temperature":0,` + asks + `}`, ""},
		{"a stream asks for usage", "gpt-4o", asks + `,"stream":true,"stream_options":{"include_usage":false,"x":1}`, "stream_options", `{"x":1,"include_usage":true}`, ""},
		{"a whole reply has no stream options", "gpt-4o", asks + `,"stream_options":{"include_usage":true}`, "stream_options", ``, ""},
		{"DeepSeek gets the older cap", "deepseek-flash", asks + `,"max_completion_tokens":5`, caps, `{"max_tokens":5}`, ""},
		{"a reasoning model gets the newer cap", "o3", asks + `,"max_tokens":5`, caps, `{"max_completion_tokens":5}`, ""},
		{"a reasoning model gets no sampling", "o3", asks + `,"temperature":1,"n":1`, "{temperature,n}", `{}`, "n=dropped, temperature=dropped"},
		{"a choice needs tools", "gpt-4o", asks + `,"tools":[],"tool_choice":"auto"`, "{tools,tool_choice}", `{}`, "tool_choice=dropped"},
		{"a forced choice ends default thinking", "deepseek-flash", asks + "," + tool + `,"tool_choice":"required"`, forced, `{"thinking":{"type":"disabled"},"tool_choice":"required"}`, "thinking=disabled"},
		{"asked thinking relaxes a forced choice", "deepseek-flash", asks + "," + tool + `,"tool_choice":"required","reasoning_effort":"high"`, forced, `{"tool_choice":"auto"}`, "tool_choice=auto"},
		{"lost reasoning is sent empty", "deepseek-flash", round, "messages.1.reasoning_content", `""`, ""},
		{"a developer becomes the system", "deepseek-flash", `"messages":[{"role":"developer","content":"a"}]`, "messages.0.role", `"system"`, "developer=system"},
		{"a schema is asked for in words", "deepseek-flash", asks + `,"response_format":{"type":"json_schema","json_schema":{"schema":{}}}`, "response_format", `{"type":"json_object"}`, "response_format=instruction"},
		{"legacy functions become tools", "gpt-4o", asks + `,"functions":[{"name":"now"}],"function_call":{"name":"now"}`, "{functions,function_call,tools.0.function.name,parallel_tool_calls,tool_choice}",
			`{"name":"now","parallel_tool_calls":false,"tool_choice":{"type":"function","function":{"name":"now"}}}`, ""},
		{"a legacy round gets an id from its place", "gpt-4o", `"messages":[` + user + `,{"role":"assistant","function_call":{"name":"now","arguments":""}},{"role":"function","name":"now","content":"noon"}]`,
			"[messages.1.tool_calls,messages.2]", `[[{"id":"call_function_1","type":"function","function":{"name":"now","arguments":"{}"}}],{"role":"tool","tool_call_id":"call_function_1","content":"noon"}]`, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			call := prepare(t, tt.model, request(t, tt.given))
			wiretest.WantJSON(t, call.Body.Bytes(), tt.path, tt.want)
			if call.Notes.String() != tt.notes {
				t.Errorf("notes %q, want %q", call.Notes, tt.notes)
			}
		})
	}
}

func TestNineCharacterIDsAreStableAndPaired(t *testing.T) {
	body := prepare(t, "mistral-small", request(t, round)).Body.Bytes()
	id := gjson.GetBytes(body, "messages.1.tool_calls.0.id")
	if len(id.Str) != 9 {
		t.Errorf("the id is %s", id)
	}
	wiretest.WantJSON(t, prepare(t, "mistral-small", request(t, round)).Body.Bytes(), "messages.2.tool_call_id", id.Raw)
}

func TestRebuiltMessagesKeepTheClientsOwnParts(t *testing.T) {
	const messages = `[{"role":"user","content":[{"type":"input_audio","input_audio":{"data":"AA"}}]},
		{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"custom","custom":{"name":"patch","input":"+a"}}]}]`
	req := request(t, `"messages":`+messages)
	for i := range req.Messages {
		req.Messages[i].Source = rawjson.Value{}
	}
	wiretest.WantJSON(t, prepare(t, "gpt-4o", req).Body.Bytes(), "messages", messages)
}

// foreign makes a request look as if it came in another dialect.
func foreign(req *chat.Request) *chat.Request {
	req.API = chat.Messages
	return req
}

func TestForeignCallsShareOneMessageWithTheirReasoning(t *testing.T) {
	other := strings.NewReplacer("call_12345678", "c2")
	req := foreign(request(t, `"messages":[{"role":"assistant","reasoning_content":"check","tool_calls":[`+call+`]},
		{"role":"assistant","tool_calls":[`+other.Replace(call)+`]},`+result+`,`+other.Replace(result)+`]`))
	wiretest.WantJSON(t, prepare(t, "deepseek-flash", req).Body.Bytes(), "messages",
		`[{"role":"assistant","content":null,"reasoning_content":"check","tool_calls":[`+call+`,`+other.Replace(call)+`]},`+result+`,`+other.Replace(result)+`]`)
}

func TestPictureInAResultFollowsAsTheUsers(t *testing.T) {
	const picture = `[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]`
	call := prepare(t, "gpt-4o", foreign(request(t, strings.Replace(round, `"noon"`, picture, 1))))
	wiretest.WantJSON(t, call.Body.Bytes(), "[messages.2.content,messages.3]", `["",{"role":"user","content":`+picture+`}]`)
	if call.Notes.String() != "tool_result.media=moved_to_user_message" {
		t.Error(call.Notes)
	}
}

func TestAResultsErrorMarkIsNotDroppedSilently(t *testing.T) {
	call := prepare(t, "gpt-4o", foreign(request(t, strings.Replace(round, `"noon"`, `"no clock","is_error":true`, 1))))
	if call.Notes.String() != "tool_result.is_error=dropped" {
		t.Error(call.Notes)
	}
}

func TestLongNamesAreShortenedAndComeBack(t *testing.T) {
	long := strings.Repeat("n", 69)
	function := func(name string) string { return `{"type":"function","function":{"name":"` + name + `"}}` }
	call := prepare(t, "gpt-4o", foreign(request(t, asks+`,"tools":[`+function(long+"a")+`,`+function(long+"b")+`],"tool_choice":`+function(long+"b"))))
	names := gjson.GetBytes(call.Body.Bytes(), "tools.#.function.name").Array()
	if names[0].Str == names[1].Str || len(names[1].Str) > 64 {
		t.Fatal(names)
	}
	wiretest.WantJSON(t, call.Body.Bytes(), "tool_choice.function.name", names[1].Raw)
	if got := wiretest.Play(t, call, stream(calls(function(names[1].Str)), finish("stop"))).String(); got != long+"b({}) | tool_calls" {
		t.Error(got)
	}
}
