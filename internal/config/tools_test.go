package config

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestSchemasKeepTheirOrderCaseAndNumbers(t *testing.T) {
	c, err := Parse("f", []byte(`tools:
  - name: a
    parameters:
      type: object
      properties:
        zipCode: {enum: ["1", 2, " x ", "", null, True, 0x10, 2024-01-01, 123456789012345678901234567890]}
        'a"b': {}`))
	if err != nil {
		t.Fatal(err)
	}
	want := `{"type":"object","properties":{"zipCode":{"enum":["1",2," x ","",null,true,16,"2024-01-01",123456789012345678901234567890]},"a\"b":{}}}`
	if got := string(c.Tool("a").Parameters.Raw()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestBadToolsAndPromptsAreFaultsWithTheirPlace(t *testing.T) {
	for file, want := range map[string]string{
		`tools: [{name: a, parameters: {type: object, required: x}}]`: "f:1: tools[0].parameters is not a usable JSON Schema: at /required",
		`tools: [{name: a, parameters: &p {not: *p}}]`:                "tools[0].parameters must be at most",
		`tools: [{name: a, parameters: [1]}]`:                         "tools[0].parameters must be a mapping",
		`tools: [{name: a.b, http: {url: "http://127.0.0.1"}}]`:       "tools[0].name must be 1 to 64",
		`tools: [{name: a, http: {}}]`:                                "tools[0].http.url is missing",
		`mcp_servers: [{name: a}]`:                                    "mcp_servers[0] needs a command or a url",
		`prompts: [{name: a, template: "{{if}}"}]`:                    "prompts[0].template is not a valid template: line 1",
		`keys: [{name: a, key: k, tools: [b]}]`:                       `keys[0].tools[0] names the tool "b"`,
		`policy: {summary_model: nope}`:                               "policy.summary_model",
		`policy: {context: cut}`:                                      "policy.context has an unknown value",
	} {
		if _, err := Parse("f", []byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %.300v", file, err)
		}
	}
}

func TestPolicyIsTakenFieldByField(t *testing.T) {
	c, err := Parse("f", []byte(`
providers: [{name: d, type: demo}]
models: [{name: m, provider: d}]
policy: {context: trim, tool_arguments: off, response_cache: {ttl: 1m}, summary_model: m}
routes: [{name: r, tiers: {simple: {models: [m]}}, policy: {context: summarize, prompt_caching: off, max_tool_rounds: 3}}]
keys: [{name: k, key: secret, policy: {max_tool_rounds: 4, response_cache: {ttl: 0s}}}]`))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := c.PolicyFor(c.Keys[0], c.Routes[0]), (Policy{CheckOff, CheckReport, Summarize, false, 0, 4, 0, "m", time.Hour}); got != want {
		t.Errorf("got %+v", got)
	}
	if got, want := c.PolicyFor(&Key{}, nil), (Policy{CheckOff, CheckReport, Trim, true, time.Minute, 10, 0, "m", time.Hour}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestAStoredKeyKeepsItsToolsAndPolicy(t *testing.T) {
	key, err := ParseKey([]byte(`{"name":"k","tools":["get_*"],"policy":{"prompt_caching":"off","response_cache":{"ttl":"0s"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := json.Marshal(key)
	if again, err := ParseKey(stored); err != nil || !reflect.DeepEqual(again, key) || !again.AllowsTool("get_x") || again.AllowsTool("x") {
		t.Errorf("%s came back as %+v, %v", stored, again, err)
	}
}
