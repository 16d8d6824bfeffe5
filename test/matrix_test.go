package test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// matrixModels has a model on each strict fake. A keeper's provider wants its thinking back.
var matrixModels = []struct {
	name, kind, settings string
	upstream             func(fake.Model) harness.Answer
	keeper               bool
}{
	{"openai-chat", "openai", "upstream_model: gpt-5-mini, api: chat", fake.OpenAI, false},
	{"openai-responses", "openai", "upstream_model: gpt-6.1-sol", fake.Responses, true},
	{"azure", "azure", "like: gpt-4o, api: chat", fake.Azure, false},
	{"deepseek", "deepseek", "upstream_model: deepseek-flash, quirks: {no_images: false, no_documents: false}", fake.DeepSeek, true},
	{"mistral", "compatible", "upstream_model: mistral-small", fake.Mistral, false},
	{"anthropic-budget", "anthropic", "upstream_model: claude-haiku-4-5", fake.Anthropic, true},
	{"anthropic-bound", "anthropic", "upstream_model: claude-sonnet-5-5", fake.AnthropicBinding, true},
	{"gemini", "gemini", "upstream_model: gemini-3.8-flash", fake.Gemini, true},
	{"vertex-gemini", "vertex, project: acme", "upstream_model: gemini-3.8-flash", fake.Vertex, true},
	{"vertex-claude", "vertex, project: acme", "upstream_model: claude-haiku-4-5@20251001", fake.Vertex, true},
	{"foundry-claude", "azure", "like: claude-sonnet-5-5", fake.Foundry, true},
	{"bedrock-messages", "bedrock, region: us-east-1", "upstream_model: 'us.anthropic.claude-haiku-4-5-20251001-v1:0'", fake.Bedrock, true},
	{"bedrock-converse", "bedrock, region: us-east-1", "upstream_model: 'us.anthropic.claude-haiku-4-5-20251001-v1:0', api: converse", fake.Bedrock, true},
	{"bedrock-nova", "bedrock, region: us-east-1", "upstream_model: 'us.amazon.nova-2-lite-v1:0', api: converse", fake.Bedrock, true},
}

// serveMatrix starts a gateway with all of matrixModels, behind which one model answers.
func serveMatrix(t *testing.T, more string, model fake.Model) (*harness.Gateway, map[string]*harness.Upstream) {
	t.Helper()
	providers, models, upstreams := "providers:\n", "models:\n", map[string]*harness.Upstream{}
	for _, m := range matrixModels {
		upstreams[m.name] = harness.NewUpstream(t, m.upstream(model))
		url := upstreams[m.name].URL
		if m.kind == "anthropic" {
			url += "/v1"
		}
		providers += fmt.Sprintf("  - {name: at-%s, type: %s, base_url: %q, api_key: %s}\n", m.name, m.kind, url, fake.APIKey)
		models += fmt.Sprintf("  - {name: %[1]s, provider: at-%[1]s, %s}\n", m.name, m.settings)
	}
	return harness.Start(t, "%s", providers+models+more), upstreams
}

var errands = []fake.Call{
	{Name: "stock", Arguments: `{"sku":"é \"a\" 🧦\n","count":12345678901234567890}`},
	{Name: "price", Arguments: `{}`},
	{Name: "stock", Arguments: `{"z":[1.0,{"a":null}],"sku":"b"}`},
	{Name: "stock", Arguments: `{"sku":"c"}`},
}

// errandRunner makes the errands in rounds, which are parallel unless the system
// prompt forbids it. Then it tells all that reached it.
func errandRunner(c *fake.Conversation) fake.Turn {
	if done := len(c.Calls); done < len(errands) {
		width := 2
		if strings.Contains(c.System, "one call") {
			width = 1
		}
		return fake.Turn{Thinking: "step" + strconv.Itoa(done), Text: strings.Repeat("Looking. ", done/2), Calls: errands[done : done+width]}
	}
	return fake.Turn{Thinking: "sum up", Text: told(c)}
}

func told(c *fake.Conversation) string {
	// No provider needs the thinking of a finished turn, and the binding fake adds to each its hash.
	thoughts := regexp.MustCompile(`step\d`).FindAllString(fmt.Sprint(c.Thoughts), -1)
	return fmt.Sprintln(c.System, c.Said, c.Media, c.Tools, c.Calls, slices.Sorted(slices.Values(c.Results)), thoughts)
}

var plainID = regexp.MustCompile(`^[\w-]{1,40}$`)

// runErrands plays the conversation, with each turn's model from pick. It
// returns the last text, and the conversation that the model should have had.
func runErrands(t *testing.T, g *harness.Gateway, dialect string, stream bool, pick func(turn int) string) (string, *fake.Conversation, []sdkTurn) {
	t.Helper()
	want := &fake.Conversation{System: "Be brief.", Said: []string{"What is this?", "Thanks."}, Media: 1, Tools: []string{"stock", "price"}, Calls: errands}
	if dialect == "functions" {
		want.System = "Make one call at a time."
	}
	client := sdkDialects[dialect](g, sdkSetup{system: want.System, tools: want.Tools, think: true})
	client.showImage(want.Said[0])
	var turns []sdkTurn
	ids := map[string]bool{}
	for len(want.Results) < len(errands) {
		turn := mustNext(t, client, pick(len(turns)), stream)
		if turns = append(turns, turn); turn.finish != "tool_calls" || len(turn.calls) == 0 {
			t.Fatalf("turn %d is %+v", len(turns), turn)
		}
		want.Thoughts = append(want.Thoughts, "step"+strconv.Itoa(len(want.Results)))
		for _, call := range slices.Backward(turn.calls) {
			if dialect != "functions" && (ids[call.id] || !plainID.MatchString(call.id)) {
				t.Errorf("the call id %q is repeated or not plain", call.id)
			}
			ids[call.id], want.Results = true, append(want.Results, call.Name+call.Arguments)
			client.answer(call, call.Name+call.Arguments)
		}
	}
	turns = append(turns, mustNext(t, client, pick(len(turns)), stream))
	client.say(want.Said[1])
	last := mustNext(t, client, pick(len(turns)), stream)
	if last.finish != "stop" {
		t.Errorf("the last finish is %q", last.finish)
	}
	return last.text, want, append(turns, last)
}

// eachClient runs a test in every dialect, whole and streamed.
func eachClient(t *testing.T, name string, test func(t *testing.T, dialect string, stream bool)) {
	for _, dialect := range slices.Sorted(maps.Keys(sdkDialects)) {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/%s/stream=%t", name, dialect, stream), func(t *testing.T) { test(t, dialect, stream) })
		}
	}
}

func TestEveryDialectHoldsAToolConversationWithEveryProvider(t *testing.T) {
	t.Parallel()
	g, _ := serveMatrix(t, "", errandRunner)
	all := map[fake.Usage][]sdkTurn{}
	for _, m := range matrixModels {
		counted := fake.DefaultUsage
		if strings.Contains(m.settings, "api: converse") { // It does not count reasoning apart.
			counted.Reasoning = 0
		}
		eachClient(t, m.name, func(t *testing.T, dialect string, stream bool) {
			got, want, turns := runErrands(t, g, dialect, stream, func(int) string { return m.name })
			if all[counted] = append(all[counted], turns...); !m.keeper {
				want.Thoughts = nil
			}
			if got != told(want) {
				t.Errorf("the model had\n%swant\n%s", got, told(want))
			}
			if usage := turns[0].usage; usage != counted {
				t.Errorf("the client's usage is %+v", usage)
			}
		})
	}
	for counted, turns := range all {
		for _, turn := range turns {
			g.Record(turn.header).Want(200, "prompt_tokens", "100", "cached_tokens", "40", "completion_tokens", "20", "reasoning_tokens", strconv.Itoa(counted.Reasoning), "estimated", "false")
		}
	}
}

// wantAllButThoughts checks a conversation whose thinking may be gone.
func wantAllButThoughts(t *testing.T, got string, want *fake.Conversation) {
	t.Helper()
	if want.Thoughts = nil; !strings.HasPrefix(got, strings.TrimSuffix(told(want), "]\n")) {
		t.Errorf("the model had\n%swant\n%s", got, told(want))
	}
}

// changesOfModel pairs, in both orders, the models that differ in how a history is written.
// One that has another's API at another host meets only that one.
func changesOfModel() (pairs [][2]string) {
	twins := map[string]string{
		"azure": "openai-chat", "vertex-gemini": "gemini",
		"vertex-claude": "anthropic-budget", "bedrock-messages": "anthropic-budget", "foundry-claude": "anthropic-bound",
	}
	for _, first := range matrixModels {
		for _, second := range matrixModels {
			a, b := first.name, second.name
			if a != b && twins[a] == "" && twins[b] == "" || twins[a] == b || twins[b] == a {
				pairs = append(pairs, [2]string{a, b})
			}
		}
	}
	return pairs
}

func TestConversationSurvivesAChangeOfModelAtEveryTurn(t *testing.T) {
	t.Parallel()
	g, _ := serveMatrix(t, "", errandRunner)
	for i, pair := range changesOfModel() {
		for j, dialect := range slices.Sorted(maps.Keys(sdkDialects)) {
			t.Run(pair[0]+"/"+pair[1]+"/"+dialect, func(t *testing.T) {
				got, want, _ := runErrands(t, g, dialect, (i+j)%2 == 0, func(turn int) string { return pair[turn%2] })
				wantAllButThoughts(t, got, want)
			})
		}
	}
}

func TestConversationSurvivesTheLossOfTurnMemory(t *testing.T) {
	t.Parallel()
	// Memory is kept under the caller's key, so another key finds none.
	g, _ := serveMatrix(t, "keys: [{name: a, key: first-client-key-0123}, {name: b, key: second-client-key-0123}]", errandRunner)
	for _, m := range matrixModels {
		eachClient(t, m.name, func(t *testing.T, dialect string, stream bool) {
			got, want, _ := runErrands(t, g, dialect, stream, func(turn int) string {
				g.Key = []string{"first-client-key-0123", "second-client-key-0123"}[min(turn, 1)]
				return m.name
			})
			wantAllButThoughts(t, got, want)
		})
	}
}

func TestEverySettingReachesEveryProviderOrIsNamed(t *testing.T) {
	t.Parallel()
	const (
		schema = `{"type":"object","properties":{"why":{"type":"string"},"answer":{"type":"string"}},"required":["why","answer"],"additionalProperties":false}`
		pdf    = `"filename":"a.pdf","file_data":"data:application/pdf;base64,JVBERi0x"`
	)
	requests := map[string]string{
		"/v1/chat/completions": `"temperature":0,"stop":["HALT"],"max_tokens":777,"tools":[{"type":"function","function":{"name":"now"}}],"tool_choice":"required",
			"response_format":{"type":"json_schema","json_schema":{"name":"r","strict":true,"schema":` + schema + `}},
			"messages":[{"role":"user","content":[{"type":"file","file":{` + pdf + `}}]}]`,
		"/v1/messages": `"temperature":0,"stop_sequences":["HALT"],"max_tokens":777,"tools":[{"name":"now","input_schema":{"type":"object"}}],"tool_choice":{"type":"any"},
			"output_config":{"format":{"type":"json_schema","schema":` + schema + `}},
			"messages":[{"role":"user","content":[{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"JVBERi0x"}}]}]`,
		"/v1beta/models/{model}:generateContent": `"tools":[{"functionDeclarations":[{"name":"now"}]}],"toolConfig":{"functionCallingConfig":{"mode":"ANY"}},
			"generationConfig":{"temperature":0,"stopSequences":["HALT"],"maxOutputTokens":777,"responseMimeType":"application/json","responseJsonSchema":` + schema + `},
			"contents":[{"parts":[{"inlineData":{"mimeType":"application/pdf","data":"JVBERi0x"}}]}]`,
		"/v1/responses": `"temperature":0,"max_output_tokens":777,"tools":[{"type":"function","name":"now"}],"tool_choice":"required",
			"text":{"format":{"type":"json_schema","name":"r","strict":true,"schema":` + schema + `}},
			"input":[{"role":"user","content":[{"type":"input_file",` + pdf + `}]}]`,
	}
	// Each setting's pattern, in the upstream's body or in the adjustments.
	settings := []string{`"temperature":0|temperature=`, `HALT|stop=`, `:777`, `:"(?i:required|any)"|"any":\{|tool_choice=`, `why\\?":.*answer\\?":`, `JVBERi0x`}
	g, upstreams := serveMatrix(t, "", fake.Says(`{"why":"a","answer":"b"}`))
	for _, m := range matrixModels {
		for path, request := range requests {
			t.Run(m.name+path, func(t *testing.T) {
				reply := g.Post(strings.Replace(path, "{model}", m.name, 1), fmt.Sprintf(`{"model":%q,%s}`, m.name, request))
				if reply.Status != 200 {
					t.Fatal(reply.Body)
				}
				sent := lastSeen(upstreams[m.name]).JSON.Raw + reply.Header.Get("X-Gateway-Adjusted")
				for _, setting := range settings {
					if asked := path != "/v1/responses" || !strings.Contains(setting, "HALT"); asked && !regexp.MustCompile(setting).MatchString(sent) {
						t.Errorf("%s is missing from %s", setting, sent)
					}
				}
			})
		}
	}
}
