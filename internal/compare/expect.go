package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Match says where in a reply an expected answer must stand.
type Match string

// The ways to match.
const (
	Anywhere Match = "anywhere"
	AtEnd    Match = "end"
	Exact    Match = "exact"
)

// expectation is what a row says of a right reply. A nil field says nothing.
type expectation struct {
	// answers holds the words of each answer that counts as right.
	answers [][]string
	calls   []Call
}

// Call is a tool call, made or expected.
type Call struct {
	Name string `json:"name"`
	// Arguments is the text as it stands, where that is not JSON.
	Arguments any `json:"arguments"`
}

func (e *expectation) given() bool { return e.answers != nil || e.calls != nil }

func readExpectation(row rawjson.Value, req *chat.Request) (e expectation, err error) {
	if v := row.Get("expected"); v.IsSet() {
		if e.answers, err = readAnswers(v); err != nil {
			return e, err
		}
	}
	if v := row.Get("expected_calls"); v.IsSet() {
		e.calls, err = readCalls(v, req)
	}
	return e, err
}

func readAnswers(v rawjson.Value) (answers [][]string, err error) {
	choices := []rawjson.Value{v}
	if v.Len() > 0 && v.Kind() == rawjson.Array {
		choices = nil
		for _, choice := range v.Items() {
			choices = append(choices, choice)
		}
	}
	for _, choice := range choices {
		var words []string
		switch choice.Kind() {
		case rawjson.String:
			words = wordsOf(choice.String())
		case rawjson.Number, rawjson.Bool:
			words = wordsOf(string(choice.Raw()))
		}
		if len(words) == 0 {
			return nil, fmt.Errorf("expected must be words, a number, or a list of such answers, not %.40s", v.Raw())
		}
		answers = append(answers, words)
	}
	return answers, nil
}

func readCalls(v rawjson.Value, req *chat.Request) ([]Call, error) {
	if v.Kind() != rawjson.Array {
		return nil, errors.New(`expected_calls must be a list, as in [{"name": "find", "arguments": {"city": "Oslo"}}]`)
	}
	calls := []Call{}
	for i, item := range v.Items() {
		item = item.Get("function").Or(item) // As copied from a reply.
		call, arguments := Call{Name: item.Get("name").String(), Arguments: map[string]any{}}, item.Get("arguments")
		if arguments.Kind() == rawjson.String {
			call.Arguments = decode(arguments.Text().Bytes())
		} else if arguments.IsSet() {
			call.Arguments = decode(arguments.Raw())
		}
		if req.Tool(call.Name) == nil {
			return nil, fmt.Errorf("expected_calls[%d].name must name one of the row's tools, not %.80q", i, call.Name)
		}
		if _, ok := call.Arguments.(map[string]any); !ok {
			return nil, fmt.Errorf("expected_calls[%d].arguments must be an object", i)
		}
		calls = append(calls, call)
	}
	return calls, nil
}

func decode(text []byte) (value any) {
	if json.Unmarshal(text, &value) != nil {
		return string(text)
	}
	return value
}

// metBy reports whether a reply holds all that is expected.
func (e *expectation) metBy(r *Reply, match Match) bool {
	words := wordsOf(r.Text)
	found := func(answer []string) bool { return match.finds(answer, words) }
	return (e.answers == nil || slices.ContainsFunc(e.answers, found)) && (e.calls == nil || r.Invalid == "" && pairUp(e.calls, r.Calls))
}

func (m Match) finds(answer, words []string) bool {
	last := len(words) - len(answer)
	for at := last; at >= 0; at-- {
		if slices.Equal(words[at:at+len(answer)], answer) && (m == Anywhere || at == last && (m == AtEnd || at == 0)) {
			return true
		}
	}
	return false
}

// A word is a number, one character of a script that has no spaces, a run of letters, or a sign that changes a meaning.
var word = regexp.MustCompile(`((?:\B-)?(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?)|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+|[+#/^<>\p{Mn}\p{Mc}]`)

// wordsOf drops case, punctuation and the ways of writing one number, so that "$1,200.50." is 1200.5.
func wordsOf(text string) (words []string) {
	text = strings.ReplaceAll(strings.ToLower(norm.NFKC.String(text)), "−", "-")
	for _, found := range word.FindAllStringSubmatch(text, -1) {
		w := strings.ReplaceAll(found[0], ",", "")
		if strings.Contains(found[1], ".") {
			w = strings.TrimSuffix(strings.TrimRight(w, "0"), ".")
		}
		words = append(words, w)
	}
	return words
}

// pairUp reports whether each call that was made answers one that is expected, in any order.
// A call may suit several, so an earlier pair may have to give way.
func pairUp(expected, made []Call) bool {
	if len(expected) != len(made) {
		return false
	}
	takenBy := make([]*Call, len(made))
	var place func(want *Call, tried []bool) bool
	place = func(want *Call, tried []bool) bool {
		for i, call := range made {
			if !tried[i] && call.answers(want) {
				tried[i] = true
				if takenBy[i] == nil || place(takenBy[i], tried) {
					takenBy[i] = want
					return true
				}
			}
		}
		return false
	}
	for i := range expected {
		if !place(&expected[i], make([]bool, len(made))) {
			return false
		}
	}
	return true
}

// answers allows further arguments, since a model may spell out an optional one.
func (c Call) answers(want *Call) bool {
	got, _ := c.Arguments.(map[string]any)
	wanted, _ := want.Arguments.(map[string]any)
	for name, value := range wanted {
		if !reflect.DeepEqual(got[name], value) {
			return false
		}
	}
	return c.Name == want.Name
}
