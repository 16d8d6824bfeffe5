package gemini_test

import (
	"bytes"
	"testing"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/gemini"
	"drover/internal/server/completions"
	"drover/test/wiretest"
)

const (
	flash2, pro2, flash3, unknown = "gemini-2.5-flash", "gemini-2.5-pro", "gemini-3.8-flash", "tuned"

	user     = `{"role":"user","content":"go"}`
	userTurn = `{"role":"user","parts":[{"text":"go"}]}`
	supplied = `{"role":"user","parts":[{"text":"Continue."}]}`
	tool     = `"tools":[{"type":"function","function":{"name":"now"}}]`
	twoCalls = `{"role":"assistant","content":"","tool_calls":[{"id":"c1","function":{"name":"stock","arguments":"{}"}},{"id":"c2","function":{"name":"price","arguments":"{\"b\":1,\"a\":2}"}}]}`
	results  = `{"role":"tool","tool_call_id":"c2","content":"9"},{"role":"tool","tool_call_id":"c1","content":"{\"$ref\":\"#/Box\"}"}`
)

func request(t *testing.T, messages, more string) *chat.Request {
	if more != "" {
		more = "," + more
	}
	return wiretest.Request(t, completions.Dialect, `{"model":"m","messages":[`+messages+`]`+more+`}`)
}

func prepare(t *testing.T, model string, req *chat.Request) *providers.Call {
	return wiretest.Prepare(t, gemini.Codec, req, wiretest.Deployment(t, "gemini", model))
}

func TestSettingsAreTranslated(t *testing.T) {
	const generation, thinking, choice = "generationConfig", "generationConfig.thinkingConfig", "toolConfig.functionCallingConfig"
	const schema = `{"type":"object","properties":{"why":{"type":["string","null"]},"answer":{"$ref":"#/$defs/a"}},"additionalProperties":false}`
	const format = `"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":` + schema + `}}`
	for _, tt := range []struct{ name, model, given, path, want, notes string }{
		{"nothing is invented", flash3, ``, generation, `{}`, ""},
		{"zeros are sent", unknown, `"seed":0,"max_tokens":2,"temperature":0,"presence_penalty":0`, generation, `{"seed":0,"maxOutputTokens":2,"temperature":0,"presencePenalty":0}`, ""},
		{"refused sampling is dropped", flash3, `"temperature":1,"frequency_penalty":1`, generation, `{}`, "temperature=dropped, frequency_penalty=dropped"},
		{"five stops are kept", flash2, `"stop":["1","2","3","4","5","6"]`, generation, `{"stopSequences":["1","2","3","4","5"]}`, "stop=first_5"},
		{"a tool's schema is intact", flash2, `"tools":[{"type":"function","function":{"name":"a.b","parameters":` + schema + `}}]`, "tools", `[{"functionDeclarations":[{"name":"a.b","parametersJsonSchema":` + schema + `}]}]`, ""},
		{"a format's schema is intact", flash3, format + "," + tool, generation, `{"responseMimeType":"application/json","responseJsonSchema":` + schema + `}`, ""},
		{"older models get a format beside tools in words", flash2, format + "," + tool, generation, `{}`, "response_format=instruction"},
		{"required is any", flash2, tool + `,"tool_choice":"required"`, choice, `{"mode":"ANY"}`, ""},
		{"a named choice is the one allowed", flash2, tool + `,"tool_choice":{"type":"function","function":{"name":"now"}}`, choice, `{"mode":"ANY","allowedFunctionNames":["now"]}`, ""},
		{"parallel calls have no switch", flash2, tool + `,"tool_choice":"none","parallel_tool_calls":false`, choice, `{"mode":"NONE"}`, "parallel_tool_calls=dropped"},
		{"an effort is a budget", flash2, `"reasoning_effort":"low"`, thinking, `{"includeThoughts":true,"thinkingBudget":2048}`, ""},
		{"a budget is clamped", flash2, `"reasoning_effort":"max"`, thinking, `{"includeThoughts":true,"thinkingBudget":24576}`, "thinking_budget=24576"},
		{"no amount is dynamic", flash2, `"thinking":{"type":"adaptive"}`, thinking, `{"includeThoughts":true,"thinkingBudget":-1}`, ""},
		{"none is a budget of 0", flash2, `"reasoning_effort":"none"`, thinking, `{"thinkingBudget":0}`, ""},
		{"none is the least where thinking cannot stop", pro2, `"reasoning_effort":"none"`, thinking, `{"thinkingBudget":512}`, "thinking_budget=512"},
		{"an effort is a level", flash3, `"reasoning_effort":"medium"`, thinking, `{"includeThoughts":true,"thinkingLevel":"MEDIUM"}`, ""},
		{"none is the lowest level", flash3, `"reasoning_effort":"none"`, thinking, `{"thinkingLevel":"LOW"}`, "reasoning_effort=low"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			call := prepare(t, tt.model, request(t, user, tt.given))
			wiretest.WantJSON(t, call.Body.Bytes(), tt.path, tt.want)
			if call.Notes.String() != tt.notes {
				t.Errorf("notes %q, want %q", call.Notes, tt.notes)
			}
		})
	}
}

func TestHistoryIsTranslated(t *testing.T) {
	const system = `{"role":"system","content":"Be brief."}`
	for _, tt := range []struct{ name, model, given, path, want string }{
		{"results share a content, in call order, as strings", flash2, user + "," + twoCalls + "," + results, "contents", `[` + userTurn + `,
			{"role":"model","parts":[{"functionCall":{"name":"stock","args":{}}},{"functionCall":{"name":"price","args":{"b":1,"a":2}}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"stock","response":{"output":"{\"$ref\":\"#/Box\"}"}}},{"functionResponse":{"name":"price","response":{"output":"9"}}}]}]`},
		{"text after results is a content of its own", flash2, user + "," + twoCalls + "," + results + "," + user, "contents.3", userTurn},
		{"the first foreign call skips validation", flash3, user + "," + twoCalls + "," + results, "contents.1.parts.#.thoughtSignature", `["skip_thought_signature_validator"]`},
		{"legacy calls work, and broken arguments are emptied", flash2, user + `,{"role":"assistant","function_call":{"name":"now","arguments":"{\"a"}},{"role":"function","name":"now","content":"no","is_error":true}`,
			"[contents.1.parts.0,contents.2.parts.0]", `[{"functionCall":{"name":"now","args":{}}},{"functionResponse":{"name":"now","response":{"error":"no"}}}]`},
		{"only leading system messages go to the top", flash2, system + "," + user + "," + system, "[systemInstruction.parts,contents.1]", `[[{"text":"Be brief."}],{"role":"user","parts":[{"text":"Be brief."}]}]`},
		{"a system message alone gets a user's turn", flash2, system, "contents", "[" + supplied + "]"},
		{"calls never come first", flash2, twoCalls + "," + results, "contents.0", supplied},
		{"a refused prefill gets a user's turn", flash3, user + `,{"role":"assistant","content":"So"}`, "contents.2", supplied},
		{"foreign thinking and empty text are left out", flash2, user + `,{"role":"assistant","content":"","reasoning_content":"hm"}`, "contents", "[" + userTurn + "]"},
		{"images go inline or by URL", flash2, `{"role":"user","content":[{"type":"image_url","image_url":"data:image/png;base64,AAAA"},{"type":"image_url","image_url":"https://a.example/b.png?c"},{"type":"image_url","image_url":"https://a.example/b"}]}`,
			"contents.0.parts", `[{"inlineData":{"mimeType":"image/png","data":"AAAA"}},{"fileData":{"mimeType":"image/png","fileUri":"https://a.example/b.png?c"}},{"fileData":{"fileUri":"https://a.example/b"}}]`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			wiretest.WantJSON(t, prepare(t, tt.model, request(t, tt.given, "")).Body.Bytes(), tt.path, tt.want)
		})
	}
}

func TestLongerHistoryKeepsEarlierBytes(t *testing.T) {
	var history string
	var earlier []byte
	for _, more := range []string{user, "," + twoCalls + "," + results, `,{"role":"assistant","content":"Done."},` + user, `,{"role":"system","content":"Late."}`} {
		history += more
		body := prepare(t, flash3, request(t, history, tool)).Body.Bytes()
		if !bytes.HasPrefix(body, earlier) {
			t.Fatalf("%s\ndoes not start with\n%s", body, earlier)
		}
		earlier = bytes.TrimSuffix(body, []byte("]}"))
	}
}

func TestModelNameIsEscaped(t *testing.T) {
	call := prepare(t, "../files?a#b", request(t, user, `"stream":true`))
	if got := call.Path + "?" + call.Query; got != "/models/..%2Ffiles%3Fa%23b:streamGenerateContent?alt=sse" {
		t.Error(got)
	}
}

func TestUploadedFileIsRefusedByName(t *testing.T) {
	req := request(t, `{"role":"user","content":[{"type":"file","file":{"file_id":"f"}}]}`, "")
	if _, err := providers.Prepare(gemini.Codec, req, wiretest.Deployment(t, "gemini", flash2)); err == nil || err.Param != "file_id" {
		t.Error(err)
	}
}
