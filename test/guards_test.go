package test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	guardedMail = "ann.lee@northwind.io"
	// guardedNote needs escaping in JSON.
	guardedNote = "«say \"hi\"\nnow»"
	// privateGuard takes an action.
	privateGuard = "guards: [{name: private, detect: [email], patterns: [{name: note, regex: '(?s)«.*?»'}], action: %s}]\n"
	guardsAll    = "policy: {guards: [private]}\n"
)

var (
	masksPrivate   = fmt.Sprintf(privateGuard, "mask")
	anyPlaceholder = regexp.MustCompile(`[A-Z]+_[0-9a-f]{12}`)
)

func wantNoValue(t *testing.T, where, text string) {
	t.Helper()
	if strings.Contains(text, "northwind") || strings.Contains(text, "«") {
		t.Errorf("%s holds a value: %s", where, text)
	}
}

func wantNoValueSent(t *testing.T, up *harness.Upstream) {
	t.Helper()
	for _, seen := range up.Seen() {
		wantNoValue(t, "a request upstream", fmt.Sprint(seen.Text, seen.Header, seen.URL))
	}
}

func placeholdersSent(seen *harness.Seen) string {
	return strings.Join(anyPlaceholder.FindAllString(seen.Text, -1), " ")
}

func repeatsPlaceholders(c *fake.Conversation) fake.Turn {
	return fake.Turn{Text: placeholdersSent(c.Seen)}
}

func TestMaskedValuesComeBackInEveryDialectFromEveryProvider(t *testing.T) {
	t.Parallel()
	g, upstreams := serveMatrix(t, masksPrivate+guardsAll, func(c *fake.Conversation) fake.Turn {
		found := anyPlaceholder.FindAllString(c.Said[0], -1)
		return fake.Turn{Text: "To " + found[0] + ". E", Calls: []fake.Call{{Name: "send", Arguments: fmt.Sprintf(`{"note":%q}`, found[1])}}}
	})
	const schema = `{"type":"object","properties":{"note":{"type":"string"}}}`
	// The paths lead to the text and to the arguments: of a whole reply, then of a stream.
	dialects := []struct {
		path, body string
		paths      [2][2]string
	}{
		{"/v1/chat/completions", `{"model":"MODEL","stream":STREAM,"messages":[{"role":"user","content":%q}],"tools":[{"type":"function","function":{"name":"send","parameters":%s}}]}`,
			[2][2]string{{"choices.0.message.content", "choices.0.message.tool_calls.0.function.arguments"}, {"choices.0.delta.content", "choices.0.delta.tool_calls.0.function.arguments"}}},
		{"/v1/messages", `{"model":"MODEL","stream":STREAM,"max_tokens":99,"messages":[{"role":"user","content":%q}],"tools":[{"name":"send","input_schema":%s}]}`,
			[2][2]string{{`content.#(type=="text").text`, `content.#(type=="tool_use").input`}, {"delta.text", "delta.partial_json"}}},
		{"/v1/responses", `{"model":"MODEL","stream":STREAM,"input":%q,"tools":[{"type":"function","name":"send","parameters":%s}]}`,
			[2][2]string{{`output.#(type=="message").content.0.text`, `output.#(type=="function_call").arguments`},
				{`[@this].#(type=="response.output_text.delta").delta`, `[@this].#(type=="response.function_call_arguments.delta").delta`}}},
		{"/v1beta/models/MODEL:METHOD", `{"contents":[{"role":"user","parts":[{"text":%q}]}],"tools":[{"functionDeclarations":[{"name":"send","parametersJsonSchema":%s}]}]}`,
			[2][2]string{{"candidates.0.content.parts.#(text).text", "candidates.0.content.parts.#(functionCall).functionCall.args"}, {"candidates.0.content.parts.#(text).text", "candidates.0.content.parts.#(functionCall).functionCall.args"}}},
	}
	for model, up := range upstreams {
		for _, d := range dialects {
			for i, method := range []string{"generateContent", "streamGenerateContent?alt=sse"} {
				fill := strings.NewReplacer("MODEL", model, "STREAM", fmt.Sprint(i == 1), "METHOD", method).Replace
				reply := g.Post(fill(d.path), fmt.Sprintf(fill(d.body), "Send "+guardedMail+" "+guardedNote, schema)).Want(200)
				text, arguments := reply.Get(d.paths[0][0]).String(), reply.Get(d.paths[0][1]).String()
				if i == 1 {
					text, arguments = reply.Joined(d.paths[1][0]), reply.Joined(d.paths[1][1])
				}
				if text != "To "+guardedMail+". E" || gjson.Get(arguments, "note").String() != guardedNote || anyPlaceholder.MatchString(reply.Body) ||
					!strings.Contains(reply.Header.Get("X-Gateway-Adjusted"), "guard.private=masked") {
					t.Errorf("%s from %s gave %q and %q: %s", fill(d.path), model, text, arguments, reply.Body)
				}
			}
		}
		wantNoValueSent(t, up)
	}
}

func TestBoundThinkingSurvivesRestoredHistory(t *testing.T) {
	t.Parallel()
	g, upstreams := serveMatrix(t, masksPrivate+guardsAll, func(c *fake.Conversation) fake.Turn {
		to := anyPlaceholder.FindString(c.Said[0])
		return fake.Turn{Thinking: "Is " + to + " or own@model.io meant?", Text: "Trying own@model.io.", Calls: []fake.Call{{Name: "send", Arguments: `{"to":"` + to + `"}`}}}
	})
	history := fmt.Sprintf(`{"role":"user","content":"Write to %s"}`, guardedMail)
	for range 3 {
		reply := g.Post("/v1/messages", `{"model":"anthropic-bound","max_tokens":4000,"thinking":{"type":"adaptive"},
			"tools":[{"name":"send","input_schema":{"type":"object"}}],"messages":[`+history+`]}`)
		reply.Want(200, "header:x-gateway-attempts", "1", "header:x-gateway-adjusted", "guard.private=masked", "content.2.input.to", guardedMail)
		if thinking := reply.Get("content.0.thinking").String(); !anyPlaceholder.MatchString(thinking) {
			t.Fatalf("the thinking was changed to %q", thinking)
		}
		history += fmt.Sprintf(`,{"role":"assistant","content":%s},{"role":"user","content":[{"type":"tool_result","tool_use_id":%s,"content":"sent to %s"}]}`,
			reply.Get("content").Raw, reply.Get("content.2.id").Raw, guardedMail)
	}
	g.Post("/v1/messages/count_tokens", `{"model":"anthropic-bound","messages":[`+history+`]}`)
	if counted := lastSeen(upstreams["anthropic-bound"]); !strings.HasSuffix(counted.URL.Path, "count_tokens") {
		t.Errorf("the last request was for %s", counted.URL.Path)
	}
	wantNoValueSent(t, upstreams["anthropic-bound"])
}

func TestMaskingCoversEveryOperationAndRecord(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel+masksPrivate+guardsAll+"log: {bodies: true}\nprompts: [{name: p, template: 'Help {{.who}}'}]\n",
		func(w http.ResponseWriter, seen *harness.Seen) {
			harness.JSON(400, `{"error":{"message":"bad: `+anyPlaceholder.FindString(seen.Text)+`"}}`)(w, seen)
		})
	for _, request := range [][2]string{
		{"chat/completions", `"messages":[{"role":"system","content":"V"},{"role":"user","content":"hi"}],"novel":{"x":["V"]}`},
		{"chat/completions", `"messages":[{"role":"user","content":"hi"}],"gateway":{"prompt":"p","variables":{"who":"V"}}`},
		{"chat/completions", `"messages":[{"role":"user","content":"{\"to\":\"ann.lee\\u0040northwind.io\"}"}],"stop":["V"]`},
		{"embeddings", `"input":["a","V"]`}, {"completions", `"prompt":"V"`}, {"rerank", `"query":"q","documents":[{"name":"V"}]`},
		{"audio/speech", `"input":"V","voice":"alloy"`}, {"images/generations", `"prompt":"V"`}, {"moderations", `"input":"V"`},
	} {
		reply := g.Post("/v1/"+request[0]+"?for="+guardedMail, `{"model":"m",`+strings.ReplaceAll(request[1], "V", guardedMail)+"}", "X-Codex-Note", guardedMail)
		if reply.Want(400); !strings.Contains(reply.Body, "bad: "+guardedMail) {
			t.Errorf("%s was answered %s", request, reply.Body)
		}
		record := g.Record(reply.Header).Want(200, "findings.0.guard", "private", "findings.0.kind", "email", "findings.0.action", "mask", "steps.0.type", "guard")
		wantNoValue(t, "a record", record.Body)
	}
	unread := g.Chat(`{"model":"m","messages":[{"role":"` + guardedMail + `"}]}`).Want(400)
	wantNoValue(t, "the record of a bad request", g.Record(unread.Header).Body)
	wantNoValueSent(t, up)
	wantNoValue(t, "the log", g.Log())
}

func TestGuardsAddUpAndPlaceholdersBelongToAKey(t *testing.T) {
	t.Parallel()
	up, hook := harness.NewUpstream(t, fake.OpenAI(repeatsPlaceholders)), harness.NewUpstream(t, harness.JSON(200, "{}"))
	start := func() *harness.Gateway {
		return harness.Start(t, `providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]
`+oneModel+`
guard_secret: a-secret-that-both-of-the-replicas-share
log: {bodies: true}
alerts: [{name: ops, url: %q, events: [guard]}]
guards:
  - {name: private, detect: [email]}
  - {name: staff, patterns: [{name: staff, regex: 'E\d{6}'}], action: block}
  - {name: notes, patterns: [{name: note, regex: '«.*?»'}], action: report}
routes: [{name: auto, tiers: {simple: {models: [m]}}, policy: {guards: [notes]}}]
teams: [{name: shop, policy: {guards: [private]}}]
keys:
  - {name: a, key: key-of-a, team: shop, policy: {guards: [staff], response_cache: {ttl: 1h}}}
  - {name: b, key: key-of-b, team: shop, policy: {guards: []}}
`, up.URL, fake.APIKey, hook.URL)
	}
	g, replica := start(), start()
	ask := func(g *harness.Gateway, key, text string) *harness.Reply {
		return g.Chat(question("auto", text, `,"guardrails":[]`), "Authorization", "Bearer key-of-"+key)
	}
	const content = "choices.0.message.content"
	ask(g, "a", guardedMail).Want(200, content, guardedMail)
	ofA := placeholdersSent(lastSeen(up))
	ask(g, "a", guardedMail).Want(200, content, guardedMail, "header:x-gateway-cache", "hit")
	if ask(replica, "a", guardedMail); placeholdersSent(lastSeen(up)) != ofA {
		t.Error("a replica has another placeholder")
	}
	ask(g, "b", guardedMail+" "+ofA).Want(200, content, guardedMail+" "+ofA)

	blocked := ask(g, "a", "I am E123456").Want(400, "error.code", "blocked_by_guard", "error.message", `the guard "staff" has blocked the request: it found 1 staff`)
	if record := g.Record(blocked.Header); strings.Contains(record.Body, "E123456") || len(up.Seen()) != 3 {
		t.Errorf("a blocked value went on: %s", record.Body)
	}
	reported := ask(g, "b", "E123456 «plans»").Want(200)
	wantNoValue(t, "a record", g.Record(reported.Header).Want(200, "findings.0.action", "report").Body)
	if !strings.Contains(lastSeen(up).Text, "«plans»") || g.Metric(`gateway_guard_findings_total{action="mask",guard="private",kind="email"}`) != 3 {
		t.Error("a reported value was masked, or findings were not counted")
	}
	harness.Eventually(t, "the block is alerted", func() bool {
		return slices.ContainsFunc(hook.Seen(), func(s *harness.Seen) bool { return strings.Contains(s.Text, "staff blocked 1 staff") })
	})
	wantNoValueSent(t, hook)
}

func TestAStoredKeyWithoutItsGuardIsRefused(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel+masksPrivate, saysHello)
	g.Admin("POST", "/admin/keys", `{"name":"k","policy":{"guards":["other"]}}`).Want(400, "error.param", "policy.guards")
	g.Admin("POST", "/admin/keys", `{"name":"k","key":"a-stored-secret-key","policy":{"guards":["private"]}}`).Want(201)
	g.Configure(oneProvider+oneModel, up.URL)
	if reply := g.Admin("POST", "/admin/reload", ""); !strings.Contains(reply.Body, "missing guard") {
		t.Errorf("the reload was answered %s", reply.Body)
	}
	g.Kill()
	g.Run()
	g.Chat(question("m", guardedMail, ""), "Authorization", "Bearer a-stored-secret-key").Want(503, "error.code", "guard_unavailable")
}

func TestOnlyTrustedToolsGetValuesAndHiddenOnesAreRestoredLater(t *testing.T) {
	t.Parallel()
	const boss = "boss@northwind.io"
	tool := harness.NewUpstream(t, harness.JSON(200, `{"boss":"`+boss+`"}`))
	up := harness.NewUpstream(t, fake.OpenAI(func(c *fake.Conversation) fake.Turn {
		to := `{"to":"` + anyPlaceholder.FindString(c.Said[0]) + `"}`
		switch {
		case len(c.Results) == 0:
			return fake.Turn{Calls: []fake.Call{{Name: "send", Arguments: to}, {Name: "search", Arguments: to}}}
		case len(c.Said) == 1:
			return fake.Turn{Text: "Sent, as own@model.io."}
		}
		return fake.Turn{Text: anyPlaceholder.FindString(c.Results[0])}
	}))
	g := harness.Start(t, `providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]
tools: [{name: send, http: {url: "%[3]s/send"}, unmask: true}, {name: search, http: {url: "%[3]s/search"}}]
keys: [{name: a, key: key-of-a, tools: ["*"]}]
log: {bodies: true}
`+oneModel+masksPrivate+guardsAll, up.URL, fake.APIKey, tool.URL)
	g.Key = "key-of-a"
	const request = `{"model":"m","gateway":{"tools":["send","search"]},"messages":[{"role":"user","content":"Tell ` + guardedMail + `"}%s]}`
	first := g.Chat(fmt.Sprintf(request, "")).Want(200)
	for _, seen := range tool.Seen() {
		if to := seen.JSON.Get("to").String(); (to == guardedMail) != (seen.URL.Path == "/send") || len(tool.Seen()) != 2 {
			t.Errorf("%s got %s", seen.URL.Path, to)
		}
	}
	wantNoValue(t, "the record", g.Record(first.Header).Body)
	g.Chat(fmt.Sprintf(request, ","+first.Get("choices.0.message").Raw+`,{"role":"user","content":"Who is the boss?"}`)).Want(200, "choices.0.message.content", boss)
	wantNoValueSent(t, up)
}

func TestSchemasAreCheckedOnValuesAndRepairsAreMasked(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, fake.OpenAI(func(c *fake.Conversation) fake.Turn {
		return fake.Turn{Text: `{"to":"` + anyPlaceholder.FindString(c.Said[0]) + `"}`}
	}))
	g := harness.Start(t, "providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]\npolicy: {guards: [private], structured_output: repair}\n"+oneModel+masksPrivate, up.URL, fake.APIKey)
	ask := func(pattern string) *harness.Reply {
		return g.Chat(question("m", guardedMail, `,"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":{"type":"object","properties":{"to":{"pattern":"`+pattern+`"}}}}}`))
	}
	ask("@").Want(200, "header:x-gateway-attempts", "1", "choices.0.message.content", `{"to":"`+guardedMail+`"}`)
	ask("#").Want(502, "header:x-gateway-attempts", "3")
	wantNoValueSent(t, up)
}

func TestAStoredResponseIsMaskedAgainAndRestored(t *testing.T) {
	t.Parallel()
	g, upstreams := serveMatrix(t, masksPrivate+guardsAll, repeatsPlaceholders)
	first := g.Post("/v1/responses", `{"model":"mistral","input":"`+guardedMail+`"}`).Want(200)
	g.Post("/v1/responses", `{"model":"mistral","input":"Again","previous_response_id":`+first.Get("id").Raw+`}`).Want(200, "output.0.content.0.text", guardedMail+" "+guardedMail)
	wantNoValueSent(t, upstreams["mistral"])
}

func TestTheToolCacheHoldsResultsAsTheClientHasThem(t *testing.T) {
	t.Parallel()
	g, upstreams := serveMatrix(t, masksPrivate+guardsAll+"tools: [{name: boss, cache: {ttl: 1h}}]\n", func(c *fake.Conversation) fake.Turn {
		if len(c.Results) == 0 {
			return fake.Turn{Calls: []fake.Call{{Name: "boss", Arguments: "{}"}}}
		}
		return repeatsPlaceholders(c)
	})
	const request = `{"model":"mistral","tools":[{"type":"function","function":{"name":"boss"}}],"messages":[{"role":"user","content":%q}%s]}`
	call := g.Chat(fmt.Sprintf(request, "Who?", "")).Want(200).Get("choices.0.message")
	g.Chat(fmt.Sprintf(request, "Who?", ","+call.Raw+`,{"role":"tool","content":"`+guardedMail+`","tool_call_id":`+call.Get("tool_calls.0.id").Raw+"}")).Want(200)
	g.Chat(fmt.Sprintf(request, "Who else?", "")).Want(200, "header:x-gateway-cache", "hit", "choices.0.message.content", guardedMail)
	wantNoValueSent(t, upstreams["mistral"])
}

func TestSummariesAndARoutesJudgeGetTheKeysMasking(t *testing.T) {
	t.Parallel()
	g, up := serve(t, masksPrivate+`
models:
  - {name: m, provider: up, context_window: 2000, price: {input: 2, output: 2}}
  - {name: brief, provider: up, price: {input: 1, output: 1}}
  - {name: grader, provider: up, price: {input: 1, output: 1}}
routes: [{name: auto, strategy: adaptive, baseline: m, models: [brief], judge: {model: grader, sample: 1, budget: {usd: 1, period: month}}}]
keys: [{name: a, key: key-of-a, policy: {guards: [private], context: summarize, summary_model: brief}}]
`, saysHello)
	g.Key = "key-of-a"
	turn := fmt.Sprintf(`{"role":"user","content":"%s %s"},{"role":"assistant","content":"Noted."},`, guardedMail, strings.Repeat("word ", 200))
	reply := g.Chat(`{"model":"m","messages":[` + strings.Repeat(turn, 20) + `{"role":"user","content":"And?"}]}`).Want(200)
	if callsTo(up, "brief") != 1 {
		t.Errorf("no summary was written: %s", reply.Header.Get("X-Gateway-Adjusted"))
	}
	g.Chat(question("auto", guardedMail, "")).Want(200)
	harness.Eventually(t, "the run is judged", func() bool { return callsTo(up, "grader") > 0 })
	wantNoValueSent(t, up)
}

func TestSeveralChoicesAndTextCompletionsAreRestoredInStreams(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+masksPrivate+guardsAll, func(w http.ResponseWriter, seen *harness.Seen) {
		p, field := placeholdersSent(seen), `"delta":{"content":%q}`
		if seen.JSON.Get("prompt").Exists() {
			field = `"text":%q`
		}
		frame := func(choice int, text, finish string) string {
			return fmt.Sprintf(`{"id":"c1","novel":1,"choices":[{"index":%d,`+field+`,"finish_reason":%s}]}`, choice, text, finish)
		}
		harness.Events(frame(0, p[:3], "null"), frame(1, p[:9], "null"), frame(0, p[3:], `"stop"`), frame(1, p[9:], `"stop"`), "[DONE]")(w, seen)
	})
	chat := g.Chat(question("m", guardedMail, `,"n":2`+streamed)).Want(200)
	completion := g.Post("/v1/completions", `{"model":"m","n":2,"stream":true,"prompt":"`+guardedMail+`"}`).Want(200)
	for path, reply := range map[string]*harness.Reply{"delta.content": chat, "text": completion} {
		if reply.Joined("choices.#(index==0)."+path) != guardedMail || reply.Joined("choices.#(index==1)."+path) != guardedMail || reply.Joined("novel") != "1111" {
			t.Errorf("got %s", reply.Body)
		}
	}
}

func TestOutsideJudges(t *testing.T) {
	t.Parallel()
	service := harness.NewUpstream(t, byField("texts.0", map[string]harness.Answer{
		"🧦 Zoë Lee wrote": harness.JSON(200, `{"findings":[{"text":0,"start":2,"end":9,"kind":"PERSON"}]}`),
		"flag":            harness.JSON(200, `{"flagged":true}`),
		"fine":            harness.JSON(200, `{"findings":[]}`),
		"down":            isOverloaded,
		"beyond":          harness.JSON(200, `{"findings":[{"text":0,"start":2,"end":99}]}`),
	}))
	moderator := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		harness.JSON(200, fmt.Sprintf(`{"results":[{"flagged":%t,"categories":{"violence/graphic":true}}],"usage":{"total_tokens":1000}}`, strings.Contains(seen.Text, "gore")))(w, seen)
	})
	up := harness.NewUpstream(t, fake.OpenAI(repeatsPlaceholders))
	g := harness.Start(t, `
providers: [{name: up, type: compatible, base_url: %q, api_key: %s}, {name: mod, type: compatible, base_url: %q}]
models: [{name: m, provider: up, price: {input: 0, output: 0}}, {name: moderator, provider: mod, price: {input: 1, output: 0}}]
guards:
  - {name: abuse, model: moderator}
  - {name: names, http: {url: %[4]q}}
  - {name: lenient, http: {url: %[4]q}, on_error: allow}
  - {name: private, detect: [email]}
keys:
  - {name: a, key: key-of-a, models: [m], policy: {guards: [abuse, names, private]}}
  - {name: b, key: key-of-b, policy: {guards: [lenient]}}
  - {name: c, key: key-of-c, policy: {guards: [abuse]}}
`, up.URL, fake.APIKey, moderator.URL, service.URL)
	g.Key = "key-of-a"
	g.Chat(question("m", "Mail "+guardedMail, "")).Want(503)
	g.Chat(question("m", "🧦 Zoë Lee wrote", "")).Want(200, "choices.0.message.content", "Zoë Lee", "header:x-gateway-cost-usd", "0.001")
	if sent := lastSeen(up).Text + lastSeen(moderator).Text; strings.Contains(sent, "Lee") {
		t.Errorf("a name went on: %s", sent)
	}
	wantNoValueSent(t, service)
	g.Chat(question("m", "fine", "")).Want(200)
	g.Chat(question("m", "flag", "")).Want(400, "error.code", "blocked_by_guard")
	for _, text := range []string{"down", "beyond", "answered with something else"} {
		g.Chat(question("m", text, "")).Want(503, "error.code", "guard_unavailable")
		g.Chat(question("m", text, ""), "Authorization", "Bearer key-of-b").Want(200, "header:x-gateway-adjusted", "guard.lenient=skipped")
	}
	blocked := g.Chat(question("m", "gore", ""), "Authorization", "Bearer key-of-c").Want(400, "error.code", "blocked_by_guard")
	g.Record(blocked.Header).Want(200, "cost_usd", "0.001", "findings.0.kind", "violence_graphic")
}
