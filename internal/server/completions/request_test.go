package completions_test

import (
	"testing"

	"drover/internal/rawjson"
	"drover/internal/server/completions"
)

const asks = `"messages":[{"role":"user","content":"go"}]`

func TestBadRequestsNameTheirField(t *testing.T) {
	for given, param := range map[string]string{
		`"messages":[]`:                               "messages",
		`"messages":[7]`:                              "messages[0]",
		`"messages":[{"role":"robot"}]`:               "messages[0].role",
		`"messages":[{"role":"tool","content":"a"}]`:  "messages[0].tool_call_id",
		`"messages":[{"role":"user","content":[{}]}]`: "messages[0].content[0].type",
		`"messages":[{"role":"assistant","tool_calls":[{"id":"c","function":{}}]}]`:     "messages[0].tool_calls[0].function.name",
		`"messages":[{"role":"assistant","function_call":{}}]`:                          "messages[0].function_call.name",
		asks + `,"max_tokens":1.5`:                                                      "max_tokens",
		asks + `,"n":129`:                                                               "n",
		asks + `,"stop":["a",1]`:                                                        "stop[1]",
		asks + `,"Model":"other"`:                                                       "Model",
		asks + `,"tool_choice":"required"`:                                              "tool_choice",
		asks + `,"response_format":{"type":"json_schema"}`:                              "response_format.json_schema",
		asks + `,"tools":[{"type":"function","function":{"name":"a","parameters":[]}}]`: "tools[0].function.parameters",
		asks + `,"functions":[{"name":"a"},{"name":"a"}]`:                               "functions[1].name",
		asks + `,"functions":[{"name":"a"}],"function_call":{"name":"b"}`:               "function_call",
	} {
		if _, err := completions.Dialect.Decode(rawjson.MustParse(`{"model":"m",` + given + `}`)); err == nil || err.Param != param {
			t.Errorf("%s: got %v, want an error about %s", given, err, param)
		}
	}
}
