package test

import (
	"strings"
	"testing"

	"drover/test/harness"
)

func TestMetricsAndLogCountRequestsWithoutQuotingClients(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, threeTiers, isOverloaded, streamsHello, saysHello)
	reply := g.Chat(question("auto", "private words", streamed+`,"user":"invented"`), "X-Gateway-Tags", "invented").Want(200)
	g.Chat(question("up/invented", "go", "")).Want(200)
	g.Chat(question("invented", "go", "")).Want(404)
	g.Chat("{}", "Authorization", "Bearer invented").Want(401)
	g.Post("/v1/tool_cache/invented/set", `{"result":1}`).Want(200)
	g.Post("/v1/tool_cache/invented/get", `{}`).Want(200)

	g.Do("GET", "/metrics", "").Want(401)
	metrics := g.Admin("GET", "/metrics", "").Want(200).Body
	for _, line := range []string{
		`requests_total{api="chat",model="dearer",provider="up",status="200"} 1`,
		`request_duration_seconds_count{model="dearer"} 1`,
		`time_to_first_token_seconds_count{model="dearer"} 1`,
		`overhead_seconds_count 3`,
		`tokens_total{model="dearer",provider="up",type="prompt"} 10`,
		`cost_usd_total{model="dearer",provider="up"} 3e-05`,
		`savings_usd{source="routing"} 0.00012`,
		`tier_requests_total{model="dearer",tier="simple"} 1`,
		`retries_total{cause="transient",model="cheap",provider="up"} 1`,
		`refusals_total{cause="invalid_api_key",scope="key"} 2`,
		`cache_hits_total{cache="tool"} 1`,
	} {
		if !strings.Contains(metrics, "gateway_"+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	if strings.Contains(metrics, "invented") {
		t.Error("a label holds a client's text")
	}
	id := reply.Header.Get("X-Request-Id")
	harness.Eventually(t, "the request is logged", func() bool { return strings.Contains(g.Log(), id) })
	if log := g.Log(); strings.Count(log, id) != 1 || strings.Contains(log, "private words") || strings.Contains(log, "Hello") {
		t.Errorf("want one line and no bodies:\n%s", log)
	}
}
