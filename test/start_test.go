package test

import (
	"strings"
	"testing"

	"drover/test/harness"
)

func TestWithNoFileTheDemoServesLocalCallersOnly(t *testing.T) {
	t.Parallel()
	g := harness.New(t, nil)
	g.Run()
	if !strings.Contains(g.Log(), `"console":"`+g.URL+`/console"`) {
		t.Errorf("the log does not say where the console is:\n%s", g.Log())
	}
	if page := g.Do("GET", "/", "", "Accept", "text/html").Want(200); !strings.Contains(page.Body, "<title>Drover") {
		t.Errorf("a browser at the root got %s", page.Body)
	}
	g.Do("GET", "/healthz", "").Want(200)
	g.Do("GET", "/readyz", "").Want(200)
	reply := g.Chat(question("auto", "go", streamed)).Want(200, "header:x-gateway-model", "demo")
	if text := reply.Joined("choices.0.delta.content"); !strings.Contains(text, "simulat") || !strings.Contains(g.Log(), "simulat") {
		t.Errorf("the reply %q and the log should both own up to a simulation:\n%s", text, g.Log())
	}
	g.Chat(question("auto", "go", `,"tools":[{"type":"function","function":{"name":"stock"}}]`)).Want(200, "choices.0.message.tool_calls.0.function.name", "stock")
	g.Chat(question("gpt-5.5", "go", "")).Want(404)
	g.Chat(question("auto", "go", ""), "Origin", "https://app.example").Want(403)
	g.Chat(question("auto", "go", ""), "Host", "app.example").Want(403)
}

func TestWithOllamaAloneAutoSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	shell{t, t.TempDir(), []string{"OLLAMA_HOST=127.0.0.1:1"}}.run(1, "route", "Hello").says("ollama/NAME", "OLLAMA_MODEL")
}

func TestAliasesAndListedOriginsAreServed(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+"aliases: [{name: 'old-*', to: m}]\ncors: {origins: ['https://app.example']}", saysHello)
	g.Chat(question("old-1", "go", ""), "Origin", "https://app.example").
		Want(200, "header:x-gateway-model", "m", "header:access-control-allow-origin", "https://app.example")
	for origin, want := range map[string]string{"https://app.example": "https://app.example", "https://other.example": ""} {
		preflight := g.Do("OPTIONS", "/v1/chat/completions", "", "Origin", origin, "Access-Control-Request-Method", "POST")
		if got := preflight.Header.Get("Access-Control-Allow-Origin"); got != want {
			t.Errorf("a preflight from %s allows %q", origin, got)
		}
	}
}

func TestShippedTiersAreValidAndNameTheirMissingVariables(t *testing.T) {
	t.Parallel()
	route := func(env ...string) (string, error) {
		out, err := harness.Command("..", env, "route", "--config", "configs/tiers.yaml", "hello").CombinedOutput()
		return string(out), err
	}
	if out, err := route("OPENAI_API_KEY=a", "ANTHROPIC_API_KEY=b", "GEMINI_API_KEY=c", "DEEPSEEK_API_KEY=d"); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
	if out, err := route(); err == nil || !strings.Contains(out, "GEMINI_API_KEY") {
		t.Errorf("without variables, route gave %v:\n%s", err, out)
	}
}
