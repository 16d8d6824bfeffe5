package test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

// runCapped pays for three calls of usesItsCap in each run.
const runCapped = outputPriced + "keys: [{name: agent, key: any-key, session_budget: {usd: 0.012}}]\n"

func wantRunRefused(t *testing.T, reply *harness.Reply, run string) {
	t.Helper()
	reply.Want(429, "error.code", "insufficient_quota", "header:x-should-retry", "false")
	if message := reply.Get("error.message").Str; !strings.HasPrefix(message, `run "`+run) {
		t.Errorf("the error does not name %s: %s", run, message)
	}
}

// helloTurn is the request that follows so many replies of Hello.
func helloTurn(opening string, replies int) string {
	return fmt.Sprintf(`{"model":"m","max_tokens":40,"messages":[{"role":"user","content":%q}%s]}`,
		opening, strings.Repeat(`,{"role":"assistant","content":"Hello"},{"role":"user","content":"more"}`, replies))
}

func TestASessionBudgetCapsEachRunAndOutlivesACrash(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, runCapped, usesItsCap)
	wantOutcomes(t, rush([2]*harness.Gateway{g, g}, 20, cappedCall, "X-Session-Id", "job"), "map[:3 insufficient_quota:17]")
	g.Chat(helloTurn("talk", 0)).Want(200)
	conversation := g.Chat(helloTurn("talk", 1)).Want(200).Header.Get("X-Gateway-Session")
	response := g.Post("/v1/responses", `{"model":"m","max_output_tokens":40,"input":"store"}`).Want(200)
	respond := func() *harness.Reply {
		return g.Post("/v1/responses", fmt.Sprintf(`{"model":"m","max_output_tokens":40,"input":"more","previous_response_id":%q}`, response.Get("id").Str))
	}
	response = respond().Want(200)
	response = respond().Want(200)
	wantRunRefused(t, respond(), response.Header.Get("X-Gateway-Session"))

	g.Kill()
	g.Run()
	wantRunRefused(t, g.Chat(cappedCall, "X-Session-Id", "job"), "job")
	g.Post("/v1/messages", cappedCall, "X-Session-Id", "job").Want(429, "header:x-should-retry", "false")
	g.Chat(helloTurn("talk", 2)).Want(200, "header:x-gateway-session", conversation)
	wantRunRefused(t, g.Chat(helloTurn("talk", 3)), conversation)
	g.Chat(helloTurn("talk", 0)).Want(200)
	g.Chat(cappedCall, "X-Session-Id", "other").Want(200)

	for session, spent := range map[string]string{"job": "0.012", conversation: "0.012", "other": "0.004", "unused": "0"} {
		g.Do("GET", "/v1/usage?session="+session, "").Want(200, "session.name", session, "session.budget.spent_usd", spent, "session_budget.usd", "0.012")
	}
	g.Admin("GET", "/admin/sessions/job", "").Want(200, "session_budget.usd", "0.012", "cost_usd", "0.012")
}

func TestASessionBudgetHoldsInAFleetWhateverRedisDoes(t *testing.T) {
	t.Parallel()
	redis := testservers.Redis(t)
	fleet, _ := replicas(t, redisAt(redis.PatientURL), runCapped+fmt.Sprintf("database: {url: %q}", testservers.Postgres(t).URL), usesItsCap)
	wantOutcomes(t, rush(fleet, 20, cappedCall, "X-Session-Id", "job"), "map[:3 insufficient_quota:17]")
	for turn := range 3 {
		fleet[turn%2].Record(fleet[turn%2].Chat(helloTurn("talk", turn)).Want(200).Header) // Each spool has reached the database.
	}
	stillSpent := func() {
		for _, g := range fleet {
			wantRunRefused(t, g.Chat(cappedCall, "X-Session-Id", "job"), "job")
			wantRunRefused(t, g.Chat(helloTurn("talk", 3)), "run_")
		}
	}
	stillSpent()
	redis.Stop()
	stillSpent()
	awaitRedis(t, "0", fleet[:]...)
	rush([2]*harness.Gateway{fleet[0], fleet[0]}, 20, cappedCall, "X-Session-Id", "new")
	wantRunRefused(t, fleet[0].Chat(cappedCall, "X-Session-Id", "new"), "new")
	redis.Start()
	awaitRedis(t, "1", fleet[:]...)
	stillSpent()
}

func TestASessionBudgetCoversEmbeddingsAndIsSetByTheAdminAPI(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, "models: [{name: e, provider: up, price: {input: 1000, output: 0}}]\nkeys: [{name: other, key: other}]",
		harness.JSON(200, `{"data":[{"index":0,"embedding":[0.5]}],"usage":{"prompt_tokens":1000}}`))
	g.Admin("POST", "/admin/keys", `{"name":"a","session_budget":{"usd":1,"period":"day"}}`).Want(400, "error.param", "session_budget.period")
	g.Admin("POST", "/admin/keys", `{"name":"a","policy":{"max_repeated_calls":1}}`).Want(400, "error.param", "policy.max_repeated_calls")
	g.Admin("POST", "/admin/keys", `{"name":"a","key":"any-key","session_budget":{"usd":1}}`).Want(201, "session_budget.usd", "1")
	embed := func() *harness.Reply {
		return g.Post("/v1/embeddings", `{"model":"e","input":"some words"}`, "X-Session-Id", "job")
	}
	embed().Want(200)
	wantRunRefused(t, embed(), "job")
	g.Admin("PATCH", "/admin/keys/a", `{"session_budget":{"usd":2}}`).Want(200)
	embed().Want(200)
	wantRunRefused(t, embed(), "job")
}

// callsForever asks for one tool with one argument, under a new id each time.
func callsForever() harness.Answer {
	var ids atomic.Int64
	return func(w http.ResponseWriter, seen *harness.Seen) {
		harness.JSON(200, fmt.Sprintf(`{"id":"c%d","model":"m","choices":[{"index":0,"finish_reason":"tool_calls","message":{"role":"assistant","tool_calls":[
			{"id":"call_abcdefgh%[1]d","type":"function","function":{"name":"status","arguments":"{\"job\":\"private\"}"}}]}}],
			"usage":{"prompt_tokens":10,"completion_tokens":40}}`, ids.Add(1)))(w, seen)
	}
}

func TestALoopOfTheClientsCallsIsStoppedInEveryDialect(t *testing.T) {
	t.Parallel()
	hook := harness.NewUpstream(t, takesAlert)
	g, _ := serve(t, oneModel+fmt.Sprintf(`policy: {max_repeated_calls: 3}
alerts: [{name: ops, url: %q, events: [guard]}]
keys: [{name: agent, key: any-key}, {name: free, key: free, policy: {max_repeated_calls: 0}}]`, hook.URL), callsForever())
	const saysGo = `{"role":"user","content":"go"}`
	for _, d := range []struct{ path, body, user, round string }{
		{"/v1/chat/completions", `{"model":"m","messages":[HISTORY]}`, saysGo,
			`{"role":"assistant","tool_calls":[{"id":"ID","type":"function","function":{"name":"status","arguments":"{\"job\":\"private\"}"}}]},{"role":"tool","tool_call_id":"ID","content":"RESULT"}`},
		{"/v1/messages", `{"model":"m","max_tokens":50,"messages":[HISTORY]}`, saysGo,
			`{"role":"assistant","content":[{"type":"tool_use","id":"ID","name":"status","input":{"job":"private"}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"ID","content":"RESULT"}]}`},
		{"/v1/responses", `{"model":"m","input":[HISTORY]}`, saysGo,
			`{"type":"function_call","call_id":"ID","name":"status","arguments":"{\"job\":\"private\"}"},{"type":"function_call_output","call_id":"ID","output":"RESULT"}`},
		{"/v1beta/models/m:generateContent", `{"contents":[HISTORY]}`, `{"role":"user","parts":[{"text":"go"}]}`,
			`{"role":"model","parts":[{"functionCall":{"name":"status","args":{"job":"private"}}}]},{"role":"user","parts":[{"functionResponse":{"name":"status","response":{"state":"RESULT"}}}]}`},
	} {
		// Each letter is a round with that result, and a space is a message from the user.
		send := func(script string, headers ...string) *harness.Reply {
			history := []string{d.user}
			for i, result := range script {
				next := strings.NewReplacer("ID", fmt.Sprint("call_", i), "RESULT", "private "+string(result)).Replace(d.round)
				if result == ' ' {
					next = d.user
				}
				history = append(history, next)
			}
			return g.Post(d.path, strings.Replace(d.body, "HISTORY", strings.Join(history, ","), 1), headers...)
		}
		for _, script := range []string{"aa", "abcdefg", "aaa ", "aa aa"} {
			send(script).Want(200)
		}
		send("aaa", "Authorization", "Bearer free").Want(200)
		stopped := send("baaa").Want(400, "header:x-should-retry", "false")
		if !strings.Contains(stopped.Get("error.message").Str, `"status" 3 times`) || strings.Contains(stopped.Body, "private") {
			t.Errorf("%s: %s", d.path, stopped.Body)
		}
		g.Record(stopped.Header).Want(200, "code", "agent_loop", "attempts", "0")
	}

	reply := g.Post("/v1/responses", `{"model":"m","input":"go"}`)
	for range 3 {
		reply = g.Post("/v1/responses", fmt.Sprintf(`{"model":"m","previous_response_id":%q,"input":[{"type":"function_call_output","call_id":%q,"output":"busy"}]}`,
			reply.Want(200).Get("id").Str, reply.Get("output.0.call_id").Str))
	}
	reply.Want(400, "error.code", "agent_loop")
	if stops := g.Metric(`gateway_refusals_total{cause="agent_loop",scope="run"}`); stops != 5 {
		t.Errorf("the metrics count %v stops", stops)
	}
	if got := alertsAt(t, hook, 1, "event,subject"); !strings.HasPrefix(got, `["guard","agent"]`) {
		t.Errorf("the alerts were %s", got)
	}
}

func TestBothGuardsStopTheGatewaysOwnToolRounds(t *testing.T) {
	t.Parallel()
	tool := harness.NewUpstream(t, harness.JSON(200, `"busy"`))
	g, _ := serve(t, outputPriced+fmt.Sprintf(`tools: [{name: status, parameters: {type: object}, http: {url: %q}}]
keys:
  - {name: counted, key: counted, tools: [status], policy: {max_repeated_calls: 4}}
  - {name: capped, key: capped, tools: [status], session_budget: {usd: 0.012}}`, tool.URL), callsForever())
	ask := question("m", "go", `,"max_tokens":40,"gateway":{"tools":["status"]}`)
	g.Record(g.Chat(ask, "Authorization", "Bearer counted").Want(400, "error.code", "agent_loop").Header).Want(200, "attempts", "4")
	refused := g.Chat(ask, "Authorization", "Bearer capped")
	wantRunRefused(t, refused, "run_")
	g.Record(refused.Header).Want(200, "cost_usd", "0.012")
}
