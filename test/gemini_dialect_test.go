package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/harness"
)

const geminiHi = `"contents":[{"parts":[{"text":"hi"}]}]`

func askGemini(g *harness.Gateway, call, fields string) *harness.Reply {
	return g.Post("/v1beta/models/"+call, "{"+fields+"}")
}

// LangChain returns no ids, and Gemini CLI no thoughts. Either signatures or turn memory must be enough by itself.
func TestGeminiClientsThatKeepLittleStillReturnTheThinking(t *testing.T) {
	t.Parallel()
	keys := []string{"first-client-key-0123", "second-client-key-0123"}
	g, _ := serveMatrix(t, fmt.Sprintf("keys: [{name: a, key: %s}, {name: b, key: %s}]", keys[0], keys[1]), errandRunner)
	ids, signatures := regexp.MustCompile(`"id":"[^"]*",`), regexp.MustCompile(`"thoughtSignature":"[^"]*"`)
	for _, m := range matrixModels {
		for i, by := range []string{"signatures", "memory"} {
			t.Run(m.name+"/"+by, func(t *testing.T) {
				client := &geminiClient{g: g, setup: sdkSetup{tools: []string{"stock", "price"}}, keep: func(content string) string {
					if content = ids.ReplaceAllString(content, ""); by == "memory" {
						return signatures.ReplaceAllString(content, `"thoughtSignature":"skip_thought_signature_validator"`)
					}
					return content
				}}
				client.say(t.Name())
				g.Key = keys[0]
				turn := mustNext(t, client, m.name, i == 0)
				for round := range 2 {
					for _, call := range turn.calls {
						client.answer(sdkCall{Call: call.Call}, call.Arguments)
					}
					if by == "signatures" {
						g.Key = keys[(round+1)%2] // It has no memory of the last turn.
					}
					turn = mustNext(t, client, m.name, i == 0)
				}
				want := &fake.Conversation{Said: []string{t.Name()}, Tools: client.setup.tools, Calls: errands}
				for _, call := range errands {
					want.Results = append(want.Results, call.Arguments)
				}
				if m.keeper {
					want.Thoughts = []string{"step0", "step2"}
				}
				if turn.text != told(want) {
					t.Errorf("the model had\n%swant\n%s", turn.text, told(want))
				}
			})
		}
	}
}

func TestWhatOnlyGeminiKnowsReachesItAndIsNamedElsewhere(t *testing.T) {
	t.Parallel()
	const grounded = `{"candidates":[{"content":{"role":"model","parts":[{"text":"a"},{"inlineData":{"mimeType":"image/png","data":"AAAA"}}]},"finishReason":"STOP",` +
		`"groundingMetadata":{"webSearchQueries":["q"]}}],"usageMetadata":{"promptTokenCount":3,"candidatesTokenCount":2,"totalTokenCount":5,"promptTokensDetails":[]},"responseId":"r1"}`
	google, other := harness.NewUpstream(t, harness.JSON(200, grounded)), harness.NewUpstream(t, fake.OpenAI(fake.Says("b")))
	g := harness.Start(t, `
providers: [{name: google, type: gemini, base_url: %q, api_key: k}, {name: other, type: openai, base_url: %q, api_key: %s}]
models:
  - {name: own, provider: google, upstream_model: gemini-2.5-flash, defaults: {stop: [END], seed: 1, top_k: 9}}
  - {name: "a/b:c", provider: other, upstream_model: gpt-4o}`, google.URL, other.URL, fake.APIKey)
	const (
		safety   = `[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"OFF"}]`
		function = `{"name":"f","parameters":{"type":"OBJECT","properties":{"a_b":{"type":"ARRAY","nullable":true,"max_items":"2","items":{"type":"STRING"}}}}}`
		request  = `"contents":{"parts":{"text":"hi"}},"safety_settings":` + safety + `,"tools":[{"google_search":{},"function_declarations":[` + function + `,{"name":"g"},{"name":"h"}]}],
			"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["f","g"]}},"generationConfig":{"topK":3.0,"seed":7,"mediaResolution":"MEDIA_RESOLUTION_LOW"}`
	)
	reply := askGemini(g, "own:generateContent?key=unused", request).Want(200, "header:x-gateway-adjusted", "",
		"candidates", gjson.Get(grounded, "candidates").Raw, "usageMetadata.promptTokensDetails", "[]", "responseId", "r1")
	g.Record(reply.Header).Want(200, "api", "gemini", "web_searches", "1")
	g.Post("/v1/feedback", `{"request_id":"r1","score":1}`).Want(200)
	seen := lastSeen(google)
	if got := seen.JSON.Get(`[safetySettings,tools.0.functionDeclarations.0,tools.1,toolConfig.functionCallingConfig.allowedFunctionNames,generationConfig]`).Raw; seen.URL.RawQuery != "" ||
		got != `[`+safety+`,`+function+`,{"googleSearch":{}},["f","g"],{"seed":7,"topK":3,"stopSequences":["END"],"mediaResolution":"MEDIA_RESOLUTION_LOW"}]` {
		t.Errorf("Gemini got %s?%s", got, seen.URL.RawQuery)
	}

	reply = askGemini(g, "a/b:c:generateContent", request).Want(200, "candidates.0.content.parts.0.text", "b", "header:x-gateway-adjusted",
		"safetySettings=dropped, generationConfig.mediaResolution=dropped, tools.googleSearch=dropped, tools=allowed_only, top_k=dropped")
	g.Post("/v1/feedback", `{"request_id":"`+reply.Get("responseId").Str+`","score":1}`).Want(200)
	const translated = `[7,["f","g"],{"type":"object","properties":{"a_b":{"type":["array","null"],"maxItems":2,"items":{"type":"string"}}}}]`
	if got := lastSeen(other).JSON.Get(`[seed,tools.#.function.name,tools.0.function.parameters]`).Raw; got != translated {
		t.Errorf("OpenAI got %s", got)
	}

	for param, fields := range map[string]string{
		"cachedContent":                   geminiHi + `,"cachedContent":"cachedContents/x"`,
		"generationConfig.candidateCount": geminiHi + `,"generationConfig":{"candidateCount":2}`,
		"parts.inlineData":                `"contents":[{"role":"user","parts":[{"inlineData":{"mimeType":"audio/wav","data":"AAAA"}}]}]`,
		"parts.fileData":                  `"contents":[{"role":"user","parts":[{"fileData":{"fileUri":"gs://a/b"},"videoMetadata":{"fps":1}}]}]`,
	} {
		askGemini(g, "a/b:c:generateContent", fields).Want(400, "error.status", "INVALID_ARGUMENT", "error.details.0.metadata.param", param)
		askGemini(g, "own:generateContent", fields).Want(200)
		if last := fields[strings.LastIndex(fields, `":`)-8:]; !strings.Contains(lastSeen(google).JSON.Raw, last) {
			t.Errorf("%s is missing from %s", last, lastSeen(google).JSON.Raw)
		}
	}
}

func TestGeminiStreamsComeAsEventsOrAsAnArray(t *testing.T) {
	t.Parallel()
	const begun = `{"choices":[{"delta":{"content":"Hel"}}]}`
	g, _ := serveMatrix(t, "", fake.Says("Hello there, you"))
	for _, model := range []string{"gemini", "anthropic-budget"} {
		reply := askGemini(g, model+":streamGenerateContent", geminiHi).Want(200, "header:content-type", "application/json",
			"@reverse.0.candidates.0.finishReason", "STOP", "@reverse.0.usageMetadata.totalTokenCount", "120")
		if texts := reply.Get("#.candidates.0.content.parts.0.text").Array(); !gjson.Valid(reply.Body) || len(texts) < 3 || texts[0].Str != "Hello t" {
			t.Errorf("the array is %s", reply.Body)
		}
	}
	up := harness.NewUpstream(t, harness.Events(begun))
	g = harness.Start(t, "providers: [{name: up, type: openai, base_url: %q, api_key: k}]\nmodels: [{name: m, provider: up}]", up.URL)
	askGemini(g, "m:streamGenerateContent", geminiHi).Want(200, "0.candidates.0.content.parts.0.text", "Hel", "1.error.code", "502", "@valid.#", "2")
	if _, last, _ := strings.Cut(askGemini(g, "m:streamGenerateContent?alt=sse", geminiHi).Body, "\n\n"); !strings.HasPrefix(last, `{"error":{"code":502,`) {
		t.Errorf("the stream ends with %s", last)
	}
}

func TestGeminiKeysModelsAndErrors(t *testing.T) {
	t.Parallel()
	const key, poor = "first-client-key-0123", "second-client-key-0123"
	g, _ := serveMatrix(t, `keys: [{name: a, key: `+key+`, models: [gemini], limits: {rpm: 1, max_wait: 0s}}, {name: b, key: `+poor+`, budget: {usd: 0.000000001, period: day}}]`, fake.Says("Hi"))
	g.Key = ""
	for _, prefix := range []string{"/v1", "/v1beta"} {
		g.Do("GET", prefix+"/models", "", "x-goog-api-key", key).Want(200, "models.#.name", `["models/gemini"]`)
		g.Do("GET", prefix+"/models/gemini?key="+key, "").Want(200, "name", "models/gemini", "supportedGenerationMethods.0", "generateContent")
		g.Do("GET", prefix+"/models/azure", "", "x-goog-api-key", key).Want(403, "error.status", "PERMISSION_DENIED")
		g.Post(prefix+"/models/gemini:generateContent?key=wrong-"+key, "{}").Want(401, "error.code", "401", "error.status", "UNAUTHENTICATED")
		g.Post(prefix+"/models/gemini:predict?key="+key, "{}").Want(404, "error.status", "NOT_FOUND")
	}
	g.Post("/v1beta/cachedContents", "{}").Want(404, "error.status", "NOT_FOUND")
	g.Do("GET", "/admin/keys?key="+harness.AdminKey, "").Want(401)
	reply := askGemini(g, "gemini:generateContent?key="+key, geminiHi).Want(200)
	limited := askGemini(g, "gemini:generateContent?key="+key, geminiHi).Want(429, "error.status", "RESOURCE_EXHAUSTED", "error.details.0.reason", "rate_limit_exceeded")
	if delay := limited.Get("error.details.1.retryDelay").Str; !regexp.MustCompile(`^\d\d?(\.\d{1,3})?s$`).MatchString(delay) {
		t.Errorf("the delay is %q", delay)
	}
	askGemini(g, "gemini:generateContent?key="+poor, geminiHi).Want(429, "error.details.0.reason", "insufficient_quota", "error.details.1.retryDelay", "3600s")
	if kept := g.Record(reply.Header).Body + g.Log(); strings.Contains(kept, key) {
		t.Errorf("the key is in %s", kept)
	}

	g.Key = key
	for message, fields := range map[string]string{
		"contents is required":                        ``,
		"contents[0].role must be user or model":      `"contents":[{"role":"robot"}]`,
		"contents[0].parts[0].functionResponse.name":  `"contents":[{"parts":[{"functionResponse":{"name":"f","response":{}}}]}]`,
		"generationConfig appears twice":              geminiHi + `,"generationConfig":{},"generation_config":{}`,
		"maxOutputTokens appears twice":               geminiHi + `,"generationConfig":{"maxOutputTokens":1,"max_output_tokens":9}`,
		"tools[0].functionDeclarations[0].parameters": geminiHi + `,"tools":[{"functionDeclarations":[{"name":"f","parameters":{"type":"STRING"}}]}]`,
	} {
		if reply = askGemini(g, "gemini:generateContent", fields).Want(400); !strings.Contains(reply.Get("error.message").Str, message) {
			t.Errorf("%s lacks %q", reply.Body, message)
		}
	}
	g.Record(reply.Header).Want(200, "requested", "gemini")
}

func TestGeminiClientsEmbedAndCountOnAnyProvider(t *testing.T) {
	t.Parallel()
	google, other := harness.NewUpstream(t, fake.Gemini(nil)), harness.NewUpstream(t, fake.OpenAI(nil))
	g := harness.Start(t, `policy: {response_cache: {ttl: 1h}}
providers: [{name: google, type: gemini, base_url: %q, api_key: %[3]s}, {name: other, type: openai, base_url: %[2]q, api_key: %[3]s}]
models: [{name: gemini-embedding-001, provider: google}, {name: text-embedding-3-small, provider: other},
  {name: gpt-4o, provider: other}, {name: gemini-3.8-flash, provider: google}]`, google.URL, other.URL, fake.APIKey)
	request := func(text, task string) string {
		return fmt.Sprintf(`"model":"models/ignored","content":{"parts":[{"text":%q},{"text":"more"}]},"taskType":%q,"outputDimensionality":2`, text, task)
	}
	for model, adjusted := range map[string]string{"gemini-embedding-001": "", "text-embedding-3-small": "taskType=dropped"} {
		want := g.Post("/v1/embeddings", `{"model":"`+model+`","dimensions":2,"input":["a\nmore","longer\nmore"]}`).Want(200).Get("data.#.embedding")
		for _, task := range []string{"CLUSTERING", "RETRIEVAL_QUERY"} {
			askGemini(g, model+":batchEmbedContents", `"requests":[{`+request("a", task)+`},{`+request("longer", task)+`}]`).
				Want(200, "embeddings.#.values", want.Raw, "header:x-gateway-adjusted", adjusted, "header:x-gateway-cache", "miss")
		}
		askGemini(g, model+":embedContent", request("a", "CLASSIFICATION")).Want(200, "embedding.values", want.Get("0").Raw)
	}
	if got := lastSeen(google).JSON.Get("requests.0.[model,taskType]").Raw; got != `["models/gemini-embedding-001","CLASSIFICATION"]` {
		t.Errorf("Gemini got %s", got)
	}
	askGemini(g, "gemini-3.8-flash:countTokens", geminiHi).Want(200, "totalTokens", "42")
	g.Post("/v1/messages/count_tokens", question("gemini-3.8-flash", "hi", "")).Want(200, "input_tokens", "42")
	bare := askGemini(g, "gpt-4o:countTokens", geminiHi).Want(200).Get("totalTokens").Int()
	whole := askGemini(g, "gpt-4o:countTokens", `"generateContentRequest":{`+geminiHi+`,"systemInstruction":{"parts":[{"text":"Be brief."}]}}`).Want(200).Get("totalTokens").Int()
	if bare == 0 || whole <= bare {
		t.Errorf("the counts are %d and %d", bare, whole)
	}
}
