package loops

import (
	"fmt"
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

type exchange struct {
	tool, arguments string
	result          chat.Part
}

func text(s string) chat.Part { return chat.Part{Text: rawjson.Escape(s)} }

// withRound adds a reply's calls, and their results in the opposite order.
func withRound(messages []chat.Message, exchanges ...exchange) []chat.Message {
	reply, results := chat.Message{Role: chat.Assistant}, chat.Message{Role: chat.User}
	for i, e := range exchanges {
		id := fmt.Sprint(len(messages), "-", i)
		e.result.Kind, e.result.ID = chat.ResultPart, id
		reply.Parts = append(reply.Parts, chat.Part{Kind: chat.CallPart, ID: id, Name: e.tool, Text: rawjson.Escape(e.arguments)})
		results.Parts = append([]chat.Part{e.result}, results.Parts...)
	}
	return append(messages, reply, results)
}

// historyOf reads a word for each round, with a letter for each call. The result of p changes, U is the user and S the system.
func historyOf(script string) []chat.Message {
	messages := []chat.Message{chat.NewText(chat.User, "go")}
	for i, word := range strings.Fields(script) {
		if role, speaks := map[string]chat.Role{"U": chat.User, "S": chat.System}[word]; speaks {
			messages = append(messages, chat.NewText(role, "again"))
			continue
		}
		var exchanges []exchange
		for _, tool := range strings.Split(word, "") {
			exchanges = append(exchanges, exchange{tool, "{}", text(map[string]string{"p": fmt.Sprint(i)}[tool])})
		}
		messages = withRound(messages, exchanges...)
	}
	return messages
}

func TestFindsTheLoopThatAHistoryEndsIn(t *testing.T) {
	for script, want := range map[string]string{
		"": "", "a a": "", "a a a": "a 3", "b a a a": "a 3", "a a a b": "", strings.Repeat("a ", 20): "a 20",
		"a b a b a": "", "a b a b a b": "ab 3", "b c a b c a b c": "", "a b c a b c a b c": "abc 3", "a a b a a b a a b": "aab 3",
		"a b c d a b c d a b c d": "", "p p p p": "", "a p a p a p a": "", "ap ap ap ap": "",
		"ab ba ab": "ab 3", "abcde edcba abcde": "abcde 3", "ab a b ab": "ab 3", "aaa": "a 3", "ab cd ba dc ab cd": "abcd 3",
		"a a a U": "", "a a U a a": "", "a U a a a": "a 3", "a S a S a S": "a 3",
	} {
		got := ""
		if loop, found := Find(historyOf(script), 3); found {
			got = fmt.Sprint(strings.Join(loop.Tools, ""), " ", loop.Times)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", script, got, want)
		}
	}
}

func TestWhatMakesTwoCallsTheSame(t *testing.T) {
	image := func(data string) chat.Part {
		return chat.Part{Content: []chat.Part{{Kind: chat.ImagePart, Media: &chat.Media{Base64: rawjson.Text(data)}}}}
	}
	for name, tt := range map[string]struct {
		a, b exchange
		same bool
	}{
		"order and spacing": {exchange{arguments: `{"a":1,"b":{"c":2,"d":3}}`}, exchange{arguments: `{ "b": {"d":3, "c":2}, "a": 1 }`}, true},
		"no arguments":      {exchange{arguments: ""}, exchange{arguments: "{}"}, true},
		"a list's order":    {exchange{arguments: `{"a":[1,2]}`}, exchange{arguments: `{"a":[2,1]}`}, false},
		"big integers":      {exchange{arguments: `{"a":9007199254740993}`}, exchange{arguments: `{"a":9007199254740992}`}, false},
		"free text":         {exchange{arguments: "ls a"}, exchange{arguments: "ls b"}, false},
		"escapes":           {exchange{result: text("é")}, exchange{result: chat.Part{Text: rawjson.Text(`\u00e9`)}}, true},
		"text as a block":   {exchange{result: text("x")}, exchange{result: chat.Part{Content: []chat.Part{{Kind: chat.TextPart, Text: rawjson.Text("x")}}}}, true},
		"an error":          {exchange{}, exchange{result: chat.Part{IsError: true}}, false},
		"one image":         {exchange{result: image("AAAA")}, exchange{result: image("AAAA")}, true},
		"two images":        {exchange{result: image("AAAA")}, exchange{result: image("BBBB")}, false},
	} {
		if _, found := Find(withRound(withRound(nil, tt.a), tt.b), 2); found != tt.same {
			t.Errorf("%s: the same is %t", name, found)
		}
	}
}

func TestNoLimitCostsNothing(t *testing.T) {
	messages := historyOf("a a a")
	allocations := testing.AllocsPerRun(10, func() {
		if _, found := Find(messages, 0); found {
			t.Error("a loop was found")
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
