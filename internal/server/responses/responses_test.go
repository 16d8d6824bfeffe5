package responses

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/sse"
)

func request(t *testing.T, more string) *chat.Request {
	t.Helper()
	req, err := decode(rawjson.MustParse(`{"model":"m","input":"hi"` + more + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return req
}

// streamed returns the events that play writes, as an array, and checks their numbers.
func streamed(t *testing.T, req *chat.Request, play func(chat.Stream)) gjson.Result {
	t.Helper()
	var out sse.Writer
	var text strings.Builder
	play(newStream(&out, req))
	_, _ = out.WriteTo(&text)
	var events []string
	for line := range strings.Lines(text.String()) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			if !gjson.Valid(data) || gjson.Get(data, "sequence_number").Int() != int64(len(events)) {
				t.Errorf("event %d is %s", len(events), data)
			}
			events = append(events, strings.TrimSpace(data))
		}
	}
	return gjson.Parse("[" + strings.Join(events, ",") + "]")
}

func want(t *testing.T, v gjson.Result, path, want string) {
	t.Helper()
	if got := v.Get(path).Raw; got != want {
		t.Errorf("%s is %s, want %s", path, got, want)
	}
}

func TestBadRequestsNameTheirField(t *testing.T) {
	for body, param := range map[string]string{
		`"input":[]`:  "input",
		`"input":[1]`: "input[0]",
		`"input":[{"role":"tool","content":"a"}]`:                                             "input[0].role",
		`"input":[{"role":"user","content":[{"type":"input_image"}]}]`:                        "input[0].content[0]",
		`"input":[{"type":"function_call_output","output":"a"}]`:                              "input[0].call_id",
		`"input":"a","tools":[{"type":"namespace","name":"n","tools":[{"type":"function"}]}]`: "tools[0].tools[0].name",
		`"input":"a","tool_choice":{"type":"function","name":"f"}`:                            "tool_choice",
		`"input":"a","text":{"format":{"type":"json_schema","schema":1}}`:                     "text.format.schema",
	} {
		if _, err := decode(rawjson.MustParse(`{"model":"m",` + body + `}`)); err == nil || err.Param != param {
			t.Errorf("%s: got %v, want an error about %s", body, err, param)
		}
	}
}

func TestEachItemIsAddedAndDoneInTurn(t *testing.T) {
	req := request(t, `,"tools":[{"type":"namespace","name":"fs","tools":[{"type":"custom","name":"patch"}]}]`)
	events := streamed(t, req, func(s chat.Stream) {
		s.Send(&chat.Chunk{Events: []chat.Event{
			{Kind: chat.ThinkingEvent, Text: rawjson.Text("Hm.")},
			{Kind: chat.SealEvent, Seal: &chat.Seal{API: chat.Messages, Data: rawjson.MustParse(`"signature"`)}},
			{Kind: chat.TextEvent, Text: rawjson.Text("Wait.")},
			{Kind: chat.CallEvent, ID: "c", Name: "fs__patch"},
			{Kind: chat.ArgumentsEvent, Text: rawjson.Text(`{\"input\":`)},
			{Kind: chat.ArgumentsEvent, Text: rawjson.Text(`\"a\\n\"}`)},
		}})
		s.End(nil, &chat.Ending{Cost: "0.5"})
	})
	want(t, events, "#.output_index", "[0,0,0,0,0,0,1,1,1,1,1,1,2,2,2,2]")
	want(t, events, "#.delta", `["Hm.","Wait.","a\n"]`)
	final := events.Get(`#(type=="response.completed").response`)
	want(t, events, `#(type=="response.output_item.added")#.item.id`, final.Get("output.#.id").Raw)
	want(t, events, `#(type=="response.output_item.done")#.item`, final.Get("output").Raw)
	want(t, final, "[output.2.type,output.2.namespace,output.2.name,output.2.input,usage.cost]", `["custom_tool_call","fs","patch","a\n",0.5]`)
}

func TestACutReplyIsIncomplete(t *testing.T) {
	var w rawjson.Writer
	reply := &chat.Chunk{Events: []chat.Event{{Kind: chat.TextEvent, Text: rawjson.Text("Red")}}}
	writeReply(&w, request(t, ""), reply, &chat.Ending{Cost: "null", Finish: chat.Finish{Reason: chat.Length}})
	want(t, gjson.ParseBytes(w.Bytes()), "[status,incomplete_details.reason,output.0.content.0.text]", `["incomplete","max_output_tokens","Red"]`)
}

func TestARelayedStreamStaysConsistentAfterKeepAlives(t *testing.T) {
	frame := func(data string) chat.Chunk { return chat.Chunk{Raw: rawjson.MustParse(data)} }
	play := func(s chat.Stream) {
		created, delta := frame(`{"type":"response.created","sequence_number":0,"response":{"id":"up"}}`), frame(`{"type":"delta","sequence_number":1}`)
		created.Add(chat.Event{Kind: chat.StartEvent, ID: "up"})
		s.KeepAlive()
		s.Send(&created)
		s.KeepAlive()
		s.Send(&delta)
		s.End([]chat.Chunk{frame(`{"type":"response.completed","sequence_number":2,"response":{"id":"up"}}`)}, &chat.Ending{Cost: "0"})
	}
	events := streamed(t, request(t, `,"store":false`), play)
	want(t, events, "#.type", `["response.created","response.in_progress","keepalive","keepalive","delta","response.completed"]`)
	want(t, events, "5.response.id", events.Get("0.response.id").Raw)

	stored := streamed(t, request(t, ""), play)
	want(t, stored, "[#.type,#.response.id]", `[["response.created","keepalive","delta","response.completed"],["up","up"]]`)
}

func TestAFailureReachesSDKsAndCodex(t *testing.T) {
	events := streamed(t, request(t, ""), func(s chat.Stream) { s.Fail(chat.Broken("lost")) })
	want(t, events, "[2.type,2.error.message,3.type,3.response.error.code]", `["error","lost","response.failed","upstream_error"]`)
}
