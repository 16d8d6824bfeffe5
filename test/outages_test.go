package test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

func TestReplicasShareWhatIsLeftOfABudgetWhileRedisIsAway(t *testing.T) {
	t.Parallel()
	redis := testservers.Redis(t)
	config := outputPriced + fmt.Sprintf("keys: [{name: k, key: any-key, budget: {usd: 0.04, period: total}}]\ndatabase: {url: %q}", testservers.Postgres(t).URL)
	fleet, up := replicas(t, redisAt(redis.PatientURL), config, usesItsCap)
	for _, g := range fleet {
		g.Record(g.Chat(cappedCall).Want(200).Header)
		harness.Eventually(t, "the replicas know of each other", func() bool { return g.Metric("gateway_replicas") == 2 })
	}
	redis.Stop()
	awaitRedis(t, "0", fleet[:]...)
	for _, g := range fleet {
		g.Chat(cappedCall).Want(200)
	}
	for _, g := range fleet {
		reply := g.Chat(cappedCall)
		for calls := 0; reply.Status == 200 && calls < 20; calls++ {
			reply = g.Chat(cappedCall)
		}
		if reply.Want(429, "error.code", "insufficient_quota"); !strings.Contains(reply.Body, "this replica's share") {
			t.Errorf("the refusal is %s", reply.Body)
		}
	}
	// The second replica has half a call less if it has read the first one's call, and then lowers its last cap.
	if calls := len(up.Seen()); calls != 10 {
		t.Errorf("%d calls were served from a budget of ten", calls)
	}
}

func TestFinishedRoundsSurviveAKill(t *testing.T) {
	t.Parallel()
	callsTool := harness.JSON(200, `{"choices":[{"message":{"tool_calls":[{"id":"call_abcdefghij","function":{"name":"look","arguments":"{}"}}]},"finish_reason":"tool_calls"}],
		"usage":{"prompt_tokens":10,"completion_tokens":5}}`)
	tool := harness.NewUpstream(t, harness.JSON(200, `1`), harness.JSON(200, `1`), harness.Until(nil))
	g, _ := serve(t, oneModel+fmt.Sprintf("tools: [{name: look, parameters: {type: object}, http: {url: %q}}]", tool.URL), callsTool, saysHello, callsTool)
	ask := question("m", "go", `,"gateway":{"tools":["look"]}`)
	g.Chat(ask).Want(200)
	go func() {
		if resp, err := g.Open(context.Background(), "POST", "/v1/chat/completions", ask); err == nil {
			resp.Body.Close()
		}
	}()
	harness.Eventually(t, "the second round's tool runs", func() bool { return len(tool.Seen()) == 3 })
	for range 2 {
		g.Kill()
		g.Run()
		awaitAdmin(t, g, "/admin/requests", "data.#.[status,prompt_tokens,cost_usd]", "[[500,20,0.00004],[200,20,0.00004]]").Want(200, "data.0.code", "gateway_died")
	}
}

func TestARedisWithoutGETEXIsRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	g := harness.New(t, nil)
	g.Configure("providers: [{name: demo, type: demo}]\nredis: {%s}", redisAt(testservers.Redis(t, "--rename-command", "GETEX", "").PatientURL))
	out, err := harness.Command(g.Dir, nil, "serve", "--config", "gateway.yaml", "--listen", "127.0.0.1:0").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "Redis 6.2") {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestARouteServesFromTheBestTierThatIsUp(t *testing.T) {
	t.Parallel()
	const route = `retry: {base_delay: 1ms}
routes: [{name: auto, threshold: 0, tiers: {simple: {models: [cheap]}, moderate: {models: [grader]}, complex: {models: [strong]}}}]`
	ask := question("auto", "go", "")

	blip, _ := serve(t, cheapAndStrong+route, isOverloaded, saysHello)
	blip.Chat(ask).Want(200, servedBy, "strong", "header:x-gateway-attempts", "2", "header:x-gateway-adjusted", "")

	for firstAttempts, failure := range map[string]harness.Answer{
		"4": isOverloaded,
		"2": harness.JSON(429, `{"error":{"message":"slow down"}}`, "Retry-After", "3600"),
	} {
		g, _ := serve(t, cheapAndStrong+route, byField("model", map[string]harness.Answer{"strong": failure}))
		for _, attempts := range []string{firstAttempts, "1"} {
			g.Chat(ask).Want(200, servedBy, "grader", "header:x-gateway-tier", "moderate", "header:x-gateway-attempts", attempts, "header:x-gateway-adjusted", "model=last_resort")
		}
	}

	silent, _ := serve(t, cheapAndStrong+route+"\ntimeouts: {idle: 1s}", byField("model", map[string]harness.Answer{"strong": harness.Until(nil)}))
	silent.Chat(ask).Want(200, servedBy, "grader", "header:x-gateway-attempts", "2", "header:x-gateway-adjusted", "model=last_resort")
}

func TestAnUpstreamsOwnNameKeepsItsLimitsButNotItsFallbacks(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, `retry: {max_attempts: 2, base_delay: 1ms}
models:
  - {name: smart, provider: up, upstream_model: big, fallbacks: [other], limits: {rpm: 600}}
  - {name: other, provider: up}`, byField("model", map[string]harness.Answer{"big": isOverloaded}))
	g.Chat(question("up/big", "go", "")).Want(503, servedBy, "smart", "header:x-ratelimit-limit-requests", "600")
	g.Chat(question("smart", "go", "")).Want(200, servedBy, "other")
}
