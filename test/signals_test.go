package test

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"drover/test/harness"
)

// heldStream returns once a stream has begun, with its headers and what reads it to its end.
func heldStream(t *testing.T, g *harness.Gateway, text string) (http.Header, func() string) {
	t.Helper()
	resp, err := g.Open(t.Context(), "POST", "/v1/chat/completions", question("m", text, streamed+`,"max_tokens":40`))
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("the stream did not start: %v, %v", resp, err)
	}
	t.Cleanup(func() { resp.Body.Close() })
	return resp.Header, func() string {
		rest, _ := io.ReadAll(resp.Body)
		return string(rest)
	}
}

// pausesUntil holds streams that ask "hold" between their first word and their end.
func pausesUntil(release <-chan struct{}) harness.Answer {
	held := harness.Steps(harness.Events(helloChunk), harness.Until(release), harness.Events(stopChunk, usageChunk, "[DONE]"))
	return byQuestion(map[string]harness.Answer{"hold": held, "go": helloEitherWay})
}

func wantWhole(t *testing.T, stream string) {
	t.Helper()
	if !strings.HasSuffix(stream, "data: [DONE]\n\n") || strings.Contains(stream, `"error"`) {
		t.Errorf("the stream did not finish: %s", stream)
	}
}

func TestSIGTERMLetsStreamsFinishThoughCallsKeepComing(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	g, _ := serve(t, oneModel+richKey+"timeouts: {drain: 1h}", pausesUntil(release))
	var got receipts
	header, rest := heldStream(t, g, "hold")
	got.underLoad(t, g, func() {
		g.Signal(syscall.SIGTERM)
		harness.Eventually(t, "the gateway is not ready", func() bool { return g.Do("GET", "/readyz", "").Status == 503 })
		harness.Eventually(t, "the port is closed", func() bool { return strings.Contains(lastWords(t.Context(), g, "{}"), "refused") })
	})
	close(release)
	wantWhole(t, rest())
	if code := g.Wait(); code != 0 {
		t.Errorf("exit code %d:\n%s", code, g.Log())
	}
	g.Run()
	got.ids = append(got.ids, header.Get("X-Request-Id"))
	got.wantBilledOnce(t, g)
}

func TestAStreamThatOutlastsTheDrainIsToldAndBilled(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+"timeouts: {drain: 100ms}", pausesUntil(nil))
	header, rest := heldStream(t, g, "hold")
	g.Signal(syscall.SIGTERM)
	if stream := rest(); !strings.Contains(stream, "the gateway shut down") {
		t.Errorf("the stream was %s", stream)
	}
	if code := g.Wait(); code != 0 {
		t.Errorf("exit code %d:\n%s", code, g.Log())
	}
	g.Run()
	g.Record(header).Want(200, "status", "503", "estimated", "true")
}

func TestAReloadKeepsStreamsBucketsAndReservations(t *testing.T) {
	t.Parallel()
	const keys = `keys:
  - {name: shop, key: any-key, budget: {usd: 1000, period: total}}
  - {name: slow, key: slow-key, limits: {rpm: 1, max_wait: 0s}}
  - {name: solo, key: solo-key, limits: {concurrency: 1, max_wait: 0s}, budget: {usd: 1, period: total}}
`
	release := make(chan struct{})
	g, up := serve(t, outputPriced+keys, pausesUntil(release))
	slow, solo := []string{"Authorization", "Bearer slow-key"}, []string{"Authorization", "Bearer solo-key"}
	holder := *g
	holder.Key = "solo-key"
	_, rest := heldStream(t, &holder, "hold")
	g.Chat(cappedCall, slow...).Want(200)

	stop := keepCalling(t, g, false)
	for _, step := range []struct{ config, logged string }{
		{strings.Replace(outputPriced, "100}", "200}", 1) + keys, "configuration reloaded"},
		{"models: [{name: other, provider: nowhere}]\n", "the configuration was not reloaded"},
	} {
		g.Configure(oneProvider+"%s", up.URL, step.config)
		g.Signal(syscall.SIGHUP)
		harness.Eventually(t, "the log says "+step.logged, func() bool { return strings.Contains(g.Log(), step.logged) })
		g.Chat(cappedCall).Want(200, "header:x-gateway-cost-usd", "0.001")
		g.Chat(cappedCall, slow...).Want(429, "error.code", "rate_limit_exceeded")
		g.Chat(cappedCall, solo...).Want(429, "error.code", "rate_limit_exceeded")
		g.Do("GET", "/v1/usage", "", solo...).Want(200, "key.budget.reserved_usd", "0.004")
	}
	stop()
	close(release)
	wantWhole(t, rest())
	// The stream is billed at the price that it began with.
	g.Do("GET", "/v1/usage", "", solo...).Want(200, "key.budget.reserved_usd", "0", "key.budget.spent_usd", "0.0005")
}
