package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	repairs    = "policy: {tool_arguments: repair, structured_output: repair}\n"
	citySchema = `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"],"additionalProperties":false}`
	cityFormat = `,"response_format":{"type":"json_schema","json_schema":{"name":"place","schema":` + citySchema + `}}`
)

// learner gets the city's type wrong until it is shown an error that names the field.
func learner(c *fake.Conversation) fake.Turn {
	feedback, value := strings.Join(append(c.Results, c.Said[1:]...), ""), `{"city":7}`
	if strings.Contains(feedback, "city") && c.Said[0] != "hopeless" {
		value = `{"city":"Rome"}`
	}
	if len(c.Tools) == 0 {
		return fake.Turn{Thinking: "hm", Text: value}
	}
	return fake.Turn{Thinking: "hm", Calls: []fake.Call{{Name: "weather", Arguments: value}}}
}

func TestInvalidRepliesAreRepairedUnseen(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, repairs, learner)
	const function = `"name":"weather","parameters":` + citySchema
	bodies := map[string][]string{
		"chat": {`"messages":[{"role":"user","content":"go"}],"stream_options":{"include_usage":true}`, weatherTool, cityFormat},
		"messages": {`"max_tokens":4096,"messages":[{"role":"user","content":"go"}]`,
			`,"tools":[{"name":"weather","input_schema":` + citySchema + `}]`, `,"output_config":{"format":{"type":"json_schema","schema":` + citySchema + `}}`},
		"gemini": {`"contents":[{"parts":[{"text":"go"}]}]`, `,"tools":[{"functionDeclarations":[{"name":"weather","parametersJsonSchema":` + citySchema + `}]}]`,
			`,"generationConfig":{"responseMimeType":"application/json","responseJsonSchema":` + citySchema + `}`},
		"responses": {`"input":"go","store":false`,
			`,"tools":[{"type":"function",` + function + `}]`, `,"text":{"format":{"type":"json_schema","name":"place","schema":` + citySchema + `}}`},
	}
	eachAgent(t, func(t *testing.T, model, dialect string, stream bool) {
		for i := 1; i < len(bodies[dialect]); i++ {
			body := fmt.Sprintf(`{"model":%q,"stream":%t,%s%s}`, model, stream, bodies[dialect][0], bodies[dialect][i])
			if !stream {
				body = strings.Replace(body, `,"stream_options":{"include_usage":true}`, "", 1)
			}
			turn := mustNext(t, sdkDialects[dialect](g, sdkSetup{body: []byte(body)}), model, stream)
			for _, call := range turn.calls {
				turn.text += call.Arguments
			}
			if turn.text != `{"city":"Rome"}` || turn.usage.Prompt != 200 {
				t.Errorf("%s gave %+v", body, turn)
			}
		}
	})

	failed := g.Chat(question("bound", "hopeless", weatherTool)).Want(502, "error.code", "invalid_tool_arguments", "header:x-should-retry", "false")
	wantSteps(t, g.Record(failed.Header).Want(200, "prompt_tokens", "300"), "model invalid repair model invalid repair model invalid")
	g.Chat(question("gemini", "hopeless", cityFormat+streamed)).Want(502, "error.code", "invalid_structured_output")

	// The repaired reply's thinking followed messages that the client never had.
	ask := question("bound", "go", weatherTool)
	g.Chat(answered(ask, g.Chat(ask).Want(200), "city found")).Want(200, "header:x-gateway-attempts", "1")
}

func TestReportCountsFaultsAndChangesNothing(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, "keys: [{name: a, key: any-key}, {name: b, key: lax-key, policy: {tool_arguments: off}}]", learner)
	reply := g.Chat(question("plain", "go", weatherTool)).Want(200, firstCall+".function.arguments", `{"city":7}`)
	wantSteps(t, g.Record(reply.Header), "model invalid")
	g.Chat(question("plain", "go", weatherTool), "Authorization", "Bearer lax-key").Want(200)
	g.Chat(question("plain", "go", cityFormat+streamed)).Want(200)
	for _, kind := range []string{"tool_arguments", "structured_output"} {
		if got := metricValue(g, fmt.Sprintf(`gateway_invalid_replies_total{kind=%q,model="plain"}`, kind)); got != 1 {
			t.Errorf("%v faults of %s were counted", got, kind)
		}
	}
}

func TestASchemaIsNeverFetchedAndAModelWithoutOneIsInstructed(t *testing.T) {
	t.Parallel()
	elsewhere := harness.NewUpstream(t, harness.JSON(200, citySchema))
	up := harness.NewUpstream(t, fake.DeepSeek(fake.Says("```json\n{\"city\":\"Rome\"}\n```")))
	g := harness.Start(t, "providers: [{name: up, type: deepseek, base_url: %q, api_key: %s}]\n"+repairs, up.URL, fake.APIKey)

	g.Chat(question("up/deepseek-flash", "go", cityFormat)).Want(200, replyText, `{"city":"Rome"}`)
	if sent := lastSeen(up).JSON.Get("messages").Raw; !strings.Contains(sent, "additionalProperties") {
		t.Errorf("the schema is not in %s", sent)
	}
	remote := strings.Replace(cityFormat, `{"type":"string"}`, fmt.Sprintf(`{"$ref":%q}`, elsewhere.URL), 1)
	g.Chat(question("up/deepseek-flash", "go", remote)).Want(200, "header:x-gateway-attempts", "1")
	if len(elsewhere.Seen()) > 0 {
		t.Error("the schema's $ref was fetched")
	}
}
