package test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

func TestResponsesEventsAreReadAtAnyLengthAndInEitherSpelling(t *testing.T) {
	t.Parallel()
	arguments := `{"text":"` + strings.Repeat("x", 2<<20) + `"}`
	item := fmt.Sprintf(`{"type":"function_call","id":"fc_1","call_id":"call_long1","name":"save","arguments":%q}`, arguments)
	stream := "event:response.output_item.done\r\ndata:" + `{"type":"response.output_item.done","output_index":0,"item":` + item + "}\r\n\r\n" +
		"event:response.completed\r\ndata:" + `{"type":"response.completed","response":{"status":"completed","output":[` + item + `],"usage":{"input_tokens":7,"output_tokens":3}}}` + "\r\n\r\n"
	g, _, _ := serveFake(t, "openai", "models: [{name: m, provider: up, api: responses}]", harness.JSON(200, stream, "Content-Type", "text/event-stream"))
	for _, dialect := range []string{"chat", "messages", "responses"} {
		turn, err := ask(t, g, sdkSetup{}, "m", dialect, true)
		if err != nil || len(turn.calls) != 1 || turn.calls[0].Arguments != arguments {
			t.Fatalf("%s: %d calls, and the error %v", dialect, len(turn.calls), err)
		}
		g.Record(turn.header).Want(200, "prompt_tokens", "7", "completion_tokens", "3")
	}
}

func TestReusedCallIDsDifferForTheClientAndStillPair(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel, streamsCalls(`{"index":0,"id":"call_0","function":{"name":"now","arguments":"{}"}}`))
	client := newMessagesClient(g, sdkSetup{tools: []string{"now"}})
	client.say("go")
	var ids []string
	for range 3 {
		call := mustNext(t, client, "m", true).calls[0]
		if slices.Contains(ids, call.id) {
			t.Errorf("the id %s came twice", call.id)
		}
		ids = append(ids, call.id)
		client.answer(call, "for "+call.id)
	}
	want := fmt.Sprintf(`[%[1]q,%[1]q,"for %[1]s",%[2]q,%[2]q,"for %[2]s"]`, ids[0], ids[1])
	if got := lastSeen(up).JSON.Get("messages.[1.tool_calls.0.id,2.tool_call_id,2.content,3.tool_calls.0.id,4.tool_call_id,4.content]").Raw; got != want {
		t.Errorf("the upstream got %s, want %s", got, want)
	}
}

func TestToolNamesThatAProviderRefusesComeBackAsTheClientsOwn(t *testing.T) {
	t.Parallel()
	g, _ := serveMatrix(t, "", func(c *fake.Conversation) fake.Turn {
		return fake.Turn{Calls: []fake.Call{{Name: c.Tools[1], Arguments: "{}"}}}
	})
	long := "1" + strings.Repeat("n", 68)
	for _, m := range matrixModels {
		client := newMessagesClient(g, sdkSetup{tools: []string{long + "a", long + "b"}})
		client.say("go")
		for _, stream := range []bool{false, true} {
			turn := mustNext(t, client, m.name, stream)
			if renamed := strings.Contains(turn.header.Get("X-Gateway-Adjusted"), "=renamed"); turn.calls[0].Name != long+"b" || !renamed && !strings.Contains(m.settings, "claude") {
				t.Errorf("%s: the call is %v, adjusted: %s", m.name, turn.calls, turn.header.Get("X-Gateway-Adjusted"))
			}
			client.answer(turn.calls[0], "done")
		}
	}
}

// Prompt caches and bound thinking need this of the whole gateway, with its turn memory.
func TestEarlierRoundsReachTheProviderByteForByte(t *testing.T) {
	t.Parallel()
	g, upstreams := serveMatrix(t, "policy: {prompt_caching: off}", errandRunner)
	for _, m := range matrixModels {
		eachClient(t, m.name, func(t *testing.T, dialect string, stream bool) {
			before, earlier := len(upstreams[m.name].Seen()), ""
			runErrands(t, g, dialect, stream, func(int) string { return m.name })
			for _, seen := range upstreams[m.name].Seen()[before:] {
				history := firstOf(seen.JSON, "messages", "input", "contents").Raw
				if !strings.HasPrefix(history, earlier) {
					t.Fatalf("%s\ndoes not continue\n%s", history, earlier)
				}
				earlier = strings.TrimSuffix(history, "]")
			}
		})
	}
}

func TestToolsReachAModelThatTakesThemOnlyOnResponses(t *testing.T) {
	t.Parallel()
	g, up, _ := serveFake(t, "openai", "", fake.Responses(shopper))
	g.Chat(question("gpt-6-luna", "go", `,"tools":[{"type":"function","function":{"name":"stock"}}]`)).Want(200, "choices.0.finish_reason", "tool_calls")
	if effort := lastSeen(up).JSON.Get("reasoning.effort"); effort.Exists() {
		t.Errorf("the effort was set to %s", effort)
	}
}

func TestBrokenHistoriesAreMendedOrRefusedByIndex(t *testing.T) {
	t.Parallel()
	g, _ := serveMatrix(t, "", func(c *fake.Conversation) fake.Turn { return fake.Turn{Text: fmt.Sprint(len(c.Calls), c.Results)} })
	const (
		request = `{"model":%q,"tools":[{"type":"function","function":{"name":"now"}}],"messages":[{"role":"user","content":"go"},%s]}`
		result  = `{"role":"tool","tool_call_id":"c1","content":"noon"}`
		again   = `{"role":"user","content":"well?"}`
	)
	call := func(name, arguments string) string {
		return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":%q,"arguments":%q}}]},`, name, arguments)
	}
	for _, m := range matrixModels {
		for _, tt := range []struct{ name, history, want string }{
			{"a call that got no result", call("now", "{}") + again, "1 [The tool call was interrupted, and gave no result.]"},
			{"a late result", call("now", "{}") + again + "," + result, "1 [noon]"},
			{"arguments cut short", call("now", `{"zone":`) + result, "1 [noon]"},
			{"a name that a model made up", call("multi_tool_use.parallel", "{}") + result, "1 [noon]"},
			{"an id used twice", call("now", "{}") + result + "," + call("now", "{}") + result, "2 [noon noon]"},
			{"an empty reply", `{"role":"assistant","content":""},` + again, "0 []"},
			{"a reply cut while it thought", `{"role":"assistant","reasoning_content":"hm"},` + again, "0 []"},
			{"a reply with no content", `{"role":"assistant","content":null},` + again, "0 []"},
		} {
			t.Run(m.name+"/"+tt.name, func(t *testing.T) {
				reply := g.Chat(fmt.Sprintf(request, m.name, tt.history))
				if got := reply.Get("choices.0.message.content").Str; got != tt.want {
					t.Errorf("want %q in %s", tt.want, reply.Body)
				}
			})
		}
		g.Chat(fmt.Sprintf(request, m.name, result)).Want(400, "error.param", "messages[1]")
	}
}

func TestEndlessRepliesAreErrors(t *testing.T) {
	t.Parallel()
	endless := func(contentType, start, piece string) harness.Answer {
		return func(w http.ResponseWriter, _ *harness.Seen) {
			w.Header().Set("Content-Type", contentType)
			for _, err := io.WriteString(w, start); err == nil; {
				_, err = io.WriteString(w, piece)
			}
		}
	}
	const events = "text/event-stream"
	filler := strings.Repeat("x", 1<<18)
	delta := func(members string) string { return `data: {"choices":[{"index":0,"delta":{` + members + "}}]}\n\n" }
	upstreams := map[string]harness.Answer{
		"a whole reply":       endless("application/json", `{"a":"`, filler),
		"one line":            endless(events, "data: ", filler),
		"text":                endless(events, "", delta(`"content":"`+filler+`"`)),
		"a call with no name": endless(events, "", delta(`"tool_calls":[{"index":0,"function":{"arguments":"`+filler+`"}}]`)),
		"tiny parts":          endless(events, "", strings.Repeat(delta(`"content":"a"`)+delta(`"reasoning":"b"`), 100)),
		"reasoning details":   endless(events, "", delta(`"reasoning_details":[{"text":"`+filler+`"}]`)),
	}
	g, _ := serve(t, oneModel+"retry: {max_attempts: 1}", byQuestion(upstreams))
	for name := range upstreams {
		reply := g.Post("/v1/messages", question("m", name, `,"max_tokens":9`)).Want(502, "error.code", "upstream_error")
		if !strings.Contains(reply.Body, "MiB") {
			t.Errorf("%s ran past the bounds on what is kept: %s", name, reply.Body)
		}
	}
}
