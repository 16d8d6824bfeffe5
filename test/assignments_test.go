package test

import (
	"fmt"
	"testing"

	"drover/test/harness"
)

func TestOnlyKeysThatMayUseARouteAndItsBaselineTeachIt(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, cheapAndStrong+fmt.Sprintf(adaptiveRoutes, "cheap")+`
keys:
  - {name: shop, key: any-key, models: [auto]}
  - {name: direct, key: direct-key, models: [strong]}
  - {name: frugal, key: frugal-key, models: [auto, cheap]}`, saysHello)
	ask := func(key string) *harness.Reply {
		return g.Chat(question("auto", "go", ""), "Authorization", "Bearer "+key, sessionHeader, "s", "X-Gateway-Task", "triage")
	}
	ask("direct-key").Want(403)
	ask("frugal-key").Want(200, servedBy, "cheap")
	for _, key := range []string{"direct-key", "frugal-key"} {
		scoreSession(g, "s", 0, "Authorization", "Bearer "+key).Want(200)
	}
	ask("frugal-key").Want(200, servedBy, "cheap")
	ask("any-key").Want(200, servedBy, "strong")
	awaitAdmin(t, g, "/admin/sessions", "data.#.requests", "[1,2,1]").Want(200, "data.#.assignments.#", "[1,0,0]")
	awaitAdmin(t, g, "/admin/routes/auto", "tasks.0.runs", "1").Want(200, "tasks.0.scored", "0")
}

func TestARunKeepsItsPlaceThroughAReload(t *testing.T) {
	t.Parallel()
	g, up := serve(t, cheapAndStrong+fmt.Sprintf(tieredRoute, ", control: 1"), saysHello)
	ask := func(session, model string) {
		t.Helper()
		g.Chat(question("auto", "go", ""), sessionHeader, session).Want(200, servedBy, model)
	}
	reload := func(routes string) {
		t.Helper()
		g.Configure(oneProvider+"%s", up.URL, cheapAndStrong+routes)
		g.Admin("POST", "/admin/reload", "").Want(200)
	}
	ask("control", "strong")
	reload(fmt.Sprintf(tieredRoute, ""))
	ask("control", "strong")
	ask("tiered", "cheap")
	reload(fmt.Sprintf(adaptiveRoutes, "inner"))
	ask("tiered", "strong") // Its candidate is listed no more.
	awaitAdmin(t, g, "/admin/sessions", "data.#.requests", "[2,2]")
}

func TestResponsesThatNameTheirPreviousOneAreOneRun(t *testing.T) {
	t.Parallel()
	stored := func(id string) harness.Answer {
		return harness.JSON(200, `{"id":"`+id+`","object":"response","status":"completed","usage":{"input_tokens":1,"output_tokens":1},
			"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"hi"}]}]}`)
	}
	up := harness.NewUpstream(t, stored("resp_a"), stored("resp_b"), stored("resp_c"), stored("resp_d"))
	g := harness.Start(t, `
providers: [{name: up, type: openai, base_url: %q, api_key: k}]
models: [{name: cheap, provider: up, api: responses}, {name: strong, provider: up, api: responses}]
`+tieredRoute, up.URL, "")
	after := func(previous *harness.Reply, model string) {
		t.Helper()
		g.Post("/v1/responses", fmt.Sprintf(`{"model":"auto","input":"more","previous_response_id":%q}`, previous.Get("id").Str)).
			Want(200, servedBy, model, "header:x-gateway-session", previous.Header.Get("X-Gateway-Session"))
	}
	const opening = `{"model":"auto","input":"go"}`
	failed, passed := g.Post("/v1/responses", opening).Want(200), g.Post("/v1/responses", opening).Want(200)
	g.Post("/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":0}`, failed.Get("id").Str)).Want(200)
	after(failed, "strong")
	after(passed, "cheap")
	awaitAdmin(t, g, "/admin/sessions", "data.#.requests", "[2,2]")
}
