package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// inEveryDialect runs a test with a function that asks the model "first" in one dialect, streamed or not.
func inEveryDialect(t *testing.T, test func(t *testing.T, ask func(g *harness.Gateway, more string) *harness.Reply)) {
	t.Helper()
	for path, body := range map[string]string{
		"chat/completions": `{"model":"first","messages":[{"role":"user","content":"go"}]`,
		"messages":         `{"model":"first","max_tokens":50,"messages":[{"role":"user","content":"go"}]`,
		"responses":        `{"model":"first","input":"go"`,
	} {
		for _, stream := range []string{"", streamed} {
			t.Run(path+stream, func(t *testing.T) {
				t.Parallel()
				test(t, func(g *harness.Gateway, more string) *harness.Reply { return g.Post("/v1/"+path, body+stream+more+"}") })
			})
		}
	}
}

func TestASafetyStopReachesTheClientOnce(t *testing.T) {
	t.Parallel()
	stops := []struct {
		answer     harness.Answer
		status     int
		path, want string
	}{
		{harness.JSON(403, `{"error":{"code":"misalignment_policy_violation","message":"no","misalignment":{"steer":{"message":"halt"}}}}`), 403, "misalignment.steer.message", "halt"},
		{harness.Events(`{"error":{"code":"misalignment_policy_violation","message":"no"}}`), 403, "code", "misalignment_policy_violation"},
		{harness.Events(`{"error":{"code":"bio_policy","type":"server_error","message":"no"}}`), 400, "code", "bio_policy"},
		{harness.Events(`{"error":{"code":"invalid_image","message":"no"}}`), 400, "code", "invalid_image"},
		{harness.Events(`{"error":{"type":"api_error","message":"Output blocked by content filtering policy"}}`), 400, "message", "Output blocked by content filtering policy"},
		{harness.JSON(400, `{"error":{"code":"content_filter","message":"no","innererror":{"violence":{"filtered":true}}}}`), 400, "innererror", `{"violence":{"filtered":true}}`},
		{harness.JSON(403, `{"error":{"code":403,"message":"no","metadata":{"reasons":["\u0070rovider-secret"]}}}`), 403, "metadata.reasons.0", "[redacted]"},
		{harness.JSON(200, `{"choices":[{"message":{"content":""},"error":{"code":403,"message":"no","metadata":{"error_type":"refusal"}}}]}`), 403, "metadata.error_type", "refusal"},
	}
	inEveryDialect(t, func(t *testing.T, ask func(*harness.Gateway, string) *harness.Reply) {
		g, up := serve(t, withFallback, func(w http.ResponseWriter, seen *harness.Seen) { stops[seen.Number%len(stops)].answer(w, seen) })
		for _, stop := range stops {
			ask(g, "").Want(stop.status, "error."+stop.path, stop.want, "header:x-should-retry", "false")
		}
		if calls := callsTo(up, "first"); calls != len(stops) || len(up.Seen()) != calls {
			t.Errorf("the model had %d of %d calls", calls, len(up.Seen()))
		}
	})
}

func TestAFailureInsideAChoiceIsNoSuccess(t *testing.T) {
	t.Parallel()
	for _, choice := range []string{`"error":{"code":502,"message":"gone"}`, `"finish_reason":"server_timeout"`} {
		g, _ := serve(t, withFallback, harness.JSON(200, `{"choices":[{"message":{"content":"Hel"},`+choice+`}]}`), saysHello)
		g.Chat(question("first", "go", "")).Want(200, replyText, "Hello", "header:x-gateway-model", "second")
	}
}

// refusing answers 400 to a request that has the parameter.
func refusing(parameter, refusal string, otherwise harness.Answer) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		if seen.JSON.Get(parameter).Exists() {
			harness.JSON(400, refusal)(w, seen)
			return
		}
		otherwise(w, seen)
	}
}

func unsupported(parameter string) string {
	return fmt.Sprintf(`{"error":{"code":"unsupported_parameter","param":%q,"message":"Unsupported parameter: '%[1]s' is not supported with this model."}}`, parameter)
}

const firstAlone = "models: [{name: first, provider: up, price: {input: 1, output: 2}}]\nretry: {max_attempts: 1}\n"

func TestARefusedParameterIsLearntOnce(t *testing.T) {
	t.Parallel()
	inEveryDialect(t, func(t *testing.T, ask func(*harness.Gateway, string) *harness.Reply) {
		g, _ := serve(t, firstAlone, refusing("temperature", unsupported("temperature"), refusing("top_p", unsupported("top_p"), saysHello)))
		for _, attempts := range []string{"3", "1"} {
			ask(g, `,"temperature":0.5,"top_p":0.5`).Want(200, "header:x-gateway-attempts", attempts, "header:x-gateway-adjusted", "temperature=dropped, top_p=dropped")
		}
		ask(g, "").Want(200, "header:x-gateway-adjusted", "")
	})
}

func TestWhatARefusalTeaches(t *testing.T) {
	t.Parallel()
	const remembered, forOneCall, nothing = "remembered", "for one call", "nothing"
	says := func(message string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, message) }
	tests := []struct{ parameter, fields, refusal, want string }{
		{"prompt_cache_key", `"prompt_cache_key":"k"`, says("Unrecognized request argument supplied: prompt_cache_key"), remembered},
		{"presence_penalty", `"presence_penalty":1`, says("Model grok-4 does not support parameter presencePenalty."), remembered},
		{"presence_penalty", `"presence_penalty":1`, says("Penalty is not enabled for this model"), remembered},
		{"logit_bias", `"logit_bias":{"1":1}`, says("property 'logit_bias' is unsupported"), remembered},
		{"user", `"user":"u"`, `{"detail":[{"type":"extra_forbidden","loc":["body","user"],"msg":"Extra inputs are not permitted"}]}`, remembered},
		{"top_p", `"top_p":0.5`, says("top_p is not supported when tools are given"), forOneCall},
		{"top_p", `"top_p":0.5,"provider":{"only":["x"]}`, unsupported("top_p"), forOneCall},
		{"user", `"user":"Unknown parameter: user"`, says("'Unknown parameter: user' is no name"), forOneCall},
		{"temperature", `"temperature":0.2`, `{"error":{"code":"unsupported_value","param":"temperature","message":"Unsupported value: 'temperature' does not support 0.2"}}`, nothing},
		{"top_p", `"top_p":0.5`, `{"error":{"code":"unsupported_parameter","param":"top_p","message":"top_p must be at least 0.9"}}`, nothing},
		{"seed", `"seed":-7`, `{"error":{"code":"unsupported_parameter","param":"seed","message":"A seed of -7 is not supported."}}`, nothing},
		{"temperature", `"temperature":1.7`, says("temperature is not supported above 1"), nothing},
		{"temperature", `"temperature":2`, says("Unsupported parameter: temperature=2.0"), nothing},
		{"seed", `"seed":-7`, says("A negative seed is not supported"), nothing},
		{"top_p", `"top_p":0.5`, says("top_p is not supported for streaming"), forOneCall},
		{"verbosity", `"verbosity":"max"`, says("This verbosity is not supported. Use low or high."), forOneCall},
		{"verbosity", `"verbosity":"verbosity"`, says("'verbosity' is not supported"), nothing},
		{"max_tokens", `"max_tokens":5`, unsupported("max_tokens"), nothing},
		{"n", `"n":2`, unsupported("n"), nothing},
		{"store", `"store":false`, unsupported("store"), nothing},
		{"stop", `"stop":"x","logprobs":true`, unsupported("stop"), nothing},
	}
	answers := map[string]harness.Answer{}
	for i, tt := range tests {
		answers[fmt.Sprint("m", i)] = refusing(tt.parameter, tt.refusal, saysHello)
	}
	g, _ := serve(t, "", byField("model", answers))
	for i, tt := range tests {
		body := question(fmt.Sprint("up/m", i), "go", ","+tt.fields)
		first, second := g.Chat(body), g.Chat(body)
		got := fmt.Sprint(first.Status, first.Header["X-Gateway-Attempts"], second.Header["X-Gateway-Attempts"])
		if want := map[string]string{remembered: "200 [2] [1]", forOneCall: "200 [2] [2]", nothing: "400 [1] [1]"}[tt.want]; got != want {
			t.Errorf("%s with %s: got %s, want %s", tt.refusal, tt.fields, got, want)
		}
	}
}

func TestARefusalThatEchoesThePromptHoldsForNobodyElse(t *testing.T) {
	t.Parallel()
	const words = "Unsupported parameter: temperature"
	g, up := serve(t, oneModel, harness.JSON(400, `{"error":{"message":"bad sampling in {'content': '`+words+`'}"}}`), saysHello)
	g.Chat(question("m", words, `,"temperature":9`)).Want(200)
	g.Chat(question("m", "go", `,"temperature":0`)).Want(200)
	if !lastSeen(up).JSON.Get("temperature").Exists() {
		t.Error("another caller lost its temperature")
	}
}

func TestARefusalWhileReasoningDoesNotHoldWithout(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel, harness.JSON(400, unsupported("temperature")), saysHello)
	g.Chat(question("m", "go", `,"temperature":0,"reasoning_effort":"high"`)).Want(200)
	g.Chat(question("m", "go", `,"temperature":0,"reasoning_effort":"none"`)).Want(200)
	if !lastSeen(up).JSON.Get("temperature").Exists() {
		t.Error("another caller lost its temperature")
	}
}

func TestTheGatewayEnforcesARefusedStop(t *testing.T) {
	t.Parallel()
	pieces := func(texts ...string) harness.Answer {
		var events []string
		for _, text := range texts {
			events = append(events, `{"id":"c1","choices":[{"index":0,"delta":{"content":"`+text+`"}}]}`)
		}
		return harness.Events(events...)
	}
	ends := harness.Events(`{"id":"c1","choices":[{"index":0,"delta":{},"finish_reason":"length"}]}`, usageChunk, "[DONE]")
	g, _ := serve(t, oneModel, refusing("stop", unsupported("stop"), byQuestion(map[string]harness.Answer{
		"split": harness.Steps(pieces("one E", `two \u0045`, `\n\ud83d`, `\ude00 three`, "four"), ends),
		"whole": harness.JSON(200, `{"choices":[{"message":{"content":"one Etwo E\n😀 three"},"finish_reason":"length"}],"usage":{"prompt_tokens":10,"completion_tokens":5}}`),
		"hangs": harness.Steps(pieces(`one Etwo E\n😀`), harness.Until(nil)),
		"two":   harness.JSON(200, `{"choices":[{"index":0,"message":{"content":"E\n😀"}},{"index":1,"message":{"content":"b E"},"finish_reason":"length"}]}`),
		"never": harness.Steps(pieces("one ", `E\n`), ends),
		"cut":   harness.Steps(pieces(`one Etwo E\n😀`), harness.Events("not JSON")),
	})))
	const stop, messagesStop = `,"stop":["","E\n😀"]`, `,"max_tokens":50,"stop_sequences":["E\n😀"]`
	for _, name := range []string{"split", "whole"} {
		g.Chat(question("m", name, stop)).Want(200, replyText, "one Etwo ", "choices.0.finish_reason", "stop", "usage.completion_tokens", "5",
			"header:x-gateway-adjusted", "stop=dropped, stop=enforced")
		g.Post("/v1/messages", question("m", name, messagesStop)).Want(200, "content.0.text", "one Etwo ", "stop_reason", "stop_sequence", "stop_sequence", "E\n😀")
		reply := g.Post("/v1/messages", question("m", name, messagesStop+streamed))
		if reply.Joined("delta.text") != "one Etwo " || reply.Joined("delta.stop_reason") != "stop_sequence" || reply.Joined("usage.output_tokens") != "5" {
			t.Errorf("%s: %s", name, reply.Body)
		}
	}
	g.Chat(question("m", "two", stop+`,"n":2`)).Want(200, "choices.#.message.content", `["","b E"]`, "choices.#.finish_reason", `["stop","length"]`)
	for name, want := range map[string]string{"split": "one Etwo stop", "whole": "one Etwo stop", "cut": "one Etwo stop", "hangs": "one Etwo stop", "never": "one E\nlength"} {
		reply := g.Chat(question("m", name, stop+streamed))
		if got := reply.Joined("choices.0.delta.content") + reply.Joined("choices.0.finish_reason"); got != want {
			t.Errorf("%s: got %q in %s", name, got, reply.Body)
		}
	}
}

func TestStopHoldsWhereItIsKnownThatItCannotBeSent(t *testing.T) {
	t.Parallel()
	g, upstreams := serveMatrix(t, "", fake.Says("one END two"))
	for model, stops := range map[string]string{"openai-chat": `["END"]`, "gemini": `["1","2","3","4","5","END"]`} {
		g.Chat(question(model, "go", `,"stop":`+stops)).Want(200, replyText, "one ", "header:x-gateway-attempts", "1")
		if sent := lastSeen(upstreams[model]).JSON.Raw; strings.Contains(sent, "END") {
			t.Errorf("%s was sent %s", model, sent)
		}
	}
	g.Chat(question("openai-responses", "go", `,"stop":"END","reasoning_effort":"low","tools":[{"type":"function","function":{"name":"now"}}]`)).Want(200, replyText, "one ")
}

func TestACallThatTimesOutAtTheProviderIsTriedTwiceAndBilled(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, "models: [{name: first, provider: up, price: {input: 1, output: 2}, fallbacks: [second]}, {name: second, provider: up, price: {input: 1, output: 2}}]\n"+
		"retry: {base_delay: 1ms}\ntimeouts: {idle: 1s}", harness.Until(nil))
	reply := g.Chat(question("first", "go", "")).Want(504, "header:x-gateway-attempts", "2", "header:x-should-retry", "false")
	if record := g.Record(reply.Header); !record.Get("estimated").Bool() || record.Get("cost_usd").Float() <= 0 {
		t.Errorf("the record is %s", record.Body)
	}
}

func TestATimeoutAtTheProvidersProxyIsTriedTwiceAndBilled(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, "models: [{name: m, provider: up, price: {input: 1, output: 2}}]\nretry: {base_delay: 1ms}", harness.JSON(524, "<html>"))
	reply := g.Chat(question("m", "go", "")).Want(502, "header:x-gateway-attempts", "2", "header:x-should-retry", "false")
	if record := g.Record(reply.Header); !record.Get("estimated").Bool() || record.Get("cost_usd").Float() <= 0 {
		t.Errorf("the record is %s", record.Body)
	}
}

func TestARequestAboveAnAccountsWholeLimitIsSentOnce(t *testing.T) {
	t.Parallel()
	limited := func(demand string) harness.Answer {
		return harness.JSON(429, `{"error":{"code":"rate_limit_exceeded","message":"`+demand+`"}}`)
	}
	tooLarge := limited("Request too large for m in organization o on tokens per min (TPM): Limit 30000, Requested 41000.")
	g, _ := serve(t, oneModel+"retry: {base_delay: 1ms}", tooLarge, limited("Rate limit reached: Limit 30000, Used 29000, Requested 4000."), saysHello)
	g.Chat(question("m", "go", "")).Want(400, "error.code", "request_exceeds_limit", "header:x-gateway-attempts", "1")
	g.Chat(question("m", "go", "")).Want(200, "header:x-gateway-attempts", "2")
	g, _ = serve(t, withFallback, tooLarge, saysHello)
	g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-model", "second")
}

func TestAFullWindowIsKnownHoweverItIsWorded(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel, func(w http.ResponseWriter, seen *harness.Seen) {
		harness.JSON(400, `{"error":{"message":`+seen.JSON.Get("messages.0.content").Raw+`}}`)(w, seen)
	})
	const moonshot = "Invalid request: Your request exceeded model token limit: 262144 (requested: 270000)"
	for _, words := range []string{
		moonshot, "Input is too long for requested model.", "Range of input length should be [1, 30720]", "Prompt exceeds max length",
		"prompt token count of 9 exceeds the limit of 8", "The input (9 tokens) is longer than the model's context length (8 tokens).",
		"Please reduce the length of the messages or completion.", "`inputs` tokens + `max_new_tokens` must be <= 8",
	} {
		g.Chat(question("m", words, "")).Want(400, "error.code", "context_length_exceeded")
	}
	g.Chat(question("m", "max_tokens is too large: 9. This model supports at most 8 completion tokens", "")).Want(400, "error.code", "")
	g.Post("/v1/messages", question("m", moonshot, `,"max_tokens":5`)).Want(400, "error.message", "prompt is too long: 270000 tokens > 262144 maximum")
}

func TestToolSchemasAreFittedToTheTarget(t *testing.T) {
	t.Parallel()
	g, upstreams := serveMatrix(t, "", fake.Says("Hello"))
	for model, path := range map[string]string{"openai-chat": "tools.0.function.", "openai-responses": "tools.0."} {
		for schema, want := range map[string]string{
			`{"type":"object"}`: `{"type":"object","properties":{}}`,
			`{"type":"object","properties":{"a":{"type":"array"}}}`:              `{"type":"object","properties":{"a":{"type":"array","items":{}}}}`,
			`{"type":"object","anyOf":[{"properties":{"a":{"type":"string"}}}]}`: `{"type":"object","properties":{"a":{"type":"string"}}}`,
		} {
			g.Post("/v1/messages", question(model, "go", `,"max_tokens":50,"tools":[{"name":"now","strict":true,"input_schema":`+schema+`}]`)).Want(200)
			if sent := lastSeen(upstreams[model]).JSON; sent.Get(path+"parameters").Raw != want || sent.Get(path+"strict").Bool() {
				t.Errorf("%s was sent %s", model, sent.Get("tools"))
			}
		}
	}
	for schema, strict := range map[string]int{
		`{"properties":{"a":{"type":"string"}},"required":["a"]}`:          20,
		`{"properties":{"a":{"type":"string"},"b":{"type":"string"}}}`:     12,
		`{"properties":{"a":{"type":["string","null"]}},"required":["a"]}`: 16,
	} {
		var tools []string
		for i := range 30 {
			tools = append(tools, fmt.Sprintf(`{"type":"function","function":{"name":"t%d","strict":true,"parameters":%s}}`, i, schema))
		}
		reply := g.Chat(question("anthropic-budget", "go", `,"tools":[`+strings.Join(tools, ",")+`]`)).Want(200)
		sent := lastSeen(upstreams["anthropic-budget"]).JSON.Get("tools")
		if strings.Count(sent.Raw, `"strict":true`) != strict || len(sent.Array()) != 30 || !strings.Contains(reply.Header.Get("X-Gateway-Adjusted"), "not_strict") {
			t.Errorf("with %q, the provider was sent %s", reply.Header.Get("X-Gateway-Adjusted"), sent)
		}
	}
}
