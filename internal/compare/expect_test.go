package compare

import (
	"encoding/json"
	"testing"
)

func TestAnswersMatchByWholeWordsAndNumbers(t *testing.T) {
	tests := []struct {
		match           Match
		expected, reply string
		want            bool
	}{
		{Anywhere, "paris", "**Paris** is the capital.", true},
		{Anywhere, "Paris", "A comparison", false},
		{Anywhere, "1200.5", "It costs $1,200.50.", true},
		{Anywhere, "4", "14, 4.5, 40 or -4", false},
		{Anywhere, "4", "Pages 3-4", true},
		{Anywhere, "-4", "x = −4", true},
		{Anywhere, "100", "100.00", true},
		{Anywhere, "1, 2", "[1,2]", true},
		{Anywhere, "C++", "C", false},
		{Anywhere, "巴黎", "首都是巴黎市。", true},
		{Anywhere, "café", "CAFE\u0301", true},
		{AtEnd, "A", "A hard one. The answer is (B).", false},
		{AtEnd, "B", "A hard one. The answer is (B).", true},
		{Exact, "yes", "Yes.", true},
		{Exact, "yes", "Not yes", false},
		{Exact, "yes", "", false},
	}
	for _, test := range tests {
		if got := test.match.finds(wordsOf(test.expected), wordsOf(test.reply)); got != test.want {
			t.Errorf("%q %s in %q: got %v", test.expected, test.match, test.reply, got)
		}
	}
}

func TestCallsMatchInAnyOrder(t *testing.T) {
	calls := func(text string) (calls []Call) {
		if err := json.Unmarshal([]byte(text), &calls); err != nil {
			t.Fatal(err)
		}
		return calls
	}
	expected := calls(`[{"name":"f"},{"name":"f","arguments":{"n":1}}]`)
	for made, want := range map[string]bool{
		`[{"name":"f","arguments":{"n":1.0,"unit":"m"}},{"name":"f","arguments":{"n":2}}]`: true,

		`[{"name":"f","arguments":{"n":"1"}},{"name":"f"}]`: false,
		`[{"name":"f","arguments":{"n":1}},{"name":"g"}]`:   false,
		`[{"name":"f","arguments":{"n":1}}]`:                false,
	} {
		if got := pairUp(expected, calls(made)); got != want {
			t.Errorf("%s: got %v", made, got)
		}
	}
}
