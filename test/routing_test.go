package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/harness"
)

const threeTiers = `models:
  - {name: cheap, provider: up, price: {input: 1, output: 1}, context_window: 1000, quirks: {no_images: true}, limits: {rpm: 1}}
  - {name: dearer, provider: up, price: {input: 2, output: 2}, context_window: 1000}
  - {name: caller, provider: up, price: {input: 3, output: 3}, context_window: 1000}
  - {name: middle, provider: up, price: {input: 5, output: 5}, context_window: 2000}
  - {name: strong, provider: up, price: {input: 10, output: 10}, context_window: 8000}
routes:
  - name: auto
    baseline: strong
    tiers: {simple: {models: [dearer, cheap], with_tools: [caller]}, moderate: {models: [middle]}, complex: {models: [strong]}}
  - {name: gapped, tiers: {simple: {models: [cheap]}, complex: {models: [strong]}}}
keys:
  - {name: all, key: any-key}
  - {name: narrow, key: narrow-key, models: [auto, middle]}
`

func TestRouteChoosesTheCheapestModelThatFits(t *testing.T) {
	t.Parallel()
	g, up := serve(t, threeTiers, saysHello)
	words := func(n int) string { return question("auto", strings.Repeat("a ", n), "") }
	after := func(n int, messages string) string {
		return `{"model":"auto","messages":[` + strings.Repeat(messages+",", n) + `{"role":"user","content":"go"}]}`
	}
	const (
		tool  = `{"type":"function","function":{"name":"%s"}}`
		turn  = `{"role":"user","content":"a"},{"role":"assistant","content":"b"}`
		round = `{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c","content":"1"}`
		image = `{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}`
	)
	for _, tt := range []struct{ body, score, model string }{
		{words(76), "98.8", "cheap"},
		{words(77), "100.1", "middle"},
		{words(230), "299", "middle"},
		{words(231), "300.3", "strong"},
		{question("auto", "你好、ひらカナ ok", ""), "9.1", "cheap"},
		{question("auto", "go", fmt.Sprintf(`,"tools":[`+tool+`]`, "a")), "51.3", "caller"},
		{question("auto", "go", fmt.Sprintf(`,"tools":[`+tool+`,`+tool+`]`, "a", "b")), "101.3", "middle"},
		{after(4, turn), "1.3", "cheap"},
		{after(5, turn), "1.3", "strong"},
		{after(12, round), "1.3", "cheap"},
		{after(1, `{"role":"system","content":"`+strings.Repeat("word ", 3000)+`"}`), "1.3", "strong"},
		{question("gapped", strings.Repeat("a ", 100), ""), "130", "strong"},
	} {
		g.Post("/v1/route", tt.body).Want(200, "score", tt.score, "model", tt.model, "baseline", "strong")
	}
	if model := g.Post("/v1/route", after(1, image)).Want(200).Get("model").String(); model == "cheap" {
		t.Error("an image went to the model that reads none")
	}
	g.Post("/v1/route", words(1), "Authorization", "Bearer narrow-key").Want(200, "model", "middle", "tier", "moderate")
	if calls := len(up.Seen()); calls > 0 {
		t.Errorf("explaining made %d upstream calls", calls)
	}

	out, err := harness.Command(g.Dir, nil, "route", "--config", "gateway.yaml", "hello").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "cheap (up)") || !strings.Contains(string(out), "(90%)") {
		t.Errorf("gateway route gave %v:\n%s", err, out)
	}
}

func TestOverflowNamesTheRoutesLargestWindow(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, threeTiers, saysHello)
	reply := g.Chat(question("auto", strings.Repeat("word ", 20000), "")).Want(400, "error.code", "context_length_exceeded")
	if !strings.Contains(reply.Body, "8000") {
		t.Errorf("the error names a smaller window: %s", reply.Body)
	}
}

func TestFullOrFailingModelsPassToTheNextAndThenTheTierAbove(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, threeTiers, saysHello, saysHello, isOverloaded, saysHello)
	for _, want := range [][2]string{{"cheap", "simple"}, {"dearer", "simple"}, {"middle", "moderate"}} {
		reply := g.Chat(question("auto", "go", "")).Want(200, "header:x-gateway-model", want[0], "header:x-gateway-tier", want[1])
		g.Record(reply.Header).Want(200, "requested", "auto", "baseline_cost_usd", "0.00015", "steps.0.type", "route")
	}
}

func TestProvidersOverflowPassesToAWindowThatMayBeLarger(t *testing.T) {
	t.Parallel()
	overflows := harness.JSON(400, `{"error":{"code":"context_length_exceeded","message":"too long"}}`)
	g, _ := serve(t, `models:
  - {name: unsized, provider: up}
  - {name: small, provider: up, context_window: 2000}
  - {name: smaller, provider: up, context_window: 1000}
  - {name: last, provider: up}
routes: [{name: auto, tiers: {simple: {models: [unsized]}, moderate: {models: [small, smaller]}, complex: {models: [last]}}}]`,
		overflows, overflows, saysHello)
	g.Chat(question("auto", "go", "")).Want(200, "header:x-gateway-model", "last", "header:x-gateway-attempts", "3")
}
