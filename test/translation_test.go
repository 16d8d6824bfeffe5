package test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	adjustedHeader = "header:x-gateway-adjusted"
	jpegData       = "/9j/4AAQSkZJRgABAQAAAQABAAD/2Q=="
	mislabelled    = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + jpegData + `"}}`
	claudeStock    = `,"tools":[{"name":"stock","input_schema":{"type":"object"}}]`
)

// afterStock is a Messages request that ends with a tool's result, and then more blocks.
func afterStock(result, more string) string {
	return `{"model":"m","max_tokens":50,"messages":[{"role":"user","content":"Go."},
		{"role":"assistant","content":[{"type":"tool_use","id":"toolu_1","name":"stock","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_1","content":` + result + `}` + more + `]}]` + claudeStock + `}`
}

func upstreamModel(name string) string {
	return fmt.Sprintf("models: [{name: m, provider: up, upstream_model: %q}]", name)
}

func serveStrictClaude(t *testing.T) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, fake.Anthropic(fake.Says("Hi")))
	return harness.Start(t, "providers: [{name: up, type: anthropic, base_url: %q, api_key: %s}]\n%s", up.URL+"/v1", fake.APIKey, oneModel), up
}

func wantSent(t *testing.T, up *harness.Upstream, path, want string) {
	t.Helper()
	if got := lastSeen(up).JSON.Get(path).String(); got != want {
		t.Errorf("%s was sent as %s, want %s", path, got, want)
	}
}

func wantNamed(t *testing.T, adjusted string, notes ...string) {
	t.Helper()
	for _, note := range notes {
		if !slices.Contains(strings.Split(adjusted, ", "), note) {
			t.Errorf("%q does not name %s", adjusted, note)
		}
	}
}

func TestOnlyAnthropicGetsClaudeCodesBillingLine(t *testing.T) {
	const line = "x-anthropic-billing-header: cc_version=2.1; cch=1a2b3;"
	g, up := serve(t, oneModel, saysHello)
	claude, claudeUp := serveStrictClaude(t)
	for _, system := range []string{`[{"type":"text","text":"` + line + `"},{"type":"text","text":"Count."}]`, `"` + line + `\n\nCount."`} {
		body := question("m", "go", `,"max_tokens":50,"system":`+system)
		g.Post("/v1/messages", body).Want(200, adjustedHeader, "system.billing_header=dropped")
		wantSent(t, up, "messages.0.content", "Count.")
		claude.Post("/v1/messages", body).Want(200)
		wantSent(t, claudeUp, "[system]", "["+system+"]")
	}
}

func TestAPicturesBytesDecideItsType(t *testing.T) {
	g, up := serveStrictClaude(t)
	for _, data := range []string{jpegData, strings.ReplaceAll(jpegData, "/", `\/`)} {
		g.Chat(`{"model":"m","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,`+data+`"}}]}]}`).
			Want(200, adjustedHeader, "media_type=corrected")
		wantSent(t, up, "messages.0.content.0.source.data", jpegData)
	}
	g.Post("/v1/messages", afterStock("["+mislabelled+"]", "")).Want(200, adjustedHeader, "cache_control=added, media_type=corrected")
}

func TestSystemMessagesSuitATemplateThatTakesOne(t *testing.T) {
	const history = `[{"role":"developer","content":"B"},{"role":"user","content":"Go."},{"role":"assistant","content":"Done."},{"role":"developer","content":"C"}]`
	for _, model := range []string{"Qwen/Qwen3.5-27B", "in-house"} {
		g, up, _ := serveFake(t, "compatible", upstreamModel(model), fake.Qwen(fake.Says("Hi")))
		g.Post("/v1/responses", `{"model":"m","instructions":"A","input":`+history+`}`).Want(200, adjustedHeader, "system=joined, system=user_text")
		wantSent(t, up, "messages.#.[role,content]", `[["system","A\n\nB"],["user","Go."],["assistant","Done."],["user","C"]]`)
		g.Chat(`{"model":"m","messages":`+history+`}`).Want(200, adjustedHeader, "developer=system, system=user_text")
	}
}

func TestMistralGetsNoUserMessageAfterATools(t *testing.T) {
	unknown, _, _ := serveFake(t, "compatible", "models: [{name: m, provider: up, quirks: {nine_character_ids: true}}]", fake.Mistral(fake.Says("Hi")))
	unknown.Post("/v1/messages", afterStock(`"4"`, `,{"type":"text","text":"Briefly."}`)).Want(200, "header:x-gateway-attempts", "2")

	g, up, _ := serveFake(t, "compatible", upstreamModel("mistral-medium-latest"), fake.Mistral(fake.Says("Hi")))
	for _, body := range []string{afterStock(`"4"`, `,{"type":"text","text":"Briefly."}`), afterStock("["+mislabelled+"]", "")} {
		wantNamed(t, g.Post("/v1/messages", body).Want(200).Header.Get("X-Gateway-Adjusted"), "assistant_message=supplied")
		wantSent(t, up, "messages.#.role", `["user","assistant","tool","assistant","user"]`)
	}
}

func TestAToolsPictureIsLeftOutOnlyWhereNoCandidateReadsIt(t *testing.T) {
	g, up := serve(t, `models: [{name: m, provider: up, quirks: {no_images: true}}, {name: eyes, provider: up},
		{name: backed, provider: up, quirks: {no_images: true}, fallbacks: [eyes]}]`, saysHello)
	body := afterStock("["+mislabelled+"]", "")
	g.Post("/v1/messages", body).Want(200, adjustedHeader, "tool_result.media=left_out")
	wantSent(t, up, "messages.2.content", "[An image was left out: this model cannot read images.]")
	g.Post("/v1/messages", strings.Replace(body, `"m"`, `"backed"`, 1)).Want(200, "header:x-gateway-model", "eyes")
	g.Post("/v1/messages", afterStock(`"4"`, ","+mislabelled)).Want(400)
}

func TestDeepSeekGetsReasoningOnEveryAssistantMessage(t *testing.T) {
	g, up, _ := serveFake(t, "deepseek", upstreamModel("deepseek-v4-pro"), fake.DeepSeek(fake.Says("Hi")))
	const history = `{"model":"m","max_tokens":50,"messages":[{"role":"user","content":"a"},{"role":"assistant","content":%s},
		{"role":"user","content":"c"},{"role":"assistant","content":"d"},{"role":"user","content":"e"}]%s}`
	g.Chat(fmt.Sprintf(history, `"b","reasoning_content":"hm"`, `,"tools":[{"type":"function","function":{"name":"stock"}}]`)).Want(200)
	wantSent(t, up, "messages.#.reasoning_content", `["hm",""]`)
	g.Post("/v1/messages", fmt.Sprintf(history, `[{"type":"thinking","thinking":"hm","signature":""},{"type":"text","text":"b"}]`, claudeStock)).Want(200, adjustedHeader, "")
	wantSent(t, up, "messages.#.reasoning_content", `["hm",""]`)
}

func TestStreamedCallsAreMended(t *testing.T) {
	piece := func(index int, id, name, arguments string) string {
		return fmt.Sprintf(`{"id":"c1","choices":[{"index":0,"delta":{"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q,"arguments":%q}}]}}]}`, index, id, name, arguments)
	}
	const sku, one = `{"sku":"A"}`, `stock{"sku":"A"}`
	cases := map[string]struct {
		frames []string
		want   string
	}{
		"placeholder":      {[]string{piece(0, "c1", "stock", "{}"), piece(0, "", "", sku), stopChunk}, one},
		"repeated head":    {[]string{piece(0, "c1", "stock", "{}"), piece(0, "c1", "stock", sku), stopChunk}, one},
		"no arguments":     {[]string{piece(0, "c1", "stock", "{}"), piece(0, "", "", ""), stopChunk}, "stock{}"},
		"two placeholders": {[]string{piece(0, "c1", "stock", "{}"), piece(1, "c2", "now", "{}"), piece(0, "", "", sku), stopChunk}, one + "now{}"},
		"split name":       {[]string{piece(0, "c1", "st", ""), piece(0, "", "o", ""), piece(0, "c1", "ck", sku), stopChunk}, one},
		"growing name":     {[]string{piece(0, "c1", "st", ""), piece(0, "", "stock", sku), stopChunk}, one},
		"longer name":      {[]string{piece(0, "c1", "stock", ""), piece(0, "", "_all", ""), stopChunk}, "stock_all{}"},
		"two names":        {[]string{piece(0, "", "stock", ""), piece(0, "", "now", ""), stopChunk}, "stock{}now{}"},
		"after stop":       {[]string{helloChunk, stopChunk, piece(0, "c1", "stock", ""), piece(0, "", "", sku[:4]), piece(0, "", "", sku[4:])}, one},
		"between stops":    {[]string{helloChunk, stopChunk, piece(0, "c1", "stock", sku), stopChunk, usageChunk}, one},
	}
	answers := map[string]harness.Answer{}
	for name, tt := range cases {
		answers[name] = harness.Events(tt.frames...)
	}
	g, _ := serve(t, oneModel, byQuestion(answers))
	tools := func(format string) string {
		return streamed + `,"max_tokens":50,"tools":[` + fmt.Sprintf(format+","+format+","+format, "stock", "stock_all", "now") + "]"
	}
	for name, tt := range cases {
		reply, got := g.Chat(question("m", name, tools(`{"type":"function","function":{"name":%q}}`))), ""
		for _, event := range reply.Events() {
			for _, call := range event.Get("choices.0.delta.tool_calls").Array() {
				got += call.Get("function.name").Str + call.Get("function.arguments").Str
			}
		}
		if got != tt.want || reply.Joined("choices.0.finish_reason") != "tool_calls" {
			t.Errorf("%s: got %s in %s", name, got, reply.Body)
		}
		reply, got = g.Post("/v1/messages", question("m", name, tools(`{"name":%q,"input_schema":{"type":"object"}}`))), ""
		for _, event := range reply.Events() {
			got += event.Get("content_block.name").Str + event.Get("delta.partial_json").Str
		}
		if got != tt.want || reply.Joined("delta.stop_reason") != "tool_use" {
			t.Errorf("%s, as Messages: got %s in %s", name, got, reply.Body)
		}
	}
}

func TestARepliesFirstBytesSayWhetherItIsAStream(t *testing.T) {
	events := "data: " + helloChunk + "\n\ndata: " + stopChunk + "\n\n"
	answers := map[string]harness.Answer{
		"as JSON":   harness.JSON(200, events),
		"as text":   harness.JSON(200, "\uFEFF"+strings.Repeat("\n", 100)+": wait\n\n"+events, "Content-Type", "text/plain"),
		"bare CR":   harness.JSON(200, strings.ReplaceAll(events, "\n", "\r"), "Content-Type", "text/event-stream"),
		"as events": harness.JSON(200, ` {"choices":[{"message":{"content":"Hello"}}]}`, "Content-Type", "text/event-stream"),
	}
	g, _ := serve(t, oneModel, byQuestion(answers))
	for name := range answers {
		reply := g.Chat(question("m", name, streamed)).Want(200, "header:x-gateway-attempts", "1")
		if reply.Joined("choices.0.delta.content") != "Hello" {
			t.Errorf("%s: %s", name, reply.Body)
		}
		g.Chat(question("m", name, "")).Want(200, "choices.0.message.content", "Hello")
	}
}

func TestMessageStartEstimatesThePrompt(t *testing.T) {
	g, _ := serve(t, oneModel, streamsHello)
	reply := g.Post("/v1/messages", question("m", strings.Repeat("word", 1000), streamed+`,"max_tokens":50`))
	if start, end := reply.Joined("message.usage.input_tokens"), reply.Joined("usage.input_tokens"); start != "1004" || end != "10" {
		t.Errorf("the prompt has %s tokens at the start and %s at the end", start, end)
	}
}

func TestPhaseOutlivesARebuiltTurn(t *testing.T) {
	message := func(phase, text string) string {
		return fmt.Sprintf(`{"type":"message","role":"assistant","phase":%q,"content":[{"type":"output_text","text":%q}]}`, phase, text)
	}
	const call = `{"type":"function_call","call_id":"call_abcdefghij","name":"stock","arguments":"{}"}`
	output := message("commentary", "Wait.") + "," + message("final_answer", "Four.") + "," + call
	g, up, _ := serveFake(t, "openai", "models: [{name: m, provider: up, api: responses}]\npolicy: {response_cache: {ttl: 1h}}",
		harness.JSON(200, `{"id":"r","status":"completed","output":[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"},`+output+`]}`))
	const phases = `["commentary","final_answer"]`
	for _, cache := range []string{"miss", "hit"} {
		g.Post("/v1/responses", `{"model":"m","input":"Go.","tools":[{"type":"function","name":"stock"}]}`).Want(200, "header:x-gateway-cache", cache, "output.#.phase", phases)
	}
	g.Post("/v1/responses", `{"model":"m","input":[{"role":"user","content":"Go."},`+output+`,
		{"type":"function_call_output","call_id":"call_abcdefghij","output":"4"}]}`).Want(200)
	wantSent(t, up, "[input.1.encrypted_content,input.#.phase]", `["e",`+phases+`]`)
}

func TestGeminiEmbeddingsAreSplit(t *testing.T) {
	inputs := make([]string, 250)
	for i := range inputs {
		inputs[i] = `"` + strings.Repeat("word", i+1) + `"`
	}
	input, gemini := "["+strings.Join(inputs, ",")+"]", fake.Gemini(nil)
	g, up, _ := serveFake(t, "gemini", "models: [{name: e, provider: up, price: {input: 1, output: 0}}]\nkeys: [{name: k, key: any-key, limits: {rpm: 2, max_wait: 0s}}]",
		func(w http.ResponseWriter, seen *harness.Seen) {
			if seen.Number == 4 {
				harness.JSON(400, `{"error":{"message":"no"}}`)(w, seen)
			} else {
				gemini(w, seen)
			}
		})
	reply := embed(g, "e", input, "").Want(200, "data.#", "250", adjustedHeader, "input=split", "usage.prompt_tokens", "31387", "usage.cost", "0.031387")
	for i, vector := range reply.Get("data").Array() {
		if vector.Get("index").Int() != int64(i) || vector.Get("embedding.0").Int() != int64(4*(i+1)) {
			t.Fatalf("vector %d is %s", i, vector)
		}
	}
	g.Record(embed(g, "e", input, "").Want(400).Header).Want(200, "cost_usd", "0.005054")
	if calls := len(up.Seen()); calls != 5 {
		t.Errorf("%d calls were made", calls)
	}
}

func TestWhatARequestLosesIsNamed(t *testing.T) {
	g, up, _ := serveFake(t, "gemini", oneModel, fake.Gemini(fake.Says("Hi")))
	for path, tt := range map[string]struct{ body, notes string }{
		"/v1/chat/completions": {`"messages":[{"role":"user","name":"ann","content":[{"type":"image_url","image_url":{"url":"https://a.example/b.png","detail":"low"}}]},
			{"role":"assistant","refusal":"No.","audio":{"id":"a"},"annotations":[]},{"role":"user","content":"b"}]`,
			"messages.name=dropped, image.detail=dropped, messages.audio=dropped"},
		"/v1/messages": {`"max_tokens":50,"messages":[{"role":"user","content":"a"},{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":"s"},
			{"type":"text","text":"No.","citations":[{"type":"char_location"}],"cache_control":{"type":"ephemeral"}}]},{"role":"user","content":"b"}],
			"tools":[{"name":"stock","input_schema":{"type":"object"},"input_examples":[{}]}]`,
			"thinking=dropped, content.citations=dropped, cache_control=dropped, tools.input_examples=dropped"},
		"/v1/responses": {`"input":[{"role":"user","content":"a"},{"role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"No.",
			"annotations":[{"type":"url_citation"}]}]},{"role":"user","content":"b"}]`, "messages.phase=dropped, content.annotations=dropped"},
	} {
		g.Post(path, `{"model":"m",`+tt.body+`}`).Want(200, adjustedHeader, tt.notes)
		wantSent(t, up, "contents.1.parts.0.text", "No.")
	}
}

func TestWhatAReplyLosesIsNamed(t *testing.T) {
	const cited = `{"id":"c1","choices":[{"index":0,"delta":{"annotations":[{"type":"url_citation"}]}}]}`
	g, _ := serve(t, oneModel, harness.Events(helloChunk, cited, stopChunk))
	if reply := g.Chat(question("m", "go", streamed)); reply.Joined("gateway") != "" || !strings.Contains(reply.Body, "url_citation") {
		t.Errorf("a relayed reply is %s", reply.Body)
	}
	wantNamed(t, g.Post("/v1/messages", question("m", "go", streamed+`,"max_tokens":50`)).Joined("gateway.adjusted"), "reply.annotations=dropped")

	claude, _, _ := serveFake(t, "anthropic", oneModel, harness.JSON(200, `{"id":"m","stop_reason":"pause_turn","content":[
		{"type":"server_tool_use","id":"s","name":"web_search","input":{}},{"type":"text","text":"Hi","citations":[{"type":"char_location"}]}]}`))
	claude.Chat(question("m", "go", "")).Want(200, adjustedHeader, "reply.citations=dropped, reply.server_tool_use=dropped, reply.pause_turn=length")
	claude.Post("/v1/messages", question("m", "go", `,"max_tokens":50`)).Want(200, adjustedHeader, "")
}

func TestLiteLLMCatchAllBecomesTheMakersProviders(t *testing.T) {
	sh := shell{t, t.TempDir(), nil}
	sh.write("litellm.yaml", `model_list: [{model_name: "*", litellm_params: {model: "*"}}]`)
	imported := sh.run(0, "import", "litellm", "litellm.yaml").says("${OPENAI_API_KEY:-}", "${ANTHROPIC_API_KEY:-}", "becomes the providers openai, anthropic")
	sh.write("gateway.yaml", imported.out)
	sh.configured(0, "check")
}
