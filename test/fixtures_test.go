package test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"drover/test/harness"
)

const (
	// oneProvider takes an upstream's URL.
	oneProvider = "providers: [{name: up, type: compatible, base_url: %q, api_key: provider-secret}]\n"
	oneModel    = "models: [{name: m, provider: up, price: {input: 1, output: 2}}]\n"

	helloChunk = `{"id":"c1","model":"m","choices":[{"index":0,"delta":{"role":"assistant","content":"Hello"}}]}`
	stopChunk  = `{"id":"c1","model":"m","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`
	usageChunk = `{"id":"c1","model":"m","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5}}`
	streamed   = `,"stream":true`
)

var (
	saysHello    = saysHelloUsing(`{"prompt_tokens":10,"completion_tokens":5}`)
	streamsHello = harness.Events(helloChunk, stopChunk, usageChunk, "[DONE]")
	isOverloaded = harness.JSON(503, `{"error":{"message":"overloaded"}}`)
)

func saysHelloUsing(usage string) harness.Answer {
	return harness.JSON(200, `{"id":"c1","model":"m","novel":[1.0],"choices":[{"index":0,
		"message":{"role":"assistant","content":"Hello"},"finish_reason":"stop"}],"usage":`+usage+`}`)
}

// serve starts a gateway whose one provider gives the answers in turn.
func serve(t *testing.T, config string, answers ...harness.Answer) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, answers...)
	return harness.Start(t, oneProvider+"%s", up.URL, config), up
}

// question is a request of one message. more holds further members, each after a comma.
func question(model, text, more string) string {
	return fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":%q}]%s}`, model, text, more)
}

// byQuestion picks the answer by a request's first message. Other requests are told hello.
func byQuestion(answers map[string]harness.Answer) harness.Answer {
	return byField("messages.0.content", answers)
}

func byField(path string, answers map[string]harness.Answer) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		answer, scripted := answers[seen.JSON.Get(path).String()]
		if !scripted {
			answer = saysHello
		}
		answer(w, seen)
	}
}

func lastSeen(up *harness.Upstream) *harness.Seen {
	seen := up.Seen()
	return seen[len(seen)-1]
}

func callsTo(up *harness.Upstream, model string) (calls int) {
	for _, seen := range up.Seen() {
		if seen.JSON.Get("model").String() == model {
			calls++
		}
	}
	return calls
}

// awaitLimits waits until a path in /admin/limits has a value.
func awaitLimits(t *testing.T, g *harness.Gateway, path string, want int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s is %d", path, want), func() bool {
		return g.Admin("GET", "/admin/limits", "").Get(path).Raw == strconv.Itoa(want)
	})
}
