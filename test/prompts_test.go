package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/fake"
)

const supportPrompt = `prompts:
  - name: support
    template: 'Help {{.name}}.{{if eq .user_role "expert"}} Be technical.{{end}}'
    defaults: {user_role: user}
`

func TestAPromptGoesFirstAndItsValuesStayText(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, supportPrompt, func(c *fake.Conversation) fake.Turn { return fake.Turn{Text: c.System} })
	through := adding(t, g, `"gateway":{"prompt":"support","variables":{"name":"<\"é\"> {{.user_role}}","user_role":"expert"}}`)
	eachAgent(t, func(t *testing.T, model, dialect string, stream bool) {
		client := sdkDialects[dialect](through, sdkSetup{system: "Be brief."})
		client.say("hi")
		if text := mustNext(t, client, model, stream).text; !strings.HasPrefix(text, `Help <"é"> {{.user_role}}. Be technical.`) || !strings.HasSuffix(text, "Be brief.") {
			t.Errorf("the system prompt is %q", text)
		}
	})
	g.Chat(question("plain", "hi", `,"gateway":{"prompt":"absent"}`)).Want(400, "error.param", "gateway.prompt")
	if missing := g.Chat(question("plain", "hi", `,"gateway":{"prompt":"support"}`)).Want(400); !strings.Contains(missing.Get("error.message").Str, "name") {
		t.Errorf("the error does not name the variable: %s", missing.Body)
	}
}

func TestUsageTellsAPromptsEditsApart(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel+supportPrompt, saysHello)
	ask := question("m", "hi", `,"gateway":{"prompt":"support","variables":{"name":"Ann"}}`)
	first := g.Record(g.Chat(ask).Want(200).Header).Get("prompt").Str
	g.Configure(oneProvider+"%s", up.URL, oneModel+strings.Replace(supportPrompt, "Help", "Serve", 1))
	g.Admin("POST", "/admin/reload", "").Want(200)
	second := g.Record(g.Chat(ask).Want(200).Header).Get("prompt").Str
	if sent := lastSeen(up).JSON; first == second || !strings.HasPrefix(first, "support@") || sent.Get("messages.0.content").Str != "Serve Ann." || sent.Get("gateway").Exists() {
		t.Errorf("the versions are %q and %q, and the upstream got %s", first, second, sent.Raw)
	}
	g.Admin("GET", "/admin/usage?by=prompt", "").Want(200, "data.#", "2", fmt.Sprintf("data.#(group==%q).requests", second), "1")
}
