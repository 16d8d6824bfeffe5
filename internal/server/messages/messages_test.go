package messages

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/sse"
)

func TestBadRequestsNameTheField(t *testing.T) {
	const hi = `"messages":[{"role":"user","content":"hi"}]`
	for param, fields := range map[string]string{
		"max_tokens":                         hi,
		"messages[0].role":                   `"messages":[{"role":"tool","content":"a"}]`,
		"messages[0].content[0]":             `"messages":[{"role":"user","content":[{"type":"tool_use","id":"a","name":"b"}]}]`,
		"messages[0].content[0].source.data": `"messages":[{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"a"}}]}]`,
		"system[0].text":                     hi + `,"system":[{"type":"text"}]`,
		"tools[0].input_schema":              hi + `,"tools":[{"name":"a","input_schema":{"type":"string"}}]`,
		"tool_choice":                        hi + `,"tool_choice":{"type":"tool","name":"a"}`,
		"output_config.format.schema":        hi + `,"output_config":{"format":{"type":"json_schema"}}`,
	} {
		if _, err := decode(rawjson.MustParse(`{"model":"m",` + fields + `}`)); err == nil || err.Param != param {
			t.Errorf("got %v, want a fault in %s", err, param)
		}
	}
}

func TestOverflowReadsAsClaudeCodeExpects(t *testing.T) {
	for want, e := range map[string]*chat.Error{
		"prompt is too long: 9 tokens > 5 maximum": chat.TooLong("messages", "m", 9, 5),
		"prompt is too long: no room":              chat.Errorf(400, chat.CodeContextLength, "no room"),
	} {
		if got := errorMessage(e); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

var (
	events = []chat.Event{
		{Kind: chat.StartEvent, ID: "first"},
		{Kind: chat.ThinkingEvent, Text: rawjson.Text("hm")},
		{Kind: chat.SealEvent, Seal: &chat.Seal{API: chat.Gemini, Data: rawjson.MustParse(`{"signature":"foreign"}`)}},
		{Kind: chat.StartEvent, ID: "second"},
		{Kind: chat.SealEvent, Seal: &chat.Seal{API: chat.Messages, Data: rawjson.MustParse(`{"type":"thinking","signature":"own"}`)}},
		{Kind: chat.CallEvent, ID: "c1", Name: "add"},
		{Kind: chat.ArgumentsEvent, Text: rawjson.Text(`{\"x\":`)},
		{Kind: chat.ArgumentsEvent, Text: rawjson.Text(`1}`)},
	}
	ending = &chat.Ending{Finish: chat.Finish{Reason: chat.ToolCalls}, Usage: chat.Usage{Prompt: 3000, Cached: 2000, CacheWrite: 900, Completion: 10}, Cost: "0.5"}
)

const wantUsage = `"usage":{"input_tokens":100,"cache_creation_input_tokens":900,"cache_read_input_tokens":2000,"output_tokens":10,"cost":0.5}`

func TestWholeReply(t *testing.T) {
	for want, chunk := range map[string]*chat.Chunk{
		`{"id":"first","type":"message","role":"assistant","model":"m","content":[{"type":"thinking","thinking":"hm","signature":""},` +
			`{"type":"thinking","thinking":"","signature":"own"},{"type":"tool_use","id":"c1","name":"add","input":{"x":1}}],"stop_reason":"tool_use","stop_sequence":null,`: {Events: events},
		`{"novel":1.0,"content":[{"type":"tool_use","id":"c1"}],`: {
			Events: events, Mended: true, Raw: rawjson.MustParse(`{"novel":1.0,"content":[{"type":"tool_use","id":"call_0"}],"usage":{}}`),
		},
	} {
		var w rawjson.Writer
		if writeReply(&w, &chat.Request{Model: "m"}, chunk, ending); string(w.Bytes()) != want+wantUsage+"}" {
			t.Errorf("got %s\nwant %s", w.Bytes(), want)
		}
	}
}

func TestStreamOpensAndClosesEachBlockOnce(t *testing.T) {
	var out sse.Writer
	s := newStream(&out, &chat.Request{Model: "m"})
	s.KeepAlive()
	s.Send(&chat.Chunk{Events: events})
	s.End(nil, ending)

	var sent strings.Builder
	_, _ = out.WriteTo(&sent)
	got := ""
	for line := range strings.Lines(sent.String()) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			got += gjson.Get(data, "[type,index,message.id,content_block.input,delta.thinking,delta.signature,delta.partial_json,delta.stop_reason]").Raw
		}
	}
	const want = `["ping"]["message_start","first"]["start",0]["delta",0,"hm"]["stop",0]["start",1]["delta",1,"own"]["stop",1]` +
		`["start",2,{}]["delta",2,"{\"x\":"]["delta",2,"1}"]["stop",2]["message_delta","tool_use"]["message_stop"]`
	if strings.ReplaceAll(got, "content_block_", "") != want || !strings.Contains(sent.String(), wantUsage) {
		t.Errorf("got %s", sent.String())
	}
}
