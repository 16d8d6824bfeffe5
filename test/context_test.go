package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// padding is about so many tokens of text.
func padding(tokens int) string { return strings.Repeat(" pad", tokens) }

// chronicler calls a tool once for each question, and then tells how the history that it was given starts.
func chronicler(c *fake.Conversation) fake.Turn {
	switch question := c.Said[len(c.Said)-1]; {
	case strings.HasPrefix(c.System, "Summarize"):
		return fake.Turn{Text: strings.Repeat("gist ", 150)}
	case len(c.Results) == 0 || c.Results[len(c.Results)-1] != question[:3]:
		return fake.Turn{Thinking: "hm", Calls: []fake.Call{{Name: "note", Arguments: `{}`}}}
	}
	return fake.Turn{Thinking: "so", Text: c.System + "|" + strings.TrimSuffix(c.Said[0], padding(1000))}
}

// chronicle asks 24 questions of 1,000 tokens, and returns the different starts that the model saw.
func chronicle(t *testing.T, g *harness.Gateway, model, dialect string, stream bool) (starts []string, calls int) {
	t.Helper()
	client := sdkDialects[dialect](g, sdkSetup{system: "Keep me.", tools: []string{"note"}, think: true})
	for i := range 24 {
		label := fmt.Sprintf("q%02d", i)
		client.say(label + t.Name() + padding(1000))
		asking := mustNext(t, client, model, stream)
		client.answer(asking.calls[0], label)
		telling := mustNext(t, client, model, stream)
		calls += (asking.usage.Prompt + telling.usage.Prompt) / fake.DefaultUsage.Prompt
		if start := strings.TrimSuffix(telling.text, t.Name()); len(starts) == 0 || start != starts[len(starts)-1] {
			starts = append(starts, start)
		}
	}
	return starts, calls
}

// chronicleCases has each dialect and each of agentModels.
var chronicleCases = []struct {
	model, dialect string
	stream         bool
}{{"bound", "messages", true}, {"bound", "chat", false}, {"gemini", "responses", true}, {"reasoner", "responses", false}, {"plain", "chat", true}}

func TestTrimCutsInStepsAndKeepsTheHistoryValid(t *testing.T) {
	t.Parallel()
	g, up := serveAgents(t, "policy: {context: trim}", chronicler)
	for _, tt := range chronicleCases {
		t.Run(fmt.Sprint(tt), func(t *testing.T) {
			before := len(up[tt.model].Seen())
			starts, _ := chronicle(t, g, tt.model, tt.dialect, tt.stream)
			if len(starts) < 3 || len(starts) > 5 || starts[0] != "Keep me.|q00" || !strings.HasPrefix(starts[len(starts)-1], "Keep me.|q1") {
				t.Errorf("the history started with %q", starts)
			}
			if calls := len(up[tt.model].Seen()) - before; calls != 48 {
				t.Errorf("48 turns took %d calls", calls)
			}
		})
	}
}

func TestASummaryIsShortBilledAndReused(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, "policy: {context: summarize, summary_model: gemini}", chronicler)
	for _, tt := range chronicleCases {
		t.Run(fmt.Sprint(tt), func(t *testing.T) {
			starts, calls := chronicle(t, g, tt.model, tt.dialect, tt.stream)
			if len(starts) != 2 || !strings.HasPrefix(starts[1], "Keep me.|Summary") || strings.Count(starts[1], "gist") != 100 || calls < 49 || calls > 50 {
				t.Errorf("48 turns were billed as %d calls, and the history started with %q", calls, starts)
			}
		})
	}
}

// longChat is a request of so many exchanges of 1,000 tokens, and then a question.
func longChat(model string, exchanges int, last string) string {
	var messages string
	for i := range exchanges {
		messages += userSays(fmt.Sprint("q", i, padding(1000))) + `,{"role":"assistant","content":"ok"},`
	}
	return fmt.Sprintf(`{"model":%q,"messages":[%s%s]}`, model, messages, userSays(last))
}

func TestTheProviderJudgesCloseCases(t *testing.T) {
	t.Parallel()
	tooLong := harness.JSON(400, `{"error":{"code":"context_length_exceeded","message":"too long"}}`)
	g, up := serve(t, `models: [{name: m, provider: up, context_window: 16000}]
keys: [{name: a, key: any-key}, {name: b, key: trim-key, policy: {context: trim}}]`, saysHello, tooLong, saysHello, tooLong)

	g.Chat(longChat("m", 30, "last")).Want(400, "error.code", "context_length_exceeded")
	g.Chat(longChat("m", 17, "last")).Want(200)
	g.Key = "trim-key"
	g.Chat(longChat("m", 10, "last")).Want(200, "header:x-gateway-attempts", "2")
	if sent := lastSeen(up).JSON.Get("messages").Array(); len(sent) >= 21 || sent[len(sent)-1].Get("content").Str != "last" {
		t.Errorf("the second try had %d messages", len(sent))
	}
	g.Chat(longChat("m", 10, "last")).Want(400, "error.code", "context_length_exceeded", "header:x-gateway-attempts", "2")
}

func TestARepairNeverCutsTheQuestion(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, "policy: {context: trim, structured_output: repair}", func(c *fake.Conversation) fake.Turn {
		if strings.HasPrefix(c.Said[len(c.Said)-1], "Rome") {
			return fake.Turn{Text: padding(1000)}
		}
		return fake.Turn{Text: fmt.Sprintf(`{"city":"%.4s"}`, c.Said[0])}
	})
	g.Chat(question("plain", "Rome"+padding(13500), cityFormat)).Want(200, replyText, `{"city":"Rome"}`)
}
