//go:build clients

package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	task = "What does note.txt say?"
	// note can reach the agent's answer only by way of a tool call and its result.
	note = "the herd crossed at dawn"
)

// codingAgents run with their telemetry and update checks off, and return their last answer.
var codingAgents = map[string]func(t *testing.T, dir, url string) string{
	"claude": func(t *testing.T, dir, url string) string {
		return run(t, dir, []string{
			"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + clientKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		}, "claude", "--print", task)
	},
	"codex": func(t *testing.T, dir, url string) string {
		return run(t, dir, []string{"CODEX_API_KEY=" + clientKey}, "codex", "exec", "--skip-git-repo-check",
			"-c", "openai_base_url="+url+"/v1",
			"-c", "analytics.enabled=false", "-c", "feedback.enabled=false", "-c", "check_for_update_on_startup=false", task)
	},
	"gemini": runGeminiCLI,
}

// readsNote uses whichever of the agents' tools is on offer.
func readsNote(c *fake.Conversation) fake.Turn {
	const script = `text((await tools.exec_command({cmd: "cat note.txt"})).output)`
	for _, call := range []fake.Call{
		{Name: "Read", Arguments: `{"file_path":"note.txt"}`},
		{Name: "read_file", Arguments: `{"file_path":"note.txt"}`},
		// Codex's tool takes free text, which only the Responses API carries as it is.
		{Name: "functions.exec", Arguments: script},
		{Name: "exec", Arguments: fmt.Sprintf(`{"input":%q}`, script)},
	} {
		if slices.Contains(c.Tools, call.Name) {
			return callsThenReports(call)(c)
		}
	}
	return fake.Turn{Text: fmt.Sprint("No tool that reads a file is among ", c.Tools)}
}

// leftOut keeps the suite short, since an agent takes seconds to start.
var leftOut = map[string][]string{
	"claude": {"azure", "deepseek", "haiku", "invoke", "converse", "vertex"},
	"codex":  {"azure", "deepseek", "haiku", "invoke", "converse", "vertex", "rawpredict"},
	"gemini": {"azure", "deepseek", "compatible", "haiku"},
}

func TestCodingAgentsDoAToolRoundOnEveryProvider(t *testing.T) {
	needIsolation(t)
	t.Parallel()
	for agent := range codingAgents {
		for provider := range providers {
			if slices.Contains(leftOut[agent], provider) {
				continue
			}
			t.Run(agent+"/"+provider, func(t *testing.T) {
				t.Parallel()
				wantToolRound(t, agent, serve(t, provider, readsNote, ""))
			})
		}
	}
}

func TestCodingAgentsFitTheLimitsOfTheShippedTiers(t *testing.T) {
	needIsolation(t)
	t.Parallel()
	for agent := range codingAgents {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			wantToolRound(t, agent, serveTiers(t))
		})
	}
}

// serveTiers starts a gateway on configs/tiers.yaml, with a fake in each provider's place.
func serveTiers(t *testing.T) *harness.Gateway {
	t.Helper()
	file, err := os.ReadFile("../../configs/tiers.yaml")
	if err != nil {
		t.Fatal(err)
	}
	config := string(file)
	for _, name := range []string{"responses", "anthropic", "gemini", "deepseek"} {
		variable := "${" + strings.ToUpper(providers[name].kind) + "_API_KEY}"
		config = strings.Replace(config, variable, fake.APIKey+"\n    base_url: "+startFake(t, name, readsNote), 1)
	}
	return harness.Start(t, "%s", config+access)
}

func wantToolRound(t *testing.T, agent string, g *harness.Gateway) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "note.txt"), []byte(note), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := codingAgents[agent](t, dir, g.URL); !strings.HasPrefix(got, "Results:") || !strings.Contains(got, note) {
		t.Fatalf("the answer does not report the note: %s", got)
	}
	wantNoRefusals(t, g)
}
