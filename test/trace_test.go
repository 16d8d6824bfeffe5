package test

import (
	"fmt"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

func TestATraceListsEveryStepInEveryDialect(t *testing.T) {
	t.Parallel()
	tool := harness.NewUpstream(t, harness.JSON(200, `"sun"`))
	up := harness.NewUpstream(t, isOverloaded, fake.OpenAI(forecaster))
	g := harness.Start(t, "providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]\nretry: {base_delay: 1ms}\n"+oneModel+hostedWeather,
		up.URL, fake.APIKey, tool.URL)
	const traced = `,"gateway":{"tools":["weather"],"trace":true}`

	retried := g.Chat(question("m", "Rome", traced)).Want(200, "gateway.steps.#.type", `["model","retry","model","tool","model"]`, "gateway.steps.0.status", "503")
	g.Record(retried.Header).Want(200, "steps.3.tool", "weather", "steps.3.arguments", "", "steps.3.result", "")
	g.Chat(question("m", "Rome", ","+runsWeather)).Want(200, "gateway", "")

	for path, body := range map[string]string{
		"/v1/chat/completions": question("m", "Rome", traced+"%s"),
		"/v1/messages":         question("m", "Rome", `,"max_tokens":99`+traced+"%s"),
		"/v1/responses":        `{"model":"m","input":"Rome"` + traced + "%s}",
	} {
		for _, delivery := range []string{"", streamed} {
			reply := g.Post(path, fmt.Sprintf(body, delivery)).Want(200)
			if delivery == streamed {
				reply.Body = `{"gateway":` + reply.Joined("gateway") + reply.Joined("response.gateway") + "}"
			}
			reply.Want(200, "gateway.steps.#.type", `["model","tool","model"]`, "gateway.steps.1.arguments", `{"city":"Rome"}`,
				"gateway.steps.1.result", "sun", "gateway.steps.2.prompt_tokens", "100", "gateway.steps.2.cost_usd", "0.00014")
			if reply.Get("gateway.steps.2.start_ms").Float() <= reply.Get("gateway.steps.0.start_ms").Float() {
				t.Errorf("the steps have no times: %s", reply.Body)
			}
		}
	}
}
