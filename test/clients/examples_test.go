//go:build clients

package clients

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	examplesDir = "../../examples"
	bothSunny   = "Results: Sunny in Paris. Sunny in Zürich."
)

var (
	paris  = fake.Call{Name: "get_weather", Arguments: `{"city":"Paris"}`}
	zurich = fake.Call{Name: "get_weather", Arguments: `{"city":"Zürich"}`}
)

// asksInTurn makes one call at a time, which is all that the legacy functions allow.
func asksInTurn(c *fake.Conversation) fake.Turn {
	if len(c.Results) == 1 {
		return fake.Turn{Thinking: "One more.", Calls: []fake.Call{zurich}}
	}
	return callsThenReports(paris)(c)
}

// forecasts gives its answer through the tool that LangChain makes of a response format.
func forecasts(c *fake.Conversation) fake.Turn {
	if len(c.Results) == 0 {
		return fake.Turn{Calls: []fake.Call{paris}}
	}
	return fake.Turn{Calls: []fake.Call{{Name: "Forecast", Arguments: fmt.Sprintf(`{"summary":%q,"umbrella":false}`, c.Results[0])}}}
}

// advises is asksInTurn until a second question, which it answers in JSON if its first answer came back with that.
func advises(c *fake.Conversation) fake.Turn {
	if len(c.Said) == 1 {
		return asksInTurn(c)
	}
	return fake.Turn{Text: fmt.Sprintf(`{"summary":%q,"umbrella":%t}`, strings.Join(c.Results, " "), !strings.Contains(c.JSON.Raw, "Results: Sunny"))}
}

// forecastsInTurn is asksInTurn with its answer in the tool that Pydantic AI makes of an output type.
func forecastsInTurn(c *fake.Conversation) fake.Turn {
	if len(c.Results) < 2 {
		return asksInTurn(c)
	}
	return fake.Turn{Calls: []fake.Call{{Name: "final_result", Arguments: fmt.Sprintf(`{"summary":%q,"umbrella":false}`, strings.Join(c.Results, " "))}}}
}

// examples gives each script's whole output, and the part that shows a tool round with the demo.
var examples = []struct {
	script, providers string
	model             fake.Model
	want, wantInDemo  string
}{
	{"python/openai_chat.py", "openai anthropic gemini", callsThenReports(paris, zurich), bothSunny, "Sunny in demo."},
	{"node/chat.js", "azure responses anthropic gemini deepseek compatible", callsThenReports(paris, zurich), bothSunny, "Sunny in demo."},
	{"python/anthropic_messages.py", "anthropic responses gemini", callsThenReports(paris, zurich), bothSunny, "Sunny in demo."},
	{"python/openai_agents.py", "responses anthropic deepseek", callsThenReports(paris, zurich), bothSunny, "Sunny in demo."},
	{"python/langchain_models.py", "anthropic deepseek", callsThenReports(paris, zurich), bothSunny + "\n" + bothSunny, "Sunny in demo."},
	{"python/langchain_functions.py", "anthropic gemini", asksInTurn, bothSunny, "Sunny in demo."},
	{
		"python/langchain_agent.py", "anthropic gemini", forecasts,
		"Forecast(summary='The forecast for Paris is sunny, in celsius.', umbrella=False)", "Forecast(summary='demo'",
	},
	{
		"node/vercel_ai.js", "openai responses anthropic gemini", advises,
		bothSunny + "\n" + `{"summary":"Sunny in Paris. Sunny in Zürich.","umbrella":false}`, "Sunny in demo.",
	},
	{
		"python/pydantic_agent.py", "openai responses anthropic gemini", forecastsInTurn,
		"Forecast(summary='Sunny in Paris. Sunny in Zürich.', umbrella=False)", "Forecast(summary='demo'",
	},
	// gemini_test.go runs these on every provider.
	{script: "python/google_genai.py", wantInDemo: "Sunny in demo."},
	{script: "python/langchain_gemini.py", wantInDemo: "Forecast(summary='demo'"},
	{script: "node/google_genai.js", wantInDemo: "Sunny in demo."},
}

func TestExamplesFinishTheirToolRoundsOnOtherProviders(t *testing.T) {
	t.Parallel()
	for _, example := range examples {
		for provider := range strings.FieldsSeq(example.providers) {
			t.Run(filepath.Base(example.script)+"/"+provider, func(t *testing.T) {
				t.Parallel()
				g := serve(t, provider, example.model, "")
				if got := runExample(t, g, example.script); got != example.want {
					t.Errorf("got %q, want %q", got, example.want)
				}
				wantNoRefusals(t, g)
			})
		}
	}
}

func TestExamplesRunAgainstTheDemo(t *testing.T) {
	t.Parallel()
	g := harness.New(t, nil)
	g.Run()
	for _, example := range examples {
		if got := runExample(t, g, example.script); !strings.Contains(got, example.wantInDemo) {
			t.Errorf("%s printed %q, without %q", example.script, got, example.wantInDemo)
		}
	}
}

func TestToolExamplesRunOnTheirOwnConfiguration(t *testing.T) {
	t.Parallel()
	config, err := os.ReadFile(examplesDir + "/gateway.yaml")
	if err != nil {
		t.Fatal(err)
	}
	g := harness.Start(t, "%s", strings.Replace(string(config), "go, run, ./examples/mcp-server", buildMCPServer(t), 1))
	if got := runExample(t, g, "python/slow_tool.py"); strings.Count(got, "Running the slow tool") != 1 || strings.Count(got, "Sunny in demo.") != 2 {
		t.Errorf("got %q, want one run and two answers", got)
	}
	if got := runExample(t, g, "python/mcp_tool.py"); !strings.HasSuffix(got, "The tool returned: 1") {
		t.Errorf("got %q, want the count of the demo's one word", got)
	}
}

func TestASlowToolRunsOnceAcrossTwoConversations(t *testing.T) {
	for _, provider := range []string{"openai", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			g := serve(t, provider, callsThenReports(paris), "tools: [{name: get_weather, cache: {ttl: 1h}}]")
			const want = "Running the slow tool\nResults: Sunny in Paris.\nResults: Sunny in Paris."
			if got := runExample(t, g, "python/slow_tool.py"); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAChatRequestCallsAnMCPServersTool(t *testing.T) {
	server := buildMCPServer(t)
	count := fake.Call{Name: "count_words", Arguments: `{"text":"to be or not to be"}`}
	for _, provider := range []string{"responses", "gemini"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			g := serve(t, provider, callsThenReports(count), fmt.Sprintf("mcp_servers: [{name: example, command: [%q]}]", server))
			if got := runExample(t, g, "python/mcp_tool.py"); got != "Results: 6" {
				t.Errorf("got %q, want the count of 6", got)
			}
		})
	}
}

func buildMCPServer(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "mcp-server")
	if out, err := exec.Command("go", "build", "-o", binary, "drover/examples/mcp-server").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return binary
}

// runExample tells a script of the gateway through the SDKs' own variables alone.
func runExample(t *testing.T, g *harness.Gateway, script string, args ...string) string {
	t.Helper()
	interpreter := map[string]string{".py": "python", ".js": "node"}[filepath.Ext(script)]
	return run(t, examplesDir, []string{
		"OPENAI_BASE_URL=" + g.URL + "/v1", "OPENAI_API_KEY=" + clientKey,
		"ANTHROPIC_BASE_URL=" + g.URL + "/v1", "ANTHROPIC_API_KEY=" + clientKey,
		"GOOGLE_GEMINI_BASE_URL=" + g.URL, "GEMINI_API_KEY=" + clientKey,
	}, interpreter, append([]string{script}, args...)...)
}
