package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/harness"
)

const learnedRoutes = `models:
  - {name: weak, provider: up}
  - {name: middle, provider: up}
  - {name: strong, provider: up}
routes:
  - {name: auto, strategy: learned, escalate_after_messages: 2, tiers: {simple: {models: [weak]}, complex: {models: [strong]}}}
  - {name: low, strategy: learned, quality: 0.5, tiers: {moderate: {models: [middle]}, complex: {models: [strong]}}}
  - {name: full, strategy: learned, quality: 1, tiers: {simple: {models: [weak]}, moderate: {models: [middle]}}}
  - {name: three, strategy: learned, tiers: {simple: {models: [weak]}, moderate: {models: [middle]}, complex: {models: [strong]}}}
`

func TestLearnedRouteFollowsItsQualityAndTiers(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, learnedRoutes, saysHello)
	route := func(name, text string) *harness.Reply { return g.Post("/v1/route", question(name, text, "")) }
	const (
		german = "Erkläre mir bitte, wie ein Kühlschrank funktioniert. "
		sum    = "Ann buys 3 boxes of 12 eggs at $4 each, breaks 5 and sells the rest for $0.50 each. How much profit does she make?"
	)
	if reason := route("auto", sum).Want(200, "model", "strong").Get("reason").String(); !strings.HasPrefix(reason, "expected gain") {
		t.Errorf("the reason is %q", reason)
	}
	if reason := route("auto", "thanks!").Want(200, "model", "weak").Get("reason").String(); !strings.HasPrefix(reason, "the prompt is shorter") {
		t.Errorf("the reason is %q", reason)
	}
	moves := map[string]bool{}
	for n := range 30 { // The fallback's score rises with the length, and so passes every bar.
		text := strings.Repeat(german, n+1)
		route("low", text).Want(200, "model", "middle")
		route("full", text).Want(200, "model", "middle")
		moves[route("auto", text).Get("model").String()+">"+route("three", text).Get("model").String()] = true
	}
	if got := fmt.Sprint(moves); got != "map[strong>strong:true weak>middle:true weak>weak:true]" {
		t.Errorf("a middle tier should take from the weak one alone: %s", got)
	}

	const (
		asked = `{"model":"auto","messages":[{"role":"user","content":"hi"},`
		round = `{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c","content":"1+1"}]}`
	)
	g.Post("/v1/route", asked+round).Want(200, "score", route("auto", "hi").Get("score").String())
	g.Post("/v1/route", asked+`{"role":"assistant","content":"b"},{"role":"user","content":"hi"}]}`).Want(200, "reason", "3 messages are more than 2: complex")

	if reason := route("auto", german).Want(200, "model", "weak").Get("reason").String(); !strings.Contains(reason, "the tiers score, 9.1,") {
		t.Errorf("the reason is %q", reason)
	}
	route("auto", strings.Repeat(german, 60)).Want(200, "model", "strong")
}
