package test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/harness"
)

func serveResponses(t *testing.T, more string, model fake.Model) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, fake.Responses(model))
	return harness.Start(t, `providers: [{name: up, type: openai, base_url: %q, api_key: %s}]
models: [{name: m, provider: up, api: responses, price: {input: 1, cached_input: 1, output: 2}}]
%s`, up.URL, fake.APIKey, more), up
}

// finalResponse returns a whole reply, or the response in a stream's last event.
func finalResponse(reply *harness.Reply) gjson.Result {
	if events := reply.Events(); len(events) > 0 {
		return events[len(events)-1].Get("response")
	}
	return gjson.Parse(reply.Body)
}

func TestResponsesToolRoundPassesThroughAndIsBilled(t *testing.T) {
	t.Parallel()
	patch := fake.Call{Name: "files.patch", Arguments: "+ \"a\"\n"}
	g, _ := serveResponses(t, "", func(c *fake.Conversation) fake.Turn {
		if len(c.Results) == 0 {
			return fake.Turn{Thinking: "Patch it.", Calls: []fake.Call{patch}}
		}
		return fake.Turn{Text: fmt.Sprintf("%s %v %v %v", c.System, c.Thoughts, c.Results, reflect.DeepEqual(c.Calls, []fake.Call{patch}))}
	})
	const request = `{"model":"m","stream":%t,"store":false,"instructions":"Be brief.","client_metadata":{"a":"b"},"tools":[{"type":"web_search"}],
		"input":[{"type":"additional_tools","role":"developer","tools":[{"type":"namespace","name":"files","tools":[{"type":"custom","name":"patch"}]}]},
		{"role":"user","content":"fix it"}%s]}`
	for _, stream := range []bool{false, true} {
		first := g.Post("/v1/responses", fmt.Sprintf(request, stream, "")).Want(200)
		g.Record(first.Header).Want(200, "prompt_tokens", "100", "completion_tokens", "20", "estimated", "false")
		response := finalResponse(first)
		if cost := response.Get("usage.cost").Float(); cost != 0.00014 {
			t.Errorf("the cost is %v", cost)
		}
		round := fmt.Sprintf(`,%s,%s,{"type":"custom_tool_call_output","call_id":%s,"output":"done"}`,
			response.Get("output.0").Raw, response.Get("output.1").Raw, response.Get("output.1.call_id").Raw)
		second := g.Post("/responses", fmt.Sprintf(request, stream, round)).Want(200)
		if got := finalResponse(second).Get("output.0.content.0.text").Str; got != "Be brief. [Patch it.] [done] true" {
			t.Errorf("the model saw %q", got)
		}
	}
}

func TestChatClientUsesToolsOnAResponsesUpstream(t *testing.T) {
	t.Parallel()
	g, up := serveResponses(t, "", func(*fake.Conversation) fake.Turn {
		return fake.Turn{Thinking: "Look it up.", Calls: []fake.Call{{Name: "find", Arguments: `{"q":"socks and shoes"}`}}}
	})
	const tools = `,"service_tier":"flex","tools":[{"type":"function","function":{"name":"find"}}]`
	g.Chat(question("m", "go", tools)).Want(200, "choices.0.finish_reason", "tool_calls", "choices.0.message.reasoning_content", "Look it up.",
		"usage.prompt_tokens_details.cached_tokens", "40")
	if got := g.Chat(question("m", "go", tools+streamed)).Joined("choices.0.delta.tool_calls.0.function.arguments"); got != `{"q":"socks and shoes"}` {
		t.Errorf("the arguments are %s", got)
	}
	if got := lastSeen(up).JSON.Get("[store,service_tier,tools.0.strict]").Raw; got != `[false,"flex",false]` {
		t.Errorf("the upstream got %s", got)
	}
}

func TestResponsesClientOnAChatUpstream(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel, streamsHello)
	if got := g.Post("/v1/responses", `{"model":"m","input":"hi","stream":true}`).Want(200).Joined("delta"); got != "Hello" {
		t.Errorf("the text is %q", got)
	}
	g.Post("/v1/responses", `{"model":"m","input":"hi","previous_response_id":"resp_1"}`).Want(400, "error.param", "previous_response_id")
	g.Post("/v1/responses", `{"model":"m","input":"hi","background":true}`).Want(400, "error.param", "background")
	g.Do("GET", "/v1/responses", "", "Connection", "Upgrade", "Upgrade", "websocket").Want(426)
	if calls := len(up.Seen()); calls != 1 {
		t.Errorf("the upstream had %d calls", calls)
	}
}
