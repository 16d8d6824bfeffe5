package history

import (
	"fmt"
	"strings"
	"testing"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// parse reads a history such as "u:hi a:text+call.1 u:result.1": a message for each word, and a part for each +.
func parse(notation string) (messages []chat.Message) {
	roles := map[string]chat.Role{"s": chat.System, "u": chat.User, "a": chat.Assistant}
	kinds := map[string]chat.PartKind{"call": chat.CallPart, "result": chat.ResultPart, "think": chat.ThinkingPart}
	for i, word := range strings.Fields(notation) {
		role, parts, _ := strings.Cut(word, ":")
		m := chat.Message{Role: roles[role], Index: i}
		for part := range strings.SplitSeq(parts, "+") {
			if kind, id, ok := strings.Cut(part, "."); ok {
				m.Parts = append(m.Parts, chat.Part{Kind: kinds[kind], ID: id})
			} else {
				m.Parts = append(m.Parts, chat.Part{Kind: chat.TextPart, Text: rawjson.Text(part)})
			}
		}
		messages = append(messages, m)
	}
	return messages
}

func format(messages []chat.Message) string {
	var words []string
	for _, m := range messages {
		var parts []string
		for _, p := range m.Parts {
			kind := map[chat.PartKind]string{chat.CallPart: "call.", chat.ResultPart: "result.", chat.ThinkingPart: "think."}[p.Kind]
			if p.IsError {
				kind = "supplied."
			}
			if p.Kind == chat.TextPart {
				p.ID = p.Text.String()
			}
			parts = append(parts, kind+p.ID)
		}
		words = append(words, " sua"[m.Role:m.Role+1]+":"+strings.Join(parts, "+"))
	}
	return strings.Join(words, " ")
}

func TestMendGivesEveryCallItsResultInPlace(t *testing.T) {
	tests := []struct{ name, history, want string }{
		{"a whole history", "u:go a:call.1+call.2 u:result.1 u:result.2 a:done", ""},
		{"results in any order", "u:go a:call.1 a:call.2 u:result.2+result.1+thanks", ""},
		{"an id that is used each turn", "u:go a:call.0 u:result.0 a:call.0+call.0 u:result.0 u:result.0", ""},
		{"a crash before the result", "u:go a:call.1 u:again", "u:go a:call.1 u:supplied.1 u:again"},
		{"a crash at the end", "u:go a:call.1", "u:go a:call.1 u:supplied.1"},
		{"one of two is missing", "u:go a:call.1+call.2 u:result.1", "u:go a:call.1+call.2 u:supplied.2 u:result.1"},
		{"text ahead of the result", "u:go a:call.1 u:wait+result.1", "u:go a:call.1 u:result.1 u:wait"},
		{"a system message between", "u:go a:call.1 s:note u:result.1", "u:go a:call.1 u:result.1 s:note"},
		{"a reused id answers the later call", "a:call.0 u:stop a:call.0 u:result.0", "a:call.0 u:supplied.0 u:stop a:call.0 u:result.0"},
	}
	for _, test := range tests {
		var notes chat.Adjustments
		got, err := Mend(&chat.Request{Messages: parse(test.history)}, &notes)
		if changed := test.want != ""; err != nil || changed != (len(notes) > 0) || changed && format(got) != test.want || !changed && format(got) != test.history {
			t.Errorf("%s: got %q, notes %v, error %v", test.name, format(got), notes, err)
		}
	}
}

func TestMendRefusesAResultThatAnswersNothingByItsIndex(t *testing.T) {
	for history, want := range map[string]string{"u:go u:result.9": "messages[1]", "u:go a:call.1 u:result.1 u:result.1": "messages[3]"} {
		if _, err := Mend(&chat.Request{Messages: parse(history)}, new(chat.Adjustments)); err == nil || err.Param != want {
			t.Errorf("%s: got %v, want an error at %s", history, err, want)
		}
	}
}

func TestTrimKeepsTheSystemPromptTheLastTurnAndWholeRounds(t *testing.T) {
	tests := []struct {
		history string
		tokens  int
		want    string
	}{
		{"s:be u:one a:1 u:two a:2 u:three", 1, "s:be u:two a:2 u:three"},
		{"s:be u:one a:call.1 u:result.1 a:1 u:two", 1, "s:be u:two"},
		{"s:be u:one a:1 s:now u:two a:2 u:three", 1000, "s:be s:now u:three"},
		{"u:go a:call.1 u:result.1 a:call.2 u:result.2 a:call.3 u:result.3", 1, "u:go a:call.2 u:result.2 a:call.3 u:result.3"},
		{"u:go a:call.1 u:result.1 a:call.2+call.3 u:result.2 u:result.3", 1000, "u:go a:call.2+call.3 u:result.2 u:result.3"},
		{"s:be u:only", 1000, "s:be u:only"},
	}
	for _, test := range tests {
		if got, cut := Trim(parse(test.history), test.tokens); format(got) != test.want || cut != (test.want != test.history) {
			t.Errorf("%s: got %q, want %q", test.history, format(got), test.want)
		}
	}
}

func TestASummaryLeavesFourMessagesOrMoreToKeepARoundWhole(t *testing.T) {
	for history, want := range map[string]int{
		"s:be u:1 a:2 u:3 a:4 u:5 a:6 u:7":                          4,
		"u:1 a:2 u:3 a:call.1+call.2 u:result.1 u:result.2 a:4 u:5": 3,
		"u:1 a:2 u:3 a:4": 0,
	} {
		if got := SummaryCut(parse(history)); got != want {
			t.Errorf("%s: cut at %d, want %d", history, got, want)
		}
	}
}

func TestRestoreLaysTheClientsPartsIntoTheRememberedTurn(t *testing.T) {
	reply := parse("a:think.1+Look+call.own+think.2+call.theirs")[0].Parts
	turn := &cache.Turn{Rounds: parse("a:call.0 u:result.0"), Parts: reply, Results: parse("u:result.own")[0].Parts, Shown: rawjson.Text("Hm. Look")}
	const want = "u:go a:call.0 u:result.0 a:think.1+%s+call.own+think.2+call.theirs u:result.own u:result.theirs"
	for text, restored := range map[string]string{`Hm. Look\n`: "Look", "Edited": "Edited"} {
		req := &chat.Request{Messages: parse("u:go a:x a:call.theirs u:result.theirs")}
		req.Messages[1].Parts[0].Text = rawjson.Text(text)
		if got := format(Restore(req.Messages, Marks(req, "", false), []*cache.Turn{turn})); got != fmt.Sprintf(want, restored) {
			t.Errorf("got %s", got)
		}
	}
}

func TestAReplyIsFoundUnderItsNameOnlyAfterItsOwnHistory(t *testing.T) {
	for _, reply := range []string{"a:sunny", "a:call.call_0123456789", "a:call.1"} {
		name := NameOf(&chat.Request{Messages: parse("s:monday u:weather")}, "ann", parse(reply)[0].Parts)
		if got := Marks(&chat.Request{Messages: parse("s:tuesday u:weather " + reply + " u:more")}, "ann", true); got[0].Name != name {
			t.Errorf("%s is kept as %s, and looked for as %s", reply, name, got[0].Name)
		}
	}
	name := NameOf(&chat.Request{Messages: parse("u:weather")}, "ann", parse("a:sunny")[0].Parts)
	for history, user := range map[string]string{"u:news a:sunny": "ann", "u:weather a:rainy": "ann", "u:weather a:sunny": "bob"} {
		if Marks(&chat.Request{Messages: parse(history)}, user, true)[0].Name == name {
			t.Errorf("%s of %s has another conversation's name", history, user)
		}
	}
}
