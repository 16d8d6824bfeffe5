package providers_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"drover/internal/chat"
	"drover/internal/history"
	"drover/internal/providers"
	"drover/internal/providers/bedrock"
	"drover/internal/rawjson"
	"drover/internal/server/completions"
	"drover/internal/server/dialect"
	"drover/internal/server/messages"
	"drover/internal/server/responses"
	"drover/test/fake"
	"drover/test/wiretest"
)

// client writes histories in one dialect. Its formats take JSON values.
type client struct {
	*dialect.Dialect
	// request takes stream and the history; call an id, a name, and arguments as text and as an object; result an id and a text.
	request, call, result string
	// assistant joins a turn's text and calls.
	assistant func(text string, calls []string) string
}

func (c *client) GoString() string { return string(c.API) }

func (c *client) user(text string) string { return `{"role":"user","content":` + quote(text) + `}` }

var clients = rapid.SampledFrom(allClients)

var allClients = []*client{{
	completions.Dialect,
	`{"model":"m","stream":%t,"tools":[{"type":"function","function":{"name":"find"}}],"messages":[%s]}`,
	`{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}%.0s`,
	`{"role":"tool","tool_call_id":%s,"content":%s}`,
	func(text string, calls []string) string {
		return strings.Replace(`{"role":"assistant","content":`+text+`,"tool_calls":[`+strings.Join(calls, ",")+`]}`, `,"tool_calls":[]`, "", 1)
	},
}, {
	messages.Dialect,
	`{"model":"m","max_tokens":4096,"stream":%t,"tools":[{"name":"find","input_schema":{"type":"object"}}],"messages":[%s]}`,
	`{"type":"tool_use","id":%s,"name":%s,"input":%.0s%s}`,
	`{"role":"user","content":[{"type":"tool_result","tool_use_id":%s,"content":%s}]}`,
	func(text string, calls []string) string {
		return `{"role":"assistant","content":[` + strings.Join(append([]string{`{"type":"text","text":` + text + `}`}, calls...), ",") + `]}`
	},
}, {
	responses.Dialect,
	`{"model":"m","stream":%t,"tools":[{"type":"function","name":"find"}],"input":[%s]}`,
	`{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}%.0s`,
	`{"type":"function_call_output","call_id":%s,"output":%s}`,
	func(text string, calls []string) string {
		return strings.Join(append([]string{`{"role":"assistant","content":` + text + `}`}, calls...), ",")
	},
}}

var (
	foreignIDs       = rapid.SampledFrom([]string{"call_0", "call_1", "functions.find:0", "toolu_01A", strings.Repeat("long", 20), "é"})
	foreignNames     = rapid.SampledFrom([]string{"find", "gone", "1.odd name", strings.Repeat("long", 20)})
	foreignArguments = rapid.SampledFrom([]string{`{}`, `{"b":1,"a":2}`, ``, `{"cut":`, `[1]`})
)

// round draws an assistant's turn and all up to its next, as another provider or a crash may have left them.
func (c *client) round(t *rapid.T) []string {
	var calls, after []string
	for _, id := range rapid.SliceOfNDistinct(foreignIDs, 0, 3, rapid.ID).Draw(t, "ids") {
		calls = append(calls, fmt.Sprintf(c.call, quote(id), quote(foreignNames.Draw(t, "name")), quote(foreignArguments.Draw(t, "arguments")), `{"b":1,"a":2}`))
		if rapid.IntRange(0, 4).Draw(t, "lost") < 4 {
			after = append(after, fmt.Sprintf(c.result, quote(id), quote(texts.Draw(t, "result"))))
		}
	}
	if len(calls) == 0 || rapid.Bool().Draw(t, "asks") {
		after = append(after, c.user("and"+texts.Draw(t, "question")))
	}
	if after = rapid.Permutation(after).Draw(t, "order"); len(after) == 0 || rapid.IntRange(0, 4).Draw(t, "reminder") == 4 {
		after = append(after, `{"role":"system","content":"Be brief."}`)
	}
	text := texts.Draw(t, "text")
	if len(calls) == 0 {
		text += "."
	}
	return slices.Insert(after, 0, c.assistant(quote(text), calls))
}

func (u *upstream) prepare(t rapid.TB, c *client, stream bool, items ...string) *providers.Call {
	req, err := c.Decode(rawjson.MustParse(fmt.Sprintf(c.request, stream, strings.Join(items, ","))))
	if err != nil {
		t.Fatal(err)
	}
	if req.Messages, err = history.Mend(req, new(chat.Adjustments)); err != nil {
		t.Fatal(err)
	}
	call, err := providers.Prepare(u.codec, req, u.deployment)
	if err != nil {
		t.Fatal(err)
	}
	return call
}

func TestALongerHistoryIsValidAndNeverChangesTheEarlierBytes(t *testing.T) {
	all := upstreams(t)
	for _, model := range []string{"us.anthropic.claude-sonnet-5-5", "us.meta.llama4-scout-17b-instruct-v1:0"} {
		all = append(all, &upstream{bedrock.Converse, wiretest.Deployment(t, "bedrock, region: us-east-1", model), fake.Bedrock, "messages"})
	}
	checkAll(t, all, func(t *rapid.T, u *upstream) {
		client := clients.Draw(t, "client")
		items := []string{client.user("go")}
		var earlierHistory, earlierRest string
		for range rapid.IntRange(2, 5).Draw(t, "rounds") {
			call := u.prepare(t, client, false, items...)
			if answer := u.ask(call, fake.Turn{}); answer.Code != http.StatusOK {
				t.Fatalf("%s\nis refused: %s", call.Body.Bytes(), answer.Body)
			}
			list := gjson.GetBytes(call.Body.Bytes(), u.history).Raw
			rest := strings.Replace(string(call.Body.Bytes()), list, "", 1)
			if !strings.HasPrefix(list, earlierHistory) || earlierRest != "" && rest != earlierRest {
				t.Fatalf("%s %s\ndoes not continue\n%s %s", rest, list, earlierRest, earlierHistory)
			}
			earlierHistory, earlierRest, items = strings.TrimSuffix(list, "]"), rest, append(items, client.round(t)...)
		}
	})
}
