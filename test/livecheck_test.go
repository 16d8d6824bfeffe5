package test

import (
	"fmt"
	"testing"

	"drover/test/harness"
)

func TestCheckLiveTriesEachDeploymentOnce(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, byField("model", map[string]harness.Answer{
		"good": harness.Events(`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"get_weather","arguments":"{\"city\":\"Paris\"}"}}]},"finish_reason":"tool_calls"}],`+
			`"usage":{"prompt_tokens":100,"completion_tokens":10}}`, "[DONE]"),
		"chatty": saysHello, "plain": saysHello, "down": isOverloaded,
		"denied":  harness.JSON(401, `{"error":{"message":"bad key up-secret"}}`),
		"vectors": harness.JSON(200, `{"data":[{"index":0,"embedding":[0.5]}],"usage":{"prompt_tokens":1}}`),
	}))
	sh := shell{t: t, dir: t.TempDir()}
	const working = `
providers: [{name: up, type: compatible, base_url: "%[1]s", api_key: up-secret}, {name: other, type: compatible, base_url: "%[1]s", api_key: up-secret}]
models:
  - {name: good, provider: up, price: {input: 1, output: 2}}
  - {name: plain, provider: up, quirks: {no_tools: true, no_embeddings: true}}
  - {name: vectors, provider: up, quirks: {no_tools: true}}
  - {name: voice, provider: up, quirks: {mode: speech}}
`
	sh.write("gateway.yaml", fmt.Sprintf(working, up.URL))
	sh.configured(0, "check")
	if len(up.Seen()) != 0 {
		t.Fatal("check called a model without --live")
	}
	sh.configured(0, "check", "--live").says("$0.00012 tool call ok", "chat ok", "embedding ok", "not tried")

	sh.write("gateway.yaml", fmt.Sprintf(working, up.URL)+`  - {name: denied, provider: other}
  - {name: pool, fallbacks: [good], deployments: [{provider: up, upstream_model: down}, {provider: up, upstream_model: chatty}]}`)
	sh.configured(1, "check", "--live").hides("up-secret").says("refused the gateway's own account", "without a valid call of the tool", "3 of 7 live calls failed")
	if down, good := callsTo(up, "down"), callsTo(up, "good"); down != 1 || good != 2 {
		t.Errorf("the failing deployment got %d calls, and its fallback %d in two checks", down, good)
	}
	sh.configured(1, "check", "--live", "--json").has("live.0.tried", "tool call", "live.0.cost_usd", "0.00012", "live.#", "7")
}
