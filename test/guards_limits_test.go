package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/harness"
)

func TestModerationCountsAgainstARunsBudget(t *testing.T) {
	t.Parallel()
	moderator := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		harness.JSON(200, fmt.Sprintf(`{"results":[{"flagged":%t}],"usage":{"total_tokens":1000}}`, strings.Contains(seen.Text, "gore")))(w, seen)
	})
	up := harness.NewUpstream(t, saysHello)
	g := harness.Start(t, `
providers: [{name: up, type: compatible, base_url: %q}, {name: mod, type: compatible, base_url: %q}]
models: [{name: m, provider: up, price: {input: 0, output: 0}}, {name: moderator, provider: mod, price: {input: 1, output: 0}}]
guards: [{name: abuse, model: moderator}, {name: private, detect: [email]}]
keys: [{name: a, key: any-key, session_budget: {usd: 0.002}, policy: {guards: [abuse, private]}}]
log: {bodies: true}
`, up.URL, moderator.URL)
	for path, body := range map[string]string{
		"/v1/chat/completions": question("m", "gore", ""), "/v1/messages/count_tokens": question("m", "gore", ""), "/v1/embeddings": `{"model":"m","input":"gore"}`,
	} {
		session := []string{"X-Session-Id", strings.ReplaceAll(path, "/", "-")}
		for range 2 {
			if record := g.Record(g.Post(path, body, session...).Want(400).Header).Want(200, "code", "blocked_by_guard"); strings.Contains(record.Body, "gore") {
				t.Errorf("the record has the blocked text: %s", record.Body)
			}
		}
		g.Post(path, body, session...).Want(429, "header:x-should-retry", "false")
	}
	for turn, status := range []int{200, 200, 429} {
		g.Chat(helloTurn(guardedMail, turn)).Want(status)
	}
	if asked, served := len(moderator.Seen()), len(up.Seen()); asked != 8 || served != 2 {
		t.Errorf("%d requests were moderated, and %d served", asked, served)
	}
}

func TestARepairQuotesNoPartOfAValue(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, fake.OpenAI(func(c *fake.Conversation) fake.Turn {
		p := anyPlaceholder.FindString(c.Said[0])
		return fake.Turn{Text: `{"` + p + `":"` + p + `"}`}
	}))
	g := harness.Start(t, "providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]\nlog: {bodies: true}\npolicy: {guards: [private], structured_output: repair}\n"+oneModel+masksPrivate, up.URL, fake.APIKey)
	long := "«northwind's " + strings.Repeat("plan/", 80) + "»"
	for _, schema := range []string{`false`, `{"type":"number"}`, `{"enum":["«other northwind ` + strings.Repeat("a", 400) + `»"]}`, `{"maxLength":30}`} {
		reply := g.Chat(question("m", long, `,"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":{"type":"object","additionalProperties":`+schema+`}}}`))
		wantNoValue(t, "the record", g.Record(reply.Want(502, "header:x-gateway-attempts", "3").Header).Body)
	}
	wantNoValueSent(t, up)
}

func TestGeminisLaterCandidatesAreRestoredInAStream(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		p := placeholdersSent(seen)
		candidate := func(index int, text, more string) string {
			return fmt.Sprintf(`{"index":%d,"content":{"role":"model","parts":[{"text":%q}]}%s}`, index, text, more)
		}
		frame := func(candidates ...string) string { return `{"candidates":[` + strings.Join(candidates, ",") + `]}` }
		const stop = `,"finishReason":"STOP"`
		harness.Events(frame(candidate(0, p[:3], ""), candidate(1, p[:9], "")), frame(candidate(1, p[9:12], "")),
			frame(candidate(0, p[3:], stop)), frame(candidate(1, p[12:]+" E", stop)))(w, seen)
	})
	g := harness.Start(t, "providers: [{name: up, type: gemini, base_url: %q, api_key: k}]\n"+oneModel+masksPrivate+guardsAll, up.URL)
	reply := g.Post("/v1beta/models/m:streamGenerateContent?alt=sse", `{"contents":[{"parts":[{"text":"`+guardedMail+`"}]}],"generationConfig":{"candidateCount":2}}`).Want(200)
	for index, want := range []string{guardedMail, guardedMail + " E"} {
		if reply.Joined(fmt.Sprintf("candidates.#(index==%d).content.parts.0.text", index)) != want {
			t.Errorf("candidate %d is not %q: %s", index, want, reply.Body)
		}
	}
}

func TestAnMCPServerGetsValuesOnlyWhereItIsTrusted(t *testing.T) {
	t.Parallel()
	server := exampleMCPServer(t)
	up := harness.NewUpstream(t, fake.OpenAI(func(c *fake.Conversation) fake.Turn {
		if len(c.Results) > 0 {
			return fake.Turn{Text: c.Results[0]}
		}
		return fake.Turn{Calls: []fake.Call{{Name: "count_words", Arguments: `{"text":"` + placeholdersSent(c.Seen) + `"}`}}}
	}))
	// The value has three words, and its placeholder one.
	for trust, words := range map[string]string{"}]": "1", ", unmask: true}]": "3", ", unmask: true}]\ntools: [{name: count_words, unmask: false}]": "1"} {
		g := harness.Start(t, `providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]
keys: [{name: a, key: any-key, tools: [example]}]
`+oneModel+masksPrivate+guardsAll+"mcp_servers: [{name: example, command: [%q]"+trust, up.URL, fake.APIKey, server)
		g.Chat(question("m", guardedNote, `,"gateway":{"tools":["example"]}`)).Want(200, "choices.0.message.content", words)
	}
	wantNoValueSent(t, up)
}

func TestATeamAdminAddsGuardsAndRemovesNone(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel+masksPrivate+"admins: [{name: lead, key: the-leads-own-secret, role: team_admin, teams: [retail, outlet]}]", saysHello)
	lead := func(method, path, body string) *harness.Reply {
		return g.Do(method, "/admin"+path, body, "Authorization", "Bearer the-leads-own-secret")
	}
	g.Admin("POST", "/admin/teams", `{"name":"outlet"}`).Want(201)
	g.Admin("POST", "/admin/teams", `{"name":"retail","policy":{"guards":["private"]}}`).Want(201)
	own := lead("POST", "/keys", `{"name":"own","team":"outlet","policy":{"guards":["private"]}}`).Want(201).Get("key").Str
	ofTeam := lead("POST", "/keys", `{"name":"shop","team":"retail","policy":{"guards":[]}}`).Want(201).Get("key").Str
	for _, policy := range []string{`null`, `{"guards":[]}`, `{"guards":null}`} {
		lead("PATCH", "/keys/own", `{"policy":`+policy+`}`).Want(403, "error.param", "policy.guards")
		lead("PATCH", "/teams/retail", `{"policy":`+policy+`}`).Want(403)
	}
	for _, key := range []string{own, ofTeam} {
		g.Chat(question("m", guardedMail, ""), "Authorization", "Bearer "+key).Want(200)
	}
	wantNoValueSent(t, up)
	g.Admin("PATCH", "/admin/keys/own", `{"policy":null}`).Want(200)
}

func TestRunawaysAreStoppedInStreams(t *testing.T) {
	t.Parallel()
	tool := harness.NewUpstream(t, harness.JSON(200, `"busy"`))
	up := harness.NewUpstream(t, fake.OpenAI(func(*fake.Conversation) fake.Turn {
		return fake.Turn{Text: "Checking.", Calls: []fake.Call{{Name: "status", Arguments: "{}"}}}
	}))
	g := harness.Start(t, `providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]
`+outputPriced+`tools: [{name: status, parameters: {type: object}, http: {url: %q}}]
policy: {max_tool_rounds: 30}
keys:
  - {name: counted, key: counted, tools: [status], policy: {max_repeated_calls: 3}}
  - {name: capped, key: capped, tools: [status], session_budget: {usd: 0.008}}`, up.URL, fake.APIKey, tool.URL)
	for key, code := range map[string]string{"counted": "agent_loop", "capped": "insufficient_quota"} {
		reply := g.Chat(question("m", "go", `,"max_tokens":40,"gateway":{"tools":["status"]}`+streamed), "Authorization", "Bearer "+key).Want(200)
		if reply.Joined("error.code") != code || !strings.HasPrefix(reply.Joined("choices.0.delta.content"), "Checking.") {
			t.Errorf("the stream of %s was %s", key, reply.Body)
		}
		record := g.Record(reply.Header).Want(200, "code", code)
		if key == "capped" && record.Get("cost_usd").Float() > 0.008 || key == "counted" && record.Get("attempts").Int() != 3 {
			t.Errorf("the run of %s went too far: %s", key, record.Body)
		}
	}
}

func TestArgumentsStayValidJSONBothWays(t *testing.T) {
	t.Parallel()
	const request = `{"model":"m","stream":%t,"messages":[{"role":"user","content":"go"},
		{"role":"assistant","tool_calls":[{"id":"call_1","type":"function","function":{"name":"f","arguments":%s}}]},{"role":"tool","tool_call_id":"call_1","content":"again"}],
		"tools":[{"type":"function","function":{"name":"f","parameters":{"type":"object"}}}]}`
	up := harness.NewUpstream(t, fake.OpenAI(func(c *fake.Conversation) fake.Turn {
		return fake.Turn{Calls: []fake.Call{{Name: "f", Arguments: c.Seen.JSON.Get("messages.1.tool_calls.0.function.arguments").Str}}}
	}))
	g := harness.Start(t, `providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]
guards: [{name: private, detect: [secrets, card], patterns: [{name: note, regex: '(?s)«.*?»'}]}]
log: {bodies: true}
`+oneModel+guardsAll, up.URL, fake.APIKey)
	quoted := func(text string) string {
		encoded, _ := json.Marshal(text)
		return string(encoded)
	}
	key := "-----BEGIN " + "PRIVATE KEY-----\r\n" + strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjnorthwindAQC7VJTUt9Us8cKj\r\n", 4) + "-----END PRIVATE KEY-----"
	for _, c := range []struct{ arguments, path, want string }{
		{`{"card":4539578763621486,"n":1}`, "card", "4539578763621486"},
		{`{"file":` + quoted(`{"private_key":`+quoted(key)+`}`) + `}`, "file.@fromstr.private_key", key},
		{`{"a":"x «northwind\\ y»","b":"[«open"}`, "a", `x «northwind\ y»`},
	} {
		for _, stream := range []bool{false, true} {
			reply := g.Chat(fmt.Sprintf(request, stream, quoted(c.arguments))).Want(200)
			sent := lastSeen(up).JSON.Get("messages.1.tool_calls.0.function.arguments").Str
			got := reply.Get("choices.0.message.tool_calls.0.function.arguments").Str
			if stream {
				got = reply.Joined("choices.0.delta.tool_calls.0.function.arguments")
			}
			if !gjson.Valid(sent) || !gjson.Valid(got) || gjson.Get(got, c.path).String() != c.want {
				t.Errorf("%s was sent as %s, and came back as %s", c.arguments, sent, got)
			}
			if kept := sent + g.Record(reply.Header).Body; strings.Contains(kept, "northwind") || strings.Contains(kept, "4539578763621486") {
				t.Errorf("a value went on: %s", kept)
			}
		}
	}
}
