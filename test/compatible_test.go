package test

import (
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

func TestChatProvidersAcceptAToolRound(t *testing.T) {
	const results = `[price{"sku":"b"} stock{"sku":"a"}] `
	for _, tt := range []struct {
		name, kind, model, thoughts string
		upstream                    func(fake.Model) harness.Answer
	}{
		{"OpenAI", "openai", "upstream_model: gpt-4o", "[]", fake.OpenAI},
		{"Azure", "azure", "like: gpt-4o", "[]", fake.Azure},
		{"DeepSeek", "deepseek", "upstream_model: deepseek-flash", "[check both]", fake.DeepSeek},
		{"Mistral", "compatible", "upstream_model: mistral-small, quirks: {no_developer_role: true}", "[]", fake.Mistral},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, _, client := serveFake(t, tt.kind, "models: [{name: m, provider: up, "+tt.model+"}]", tt.upstream(shopper))
			for _, stream := range []bool{false, true} {
				if got := shop(t, client, "m", stream); got != results+tt.thoughts {
					t.Errorf("stream %t: %s", stream, got)
				}
			}
		})
	}
}

func TestServerThatRefusesStreamOptionsIsAskedOnce(t *testing.T) {
	g, _, _ := serveFake(t, "compatible", oneModel, fake.Mistral(fake.Says("Hello")))
	for _, step := range []struct{ options, attempts string }{
		{`,"stream_options":{"own":true}`, "2"}, // This refusal may be the client's doing, so it is not kept.
		{"", "2"},
		{"", "1"},
	} {
		reply := g.Chat(question("m", "go", streamed+step.options)).Want(200, "header:x-gateway-attempts", step.attempts)
		if text := reply.Joined("choices.0.delta.content"); text != "Hello" {
			t.Errorf("the text is %q", text)
		}
	}
}

func TestAnotherProvidersReasoningIsDroppedWhereItIsRefused(t *testing.T) {
	g, _, _ := serveFake(t, "compatible", oneModel, fake.Mistral(fake.Says("Hello")))
	g.Chat(`{"model":"m","messages":[{"role":"user","content":"a"},{"role":"assistant","content":"b","reasoning_content":"hm","refusal":null},
		{"role":"user","content":"c"}]}`).Want(200, "header:x-gateway-adjusted", "messages.reasoning_content=dropped")
}

func TestReasoningIsSuppliedWhereItIsDemanded(t *testing.T) {
	g, up, _ := serveFake(t, "compatible", oneModel, fake.DeepSeek(fake.Says("Hello")))
	g.Chat(`{"model":"m","tools":[{"type":"function","function":{"name":"now"}}],"messages":[{"role":"user","content":"a"},
		{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"now","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c1","content":"noon"}]}`).Want(200)
	if sent := lastSeen(up).JSON.Get("messages.1.reasoning_content").Raw; sent != `""` {
		t.Errorf("reasoning_content is %q", sent)
	}
}

func TestRefusalThatNoQuirkCuresGoesBackToTheClient(t *testing.T) {
	g, _ := serve(t, oneModel, harness.JSON(400, `{"error":{"message":"stream_options, reasoning_content: no"}}`))
	g.Chat(question("m", "go", streamed)).Want(400, "header:x-gateway-attempts", "3")
}
