package test

import (
	"strings"
	"testing"
)

func TestMalformedRequestsAreRefusedBeforeAnyUpstreamCall(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel, saysHello)
	withFunction := func(function string) string {
		return question("m", "go", `,"tools":[{"type":"function","function":{"name":"a"}},{"type":"function","function":`+function+`}]`)
	}
	for _, tt := range []struct{ body, param string }{
		{`{"messages":[{"role":"user","content":"go"}]}`, "model"},
		{`{"model":"m","messages":[]}`, "messages"},
		{`{"model":"m","messages":[{"role":"wizard","content":"go"}]}`, "messages[0].role"},
		{question("m", "go", `,"stream":"yes"`), "stream"},
		{withFunction(`{}`), "tools[1].function.name"},
		{withFunction(`{"name":"a"}`), "tools[1].function.name"},
		{withFunction(`{"name":"b","parameters":[]}`), "tools[1].function.parameters"},
		{withFunction(`{"name":"b","parameters":{"type":"string"}}`), "tools[1].function.parameters"},
	} {
		g.Chat(tt.body).Want(400, "error.param", tt.param)
	}
	g.Chat(`{"model":`).Want(400, "error.code", "invalid_json")
	g.Chat(question("m", "go", `,"deep":`+strings.Repeat("[", 256)+strings.Repeat("]", 256))).Want(400, "error.code", "invalid_json")
	g.Chat(strings.Repeat(" ", 32<<20+1), "Expect", "100-continue").Want(413, "error.code", "request_too_large")
	g.Chat(question("nonesuch", "go", "")).Want(404, "error.code", "model_not_found")
	if calls := len(up.Seen()); calls > 0 {
		t.Errorf("the upstream got %d requests", calls)
	}
	g.Chat(withFunction(`{"name":"b","parameters":{"type":"object"}}`)).Want(200)
}
