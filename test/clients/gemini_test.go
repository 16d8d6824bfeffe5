//go:build clients

package clients

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// forecastsBoth makes two calls at once, and answers through the tool that LangChain makes of a response format, if it is offered.
func forecastsBoth(c *fake.Conversation) fake.Turn {
	if len(c.Results) == 0 || !slices.Contains(c.Tools, "Forecast") {
		return callsThenReports(paris, zurich)(c)
	}
	return fake.Turn{Calls: []fake.Call{{Name: "Forecast", Arguments: fmt.Sprintf(`{"summary":%q,"umbrella":false}`, strings.Join(c.Results, " "))}}}
}

// Each script runs once, over all the providers, since starting it costs more than all of its calls.
func TestGeminisSDKsFinishTheirToolRoundsOnEveryProvider(t *testing.T) {
	t.Parallel()
	names := slices.Sorted(maps.Keys(providers))
	for script, want := range map[string]string{
		"python/google_genai.py":     bothSunny + "\n" + bothSunny,
		"python/langchain_gemini.py": "Forecast(summary='Sunny in Paris. Sunny in Zürich.', umbrella=False)",
		"node/google_genai.js":       bothSunny,
	} {
		t.Run(filepath.Base(script), func(t *testing.T) {
			t.Parallel()
			g := serveAll(t, forecastsBoth)
			if got := runExample(t, g, script, names...); got+"\n" != strings.Repeat(want+"\n", len(names)) {
				t.Errorf("for %s it printed\n%s\nwant for each\n%s", names, got, want)
			}
			wantNoRefusals(t, g)
		})
	}
}

// geminiSettings turns off the CLI's telemetry and update checks, and has it use an API key.
const geminiSettings = `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},
"telemetry":{"enabled":false},"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false}}`

func runGeminiCLI(t *testing.T, dir, url string) string {
	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, ".gemini"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, ".gemini", "settings.json"), []byte(geminiSettings), 0o600); err != nil {
		t.Fatal(err)
	}
	return run(t, dir, []string{
		"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + clientKey,
		"GEMINI_CLI_HOME=" + home, "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
	}, "gemini", "--model", "pro", "--prompt", task)
}

// serveAll starts a gateway with a model at each provider's fake, under the provider's name.
func serveAll(t *testing.T, model fake.Model) *harness.Gateway {
	t.Helper()
	upstreams, models := "providers:\n", "models:\n"
	for name, p := range providers {
		upstreams += fmt.Sprintf("  - {name: at-%s, type: %s, base_url: %q, api_key: %s}\n", name, p.kind, startFake(t, name, model), fake.APIKey)
		models += fmt.Sprintf("  - {name: %[1]s, provider: at-%[1]s, upstream_model: %s}\n", name, p.model)
	}
	return harness.Start(t, "%s", upstreams+models+"keys: [{name: client, key: "+clientKey+"}]")
}
