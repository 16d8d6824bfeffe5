package router

import (
	"strings"
	"testing"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
)

func TestCountWords(t *testing.T) {
	for text, want := range map[string]int{
		"":                    0,
		" one\ttwo\n\nthree ": 3,
		"don't re-count":      2,
		"你好，世界。":              4,
		"コーヒーを飲む":             7,
		"use Go语言 now":        5,
		"안녕 하세요":              2,
	} {
		if got := countWords([]byte(text)); got != want {
			t.Errorf("%q has %d words, want %d", text, got, want)
		}
	}
}

func TestTiersFollowTheScoreAndTheLengthOfTheConversation(t *testing.T) {
	words := func(n int) chat.Message { return chat.NewText(chat.User, strings.Repeat("word ", n)) }
	repeat := func(n int, round ...chat.Message) (messages []chat.Message) {
		for range n {
			messages = append(messages, round...)
		}
		return messages
	}
	call := chat.Message{Role: chat.Assistant, Parts: []chat.Part{{Kind: chat.CallPart}}}
	result := chat.Message{Role: chat.User, Parts: []chat.Part{{Kind: chat.ResultPart}}}
	answer := chat.NewText(chat.Assistant, "yes")
	tests := []struct {
		name        string
		messages    []chat.Message
		tools, want int
	}{
		{"76 words", repeat(1, words(76)), 0, simple},
		{"77 words", repeat(1, words(77)), 0, moderate},
		{"exactly the threshold", repeat(1, words(0)), 2, moderate},
		{"exactly three times it", repeat(1, words(0)), 6, complexLevel},
		{"only the last question counts", []chat.Message{words(500), answer, words(1)}, 0, simple},
		{"a tool result is no question", []chat.Message{words(77), call, result}, 0, moderate},
		{"ten messages", repeat(5, answer, words(1)), 0, simple},
		{"eleven messages", append(repeat(5, words(1), answer), words(1)), 0, complexLevel},
		{"tool rounds are not messages", append([]chat.Message{words(1)}, repeat(20, answer, call, result)...), 0, simple},
	}
	route := &config.Route{Threshold: 100, ToolWeight: 50, EscalateAfter: 10}
	for _, test := range tests {
		if got, plan := scoreTiers(route, &chat.Request{Messages: test.messages, Tools: make([]chat.Tool, test.tools)}); got != test.want {
			t.Errorf("%s: %s, want %s", test.name, plan.Reason, config.TierNames[test.want])
		}
	}
}

func TestTheReasonCountsInTheSingularToo(t *testing.T) {
	req := &chat.Request{Messages: []chat.Message{chat.NewText(chat.User, "hi")}, Tools: make([]chat.Tool, 2)}
	_, plan := scoreTiers(&config.Route{Threshold: 100, ToolWeight: 10, EscalateAfter: 10}, req)
	if want := "score 21.3 (1 word, 2 tools) is below 100: simple"; plan.Reason != want {
		t.Errorf("got %q, want %q", plan.Reason, want)
	}
}

func TestARefusalNamesTheClientsOwnField(t *testing.T) {
	d := &config.Deployment{Model: &config.Model{Name: "m"}, Price: &billing.Price{}}
	d.Traits.ContextWindow = 10
	for api, want := range map[chat.API]string{chat.Completions: "messages", chat.Responses: "input"} {
		if err := needsOf(&Query{Request: &chat.Request{API: api}, Prompt: 100, Policy: config.Policy{Context: config.Refuse}}).unmetBy(d); err == nil || err.Param != want {
			t.Errorf("%s: got %+v, want an error about %s", api, err, want)
		}
	}
}
