package responses

import (
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// play decodes a stream, whose events are given without their opening `{"type":"response.`.
func play(events ...string) (reply chat.Reply, out providers.Output, err *chat.Error) {
	d := &decoder{ids: providers.NewCallIDs(&chat.Request{})}
	for _, event := range events {
		out.Events = nil
		if err = d.Frame(rawjson.MustParse(`{"type":"response.`+event), &out); err != nil {
			break
		}
		for i := range out.Events {
			reply.Add(&out.Events[i])
		}
	}
	return reply, out, err
}

func TestStreamsGiveTheirWholeReply(t *testing.T) {
	const (
		addF = `output_item.added","output_index":0,"item":{"type":"function_call","id":"a","call_id":"c1","name":"f"}}`
		addG = `output_item.added","output_index":1,"item":{"type":"function_call","id":"b","call_id":"c2","name":"g"}}`
		end  = `completed","response":{}}`
	)
	tests := []struct {
		name, want string
		reason     chat.FinishReason
		events     []string
	}{
		{"arguments only in the done event", `f({"a":1})`, chat.ToolCalls,
			[]string{addF, `function_call_arguments.done","item_id":"a","arguments":"{\"a\":1}"}`, end}},
		{"the last event completes the deltas", `f({"é":1})`, chat.ToolCalls, []string{addF,
			`function_call_arguments.delta","item_id":"a","delta":"{\"\u00e9"}`,
			`completed","response":{"output":[{"type":"function_call","id":"a","name":"f","arguments":"{\"é\":1}"}]}}`}},
		{"interleaved calls", "f({\"a\":1})\ng({\"b\":2})", chat.ToolCalls, []string{addF, addG,
			`function_call_arguments.delta","output_index":1,"delta":"{\"b\":2}"}`,
			`function_call_arguments.delta","output_index":0,"delta":"{\"a\":1}"}`, end}},
		{"no arguments", "f({})", chat.ToolCalls, []string{addF, end}},
		{"arguments without a call", "", chat.Stop, []string{`function_call_arguments.delta","delta":"x"}`, end}},
		{"a custom call is wrapped, under the name that a translated client knows", `p({"input":"a\"\n"})`, chat.ToolCalls, []string{
			`output_item.added","item":{"type":"custom_tool_call","namespace":"fs","name":"p"}}`, `custom_tool_call_input.delta","delta":"a\"\n"}`, end}},
		{"a refusal", "No.", chat.Stop, []string{`completed","response":{"output":[{"type":"message","content":[{"refusal":"No."}]}]}}`}},
		{"a cut reply", "Red", chat.Length, []string{`output_text.delta","delta":"Red"}`, `incomplete","response":{}}`}},
		{"a filtered reply", "", chat.ContentFilter, []string{`incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`}},
	}
	for _, test := range tests {
		reply, out, err := play(test.events...)
		if err != nil || !out.Finished || reply.String() != test.want || reply.Finish.Reason != test.reason {
			t.Errorf("%s: got %q, %s, %v", test.name, reply.String(), reply.Finish.Reason, err)
		}
	}
}

func TestTheSealComesFromTheDoneItem(t *testing.T) {
	item := func(content string) string {
		return `{"type":"reasoning","id":"rs","encrypted_content":"` + content + `"}`
	}
	reply, _, _ := play(`output_item.added","item":`+item("partial")+`}`, `output_item.done","item":`+item("whole")+`}`,
		`completed","response":{"output":[`+item("again")+`]}}`)
	if len(reply.Parts) != 1 || string(reply.Parts[0].Seal.Data.Raw()) != item("whole") {
		t.Errorf("got %+v", reply.Parts)
	}
}

func TestAFailedResponseIsAnErrorThatKeepsItsUsage(t *testing.T) {
	_, out, err := play(`failed","response":{"error":{"code":"server_error","message":"oops"},"service_tier":"flex","usage":{"input_tokens":9,"output_tokens":3,
		"input_tokens_details":{"cached_tokens":1,"cache_write_tokens":5,"cache_write_tokens_details":{"ttl_12h_tokens":2}}}}}`)
	want := chat.Usage{Prompt: 9, Cached: 1, CacheWrite: 5, LongCacheWrite: 2, Completion: 3, Mode: "flex"}
	if err == nil || err.Class != chat.Transient || out.Usage != want {
		t.Errorf("got %v with %+v", err, out.Usage)
	}
}

func TestEndlessItemsAreAnError(t *testing.T) {
	if _, _, err := play(strings.Fields(strings.Repeat(`output_item.added"} `, maxItems+1))...); err == nil {
		t.Error("the items have no bound")
	}
}
