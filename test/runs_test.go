package test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

const (
	// A call of saysHello costs 0.00002 USD on cheap, and 0.0002 on strong.
	cheapAndStrong = `
models:
  - {name: cheap, provider: up, price: {input: 1, output: 2}}
  - {name: strong, provider: up, price: {input: 10, output: 20}}
  - {name: grader, provider: up, price: {input: 100, output: 0}}
`
	tieredRoute  = "routes: [{name: auto, tiers: {simple: {models: [cheap]}, complex: {models: [strong]}}%s}]\n"
	shopAndOther = "keys: [{name: shop, key: any-key}, {name: other, key: other-key}]\n"

	sessionHeader = "X-Session-Id"
	servedBy      = "header:x-gateway-model"
)

func scoreSession(g *harness.Gateway, session string, score float64, headers ...string) *harness.Reply {
	return g.Post("/v1/feedback", fmt.Sprintf(`{"session_id":%q,"score":%g}`, session, score), headers...)
}

// awaitAdmin waits until a path in an admin route's reply has a value.
func awaitAdmin(t *testing.T, g *harness.Gateway, route, path, want string) (reply *harness.Reply) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s of %s is %s", path, route, want), func() bool {
		reply = g.Admin("GET", route, "")
		return reply.Get(path).String() == want
	})
	return reply
}

func TestALowScoreSendsTheRunToTheBaselineOnAnyReplica(t *testing.T) {
	t.Parallel()
	config := cheapAndStrong + shopAndOther + fmt.Sprintf(tieredRoute, "") + fmt.Sprintf("database: {url: %q}", testservers.Postgres(t).URL)
	fleet, _ := replicas(t, redisAt(testservers.Redis(t).PatientURL), config, saysHello)
	const session = "night/7 %"
	ask, asOther := question("auto", "go", ""), []string{"Authorization", "Bearer other-key"}

	fleet[0].Chat(ask, sessionHeader, session, "X-Gateway-Task", "triage").Want(200, servedBy, "cheap", "header:x-gateway-session", session)
	scoreSession(fleet[1], session, 0, asOther...).Want(404, "error.code", "session_not_found")
	scoreSession(fleet[1], session, 0.5).Want(200, "session_id", session)
	fleet[1].Chat(ask, sessionHeader, session).Want(200, servedBy, "cheap")
	scoreSession(fleet[1], session, 0.4).Want(200)
	fleet[0].Chat(ask, sessionHeader, session).Want(200, servedBy, "strong")
	fleet[0].Chat(ask, append(asOther, sessionHeader, session)...).Want(200, servedBy, "cheap")
	scoreSession(fleet[0], session, 1).Want(200)

	run := awaitAdmin(t, fleet[1], "/admin/sessions/"+url.PathEscape(session)+"?key=shop", "requests", "3")
	run.Want(200, "id", session, "key", "shop", "task", "triage", "cost_usd", "0.00024", "score", "1", "retried", "true",
		"records.#.model", `["cheap","cheap","strong"]`)
	awaitAdmin(t, fleet[0], "/admin/sessions", "data.#.key", `["other","shop"]`).Want(200, "data.0.task", "other", "data.0.score", "")
	awaitAdmin(t, fleet[0], "/admin/routes/auto", "tasks.#(task==triage).runs", "1")

	fleet[0].Chat(question("cheap", "go", "")).Want(200)
	awaitAdmin(t, fleet[1], "/admin/usage?by=route,task", "data.#.[route,task,requests,cost_usd]", `[["","",1,0.00002],["auto","other",1,0.00002],["auto","triage",3,0.00024]]`)
}

func TestConversationsThatOpenAlikeAreSeparateRuns(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, cheapAndStrong+fmt.Sprintf(tieredRoute, ""), saysHello)
	ask := question("auto", "go", "")
	first, second := g.Chat(ask), g.Chat(ask)
	next := continued(ask, first, userSays("more"))
	sessions := map[string]int{}
	for _, reply := range []*harness.Reply{first, second, g.Chat(next), g.Chat(next)} {
		sessions[reply.Header.Get("X-Gateway-Session")]++
	}
	if len(sessions) != 2 {
		t.Errorf("the runs were %v, want two", sessions)
	}
	awaitAdmin(t, g, "/admin/sessions", "data.#.requests", "[2,2]")
	g.Admin("GET", "/admin/usage?by=route", "").Want(200, "data.#.[route,requests]", `[["auto",4]]`)
	g.Admin("GET", "/admin/requests?route=auto&task=anonymous", "").Want(200, "data.#", "4")
}

func TestAConversationIsOneRunInEveryDialect(t *testing.T) {
	t.Parallel()
	for _, tt := range chronicleCases {
		t.Run(fmt.Sprint(tt), func(t *testing.T) {
			g, _ := serveAgents(t, fmt.Sprintf("routes: [{name: auto, tiers: {simple: {models: [%s]}}}]", tt.model), chronicler)
			client := sdkDialects[tt.dialect](g, sdkSetup{tools: []string{"note"}})
			for _, label := range []string{"one", "two"} {
				client.say(label)
				client.answer(mustNext(t, client, "auto", tt.stream).calls[0], label)
				mustNext(t, client, "auto", tt.stream)
			}
			awaitAdmin(t, g, "/admin/sessions", "data.#.requests", "[4]").Want(200, "data.0.task", "anonymous/note", "data.0.tools", `["note"]`)
		})
	}
}

func TestFeedbackTakesTheIDInAReplysBody(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, "routes: [{name: auto, tiers: {simple: {models: [plain]}}}]", fake.Says("hi"))
	for path, body := range map[string]string{
		"/v1/chat/completions": question("auto", "go", ""),
		"/v1/messages":         question("auto", "go", `,"max_tokens":9`),
		"/v1/responses":        `{"model":"auto","input":"go"}`,
	} {
		whole, stream := g.Post(path, body), g.Post(path, strings.Replace(body, "{", `{"stream":true,`, 1))
		first := stream.Events()[0]
		for reply, id := range map[*harness.Reply]string{whole: whole.Get("id").Str, stream: first.Get("id").Str + first.Get("message.id").Str + first.Get("response.id").Str} {
			g.Post("/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":0.75}`, id)).Want(200)
			g.Record(reply.Header).Want(200, "feedback", "0.75")
			g.Admin("GET", "/admin/sessions/"+reply.Header.Get("X-Gateway-Session"), "").Want(200, "score", "0.75")
		}
	}
}

func TestARunEndsWhenItIsIdleAndCanStillBeScored(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, cheapAndStrong+fmt.Sprintf(tieredRoute, "")+"timeouts: {run: 1ms}", saysHello)
	harness.Eventually(t, "the session has had a second run", func() bool {
		g.Chat(question("auto", "go", ""), sessionHeader, "s").Want(200)
		return g.Admin("GET", "/admin/sessions?id=s", "").Get("data.#").Int() > 1
	})
	g.Kill()
	g.Run()
	scoreSession(g, "s", 0.25).Want(200)
	g.Admin("GET", "/admin/sessions?id=s", "").Want(200, "data.0.score", "0.25", "data.1.score", "")
}

func TestTheControlTakesWholeRuns(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, cheapAndStrong+fmt.Sprintf(tieredRoute, ", control: 0.5"), saysHello)
	runsOn := map[string]int{}
	for i := range 40 {
		session := fmt.Sprint("s", i)
		model := g.Chat(question("auto", "go", ""), sessionHeader, session).Header.Get("X-Gateway-Model")
		g.Chat(question("auto", "and", ""), sessionHeader, session).Want(200, servedBy, model)
		runsOn[model]++
	}
	if runsOn["cheap"] == 0 || runsOn["strong"] == 0 {
		t.Errorf("the runs went to %v", runsOn)
	}
}

func TestAJudgeScoresFinishedRunsBlindAndWithinItsBudget(t *testing.T) {
	t.Parallel()
	verdict := harness.JSON(200, `{"choices":[{"message":{"content":"Fine. {\"score\": 0.9}"},"finish_reason":"stop"}],"usage":{"prompt_tokens":1000,"completion_tokens":5}}`)
	const judge = `, judge: {model: grader, sample: 1, rubric: "Was it polite?", budget: {usd: 0.1}}`
	g, up := serve(t, cheapAndStrong+fmt.Sprintf(tieredRoute, judge), byField("model", map[string]harness.Answer{"grader": verdict}))

	g.Chat(question("auto", "greet me", ""), sessionHeader, "a").Want(200)
	awaitAdmin(t, g, "/admin/sessions/a", "judge_score", "0.9").Want(200, "score", "", "cost_usd", "0.00002")
	asked := lastSeen(up).JSON.Get("messages").Raw
	if !strings.Contains(asked, "Was it polite?") || !strings.Contains(asked, "greet me") || !strings.Contains(asked, "Hello") || strings.Contains(asked, "cheap") {
		t.Errorf("the judge was asked %s", asked)
	}
	awaitAdmin(t, g, "/admin/usage?key=judge/auto", "data.0.cost_usd", "0.1")

	g.Chat(question("auto", "again", ""), sessionHeader, "b").Want(200)
	harness.Eventually(t, "the budget stops the judge", func() bool { return g.Metric(`gateway_judged_runs_total{result="failed",route="auto"}`) == 1 })
	if calls := callsTo(up, "grader"); calls != 1 {
		t.Errorf("the judge was called %d times", calls)
	}
}
