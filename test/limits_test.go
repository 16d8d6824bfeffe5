package test

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"

	"drover/test/harness"
)

func TestBucketsRefuseWithTheTrueWaitAndSettleToRealUsage(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, `models:
  - {name: slow, provider: up, limits: {rpm: 1, max_wait: 0s}}
  - {name: m, provider: up, limits: {tpm: 600, max_wait: 0s}}
keys: [{name: all, key: any-key}, {name: small, key: small-key, limits: {tpm: 50}}]`,
		saysHello, saysHelloUsing(`{"prompt_tokens":3000,"completion_tokens":5}`))
	g.Chat(question("slow", "go", "")).Want(200, "header:x-ratelimit-remaining-requests", "0")
	refused := g.Chat(question("slow", "go", "")).Want(429, "error.code", "rate_limit_exceeded")
	millis, _ := strconv.Atoi(refused.Header.Get("Retry-After-Ms"))
	if seconds, _ := strconv.Atoi(refused.Header.Get("Retry-After")); millis < 1 || millis > 60_001 || seconds != (millis+999)/1000 {
		t.Errorf("the wait is given as %v", refused.Header)
	}

	g.Chat(question("m", "go", `,"max_tokens":5`)).Want(200)
	g.Chat(question("m", "go", `,"max_tokens":5`)).Want(429, "error.code", "rate_limit_exceeded")
	g.Chat(question("m", strings.Repeat("word ", 200), ""), "Authorization", "Bearer small-key").Want(400, "error.code", "request_exceeds_limit")
}

func TestCallersWaitInOrderForASlot(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	g, up := serve(t, "models: [{name: m, provider: up, limits: {concurrency: 1}}]", harness.Steps(harness.Until(release), saysHello))
	var callers sync.WaitGroup
	for i := range 4 {
		callers.Go(func() { g.Chat(question("m", strconv.Itoa(i), "")) })
		awaitLimits(t, g, "models.0.in_flight", 1)
		awaitLimits(t, g, "models.0.waiting", i)
	}
	close(release)
	callers.Wait()
	var order strings.Builder
	for _, seen := range up.Seen() {
		order.WriteString(seen.JSON.Get("messages.0.content").String())
	}
	if order.String() != "0123" {
		t.Errorf("the callers were served in the order %s", &order)
	}
}

func TestAbandonedStreamFreesItsSlotAndIsBilledAsAnEstimate(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+"keys: [{name: one, key: any-key, limits: {concurrency: 1}, budget: {usd: 1}}]\n"+onRedis(t),
		harness.Steps(harness.Events(helloChunk), harness.Until(nil)), saysHello)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	resp, err := g.Open(ctx, "POST", "/v1/chat/completions", question("m", "go", streamed))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	hangUp()
	record := g.Record(resp.Header).Want(200, "status", "499", "estimated", "true")
	if record.Get("prompt_tokens").Int() == 0 || record.Get("completion_tokens").Int() == 0 {
		t.Errorf("tokens went unbilled: %s", record.Body)
	}
	g.Admin("GET", "/admin/limits", "").Want(200, "keys.0.budget.spent_usd", record.Get("cost_usd").String(), "keys.0.budget.reserved_usd", "0")
	g.Chat(question("m", "go", "")).Want(200)
	awaitLimits(t, g, "keys.0.in_flight", 0)
}

func TestRetriesAndFallbacksDoNotUseUpTheKeysRequests(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, withFallback+"retry: {base_delay: 1ms}\nkeys: [{name: one, key: any-key, limits: {rpm: 1, max_wait: 0s}}]",
		isOverloaded, isOverloaded, saysHello)
	g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-attempts", "3")
	g.Admin("GET", "/admin/limits", "").Want(200, "keys.0.requests_last_minute", "1", "models.0.requests_last_minute", "2")
	g.Chat(question("first", "go", "")).Want(429, "error.code", "rate_limit_exceeded")
}
