package providers_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/history"
	"drover/internal/providers"
	"drover/internal/rawjson"
	"drover/internal/server/gemini"
	"drover/test/fake"
)

func geminiClient(t testing.TB, method string) *client {
	d, err := gemini.Dialect("m:"+method, "sse")
	if err != nil {
		t.Fatal(err)
	}
	return &client{Dialect: d, request: `{"generationConfig":{"thinkingConfig":{"includeThoughts":%t}},"contents":[%s]}`}
}

func FuzzAGeminiRequestIsSentAsJSONWithTheCapThatWasRead(f *testing.F) {
	// The base64 of drover.1:{"thinking":[{"text":"hm","api":"messages","data":{"type":"thinking"}}]}
	const carried = "ZHJvdmVyLjE6eyJ0aGlua2luZyI6W3sidGV4dCI6ImhtIiwiYXBpIjoibWVzc2FnZXMiLCJkYXRhIjp7InR5cGUiOiJ0aGlua2luZyJ9fV19"
	f.Add(`{"system_instruction":{"parts":{"text":"a"}},"generation_config":{"max_output_tokens":9,"topK":3.0,"thinkingConfig":{"thinkingBudget":-1}},
		"contents":[{"parts":[{"text":"go"},{"inline_data":{"mime_type":"image/png","data":"-_8"}}]},
		{"role":"model","parts":[{"text":"hm","thought":true},{"functionCall":{"name":"f","args":{"a_b":1}},"thoughtSignature":"` + carried + `"},{"functionCall":{"name":"g","id":"b"}}]},
		{"parts":[{"functionResponse":{"name":"g","id":"b","response":{"error":"no"}}},{"functionResponse":{"name":"f","response":{},"parts":[{"text":"x"}]}}]}],
		"tools":[{"googleSearch":{},"functionDeclarations":[{"name":"f","parameters":{"type":"OBJECT","propertyOrdering":["b"],
		"properties":{"a":{"any_of":[{"type":"INTEGER","enum":["1"]}],"nullable":true},"b":{"ref":"#/defs/c","minItems":"1"}}}}]}],
		"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["f"]}}}`)
	f.Add(`{"contents":[{"role":"model","parts":[{"text":"a","thoughtSignature":"AAAA"},{"executableCode":{}},{"thought":true,"thoughtSignature":"AAAA"}]}],
		"generationConfig":{"responseMimeType":"application/json","responseSchema":{"type":"STRING"}},"cachedContent":"c"}`)
	all, dialect := upstreams(f), geminiClient(f, "generateContent")
	f.Fuzz(func(t *testing.T, body string) {
		v, err := rawjson.Parse([]byte(body))
		if err != nil || v.Kind() != rawjson.Object || !utf8.ValidString(body) {
			return
		}
		req, fault := dialect.Decode(v)
		if fault != nil {
			return
		}
		if req.Messages, fault = history.Mend(req, new(chat.Adjustments)); fault != nil {
			return
		}
		for _, u := range all {
			call, fault := providers.Prepare(u.codec, req, u.deployment)
			if fault != nil {
				continue
			}
			var sent struct{ GenerationConfig struct{ MaxOutputTokens int } }
			err := json.Unmarshal(call.Body.Bytes(), &sent)
			if err != nil || call.Native && sent.GenerationConfig.MaxOutputTokens != req.MaxTokens {
				t.Fatalf("%s gets %s: %v", u.codec.API, call.Body.Bytes(), err)
			}
		}
	})
}

func FuzzAReplyFailsOrReachesAGeminiClientAsJSON(f *testing.F) {
	const question = `{"parts":[{"text":"go"}]}`
	all := upstreams(f)
	methods := map[bool]*client{false: geminiClient(f, "generateContent"), true: geminiClient(f, "streamGenerateContent")}
	turn := fake.Turn{Thinking: "hm", Text: "é\n", Calls: []fake.Call{{Name: "find", Arguments: `{"q":"\""}`}}}
	for i, u := range all {
		for _, stream := range []bool{false, true} {
			f.Add(uint8(i), stream, u.ask(u.prepare(f, methods[stream], true, question), turn).Body.String())
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, stream bool, body string) {
		header := http.Header{}
		if stream {
			header.Set("Content-Type", "text/event-stream")
		}
		call := all[int(which)%len(all)].prepare(t, methods[stream], true, question)
		for _, frame := range render(methods[stream], call.Request, read(t.Context(), call, header, body)) {
			if !json.Valid([]byte(frame)) {
				t.Fatalf("the client gets %s", frame)
			}
		}
	})
}
