package test

import (
	"context"
	"strings"
	"testing"
	"time"

	"drover/test/harness"
)

const withFallback = "models: [{name: first, provider: up, fallbacks: [second]}, {name: second, provider: up}]\n"

func TestOnlyTransientFailuresAreRetried(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, "retry: {base_delay: 1ms}", byField("model", map[string]harness.Answer{
		"down":    isOverloaded,
		"busy":    harness.JSON(429, `{"error":{"message":"slow down"}}`),
		"picky":   harness.JSON(422, `{"error":{"message":"bad seed"}}`),
		"unpaid":  harness.JSON(429, `{"error":{"type":"insufficient_quota","code":"insufficient_quota","message":"quota used up"}}`),
		"severed": harness.Events(helloChunk),
	}))
	for _, tt := range []struct {
		model           string
		status          int
		attempts, cause string
	}{
		{"down", 503, "5", "overloaded"},
		{"busy", 429, "5", "slow down"},
		{"picky", 422, "1", "bad seed"},
		{"unpaid", 502, "1", "quota used up"},
		{"severed", 200, "1", "upstream_error"},
	} {
		reply := g.Chat(question("up/"+tt.model, "go", streamed)).Want(tt.status)
		g.Record(reply.Header).Want(200, "attempts", tt.attempts)
		if !strings.Contains(reply.Body, tt.cause) {
			t.Errorf("%s: the reply lacks the cause: %s", tt.model, reply.Body)
		}
	}
}

func TestRetryAfterIsAMinimumAndHoldsOthersOff(t *testing.T) {
	t.Parallel()
	wait := func(millis string) harness.Answer { return harness.JSON(429, `{}`, "Retry-After-Ms", millis) }
	g, up := serve(t, withFallback+"retry: {base_delay: 1ms}", wait("300"), saysHello, wait("600000"), saysHello)
	start := time.Now()
	g.Chat(question("second", "go", "")).Want(200, "header:x-gateway-attempts", "2")
	if waited := time.Since(start); waited < 300*time.Millisecond {
		t.Errorf("the retry came after %s", waited)
	}
	for range 2 {
		g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-model", "second")
	}
	if calls := callsTo(up, "first"); calls != 1 {
		t.Errorf("the model that asked for a pause got %d calls", calls)
	}
}

func TestDeadModelIsSkippedWithoutBackoffUntilAProbeSucceeds(t *testing.T) {
	t.Parallel()
	g, up := serve(t, withFallback+"retry: {base_delay: 1h, max_delay: 1h}",
		isOverloaded, saysHello, isOverloaded, saysHello, isOverloaded, saysHello)
	for range 3 {
		g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-model", "second", "header:x-gateway-attempts", "2")
	}
	benchedUntil := g.Admin("GET", "/admin/limits", "").Want(200, "models.0.health.0.healthy", "false").Get("models.0.health.0.until").Time()
	harness.Eventually(t, "the first model is back", func() bool {
		g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-attempts", "1")
		return callsTo(up, "first") > 3
	})
	if time.Now().Before(benchedUntil) {
		t.Error("the model was called while it was benched")
	}
	g.Chat(question("first", "go", "")).Want(200, "header:x-gateway-model", "first")
}

func TestClientThatGivesUpCancelsTheUpstreamCallForGood(t *testing.T) {
	t.Parallel()
	g, up := serve(t, withFallback, harness.Until(nil))
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	go func() {
		if resp, err := g.Open(ctx, "POST", "/v1/chat/completions", question("first", "go", "")); err == nil {
			_ = resp.Body.Close()
		}
	}()
	harness.Eventually(t, "the upstream has the request", func() bool { return len(up.Seen()) == 1 })
	giveUp()
	harness.Eventually(t, "the upstream call is cancelled", func() bool { return up.Seen()[0].Context().Err() != nil })
	harness.Eventually(t, "the request is recorded", func() bool { return g.Admin("GET", "/admin/requests", "").Get("data.0").Exists() })
	g.Admin("GET", "/admin/requests", "").Want(200, "data.#", "1", "data.0.status", "499", "data.0.attempts", "1")
}
